"""Recovers an object's shape, base colour and roughness, and the light around it, from pictures.

It starts from a grey sphere, and saves a GLB file. The picture beside that shows views that it was
not trained on: the result, the truth, and then its base colour, its roughness and the light.
"""

import argparse
from pathlib import Path

import fitting
import numpy as np
import posed_pictures
import tensorflow as tf

import tf_glrender as glr

BATCH, HELD_OUT_EVERY = 4, 9


class Asset:
    """Its shape and its maps are sums over several scales, so that the coarse ones settle first."""

    def __init__(self, texels: int) -> None:
        self.sphere = glr.meshes.sphere(40, 0.7)
        places, twins = np.unique(self.sphere.vertices, axis=0, return_inverse=True)
        self.twins = twins.reshape(-1)  # The two sides of the seam move as one.
        self.spread = fitting.smoother(self.twins[self.sphere.triangles], 6)
        self.moves = tf.Variable(tf.zeros(places.shape))
        self.paint = _scales(texels, texels // 4, texels // 16, channels=3)
        self.polish = _scales(texels // 4, texels // 16, channels=1)
        self.light = _scales(32, 8, 2, channels=3)

    def scene(self) -> glr.Scene:
        vertices = self.sphere.vertices + tf.gather(self.spread @ self.moves, self.twins)
        mesh = self.sphere._replace(vertices=vertices, texture=tf.sigmoid(_sum(self.paint)))
        roughness = tf.tile(tf.sigmoid(_sum(self.polish)), [1, 1, 3])
        return glr.Scene(mesh, glr.PbrMaterial(metallic_roughness_texture=roughness))

    def sky(self) -> tf.Tensor:
        return tf.exp(_sum(self.light) - 0.5)

    def render(self, camera: glr.Camera, size: tuple[int, ...], samples: int = 1) -> tf.Tensor:
        """Return sRGB over black, and alpha, as a camera would clip them."""
        images = glr.render_mesh(
            self.scene(),
            camera,
            size,
            outputs=("color", "mask"),
            lights=glr.lights.Environment(self.sky()),
            edges="antialias",
            samples=samples,
        )
        return tf.minimum(glr.image.to_srgb(tf.concat(list(images.values()), -1)), 1)


def _scales(*heights: int, channels: int) -> list[tf.Variable]:
    return [tf.Variable(tf.zeros([height, 2 * height, channels])) for height in heights]


def _sum(scales: list[tf.Variable]) -> tf.Tensor:
    return tf.add_n([tf.image.resize(each, scales[0].shape[:2]) for each in scales])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the GLB file to write")
    parser.add_argument(
        "--pictures",
        type=Path,
        help="a folder with a transforms.json, of an object in the unit ball; by default a gourd",
    )
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--side", type=int, default=128, help="of the gourd's pictures, in pixels")
    options = parser.parse_args()
    pictures = (
        posed_pictures.read(options.pictures)
        if options.pictures
        else posed_pictures.make(72, options.side)
    )
    size, is_new = pictures.images.shape[1:3], np.arange(len(pictures.poses)) % HELD_OUT_EVERY == 0
    asset, camera = Asset(max(size[0], 32)), pictures.camera(pictures.poses[~is_new])
    known = tf.constant(pictures.images[~is_new])

    def loss_of(step: tf.Tensor) -> tf.Tensor:
        chosen = tf.random.stateless_uniform([BATCH], [step, 0], 0, len(known), tf.int32)
        images = asset.render(camera._replace(view=tf.gather(camera.view, chosen)), size)
        bumps = tf.reduce_mean(glr.meshes.laplacian(asset.scene().meshes[0]) ** 2)
        return tf.reduce_mean((images - tf.gather(known, chosen)) ** 2) + 0.3 * bumps

    groups = [([asset.moves], 0.01), (asset.paint, 0.02), (asset.polish + asset.light, 0.02)]
    fitting.minimize_groups(loss_of, groups, options.steps)
    glr.io.save_mesh(options.output, asset.scene())

    found = asset.render(pictures.camera(pictures.poses[is_new]), size, 4).numpy()
    wanted = pictures.images[is_new]
    shown = min(len(found), 6)
    scene = asset.scene()
    maps = glr.image.to_srgb(scene.meshes[0].texture), scene.materials.metallic_roughness_texture
    strip = tf.concat(
        [
            tf.image.resize(x, (size[0], 2 * size[1]))
            for x in (*maps, glr.image.to_srgb(asset.sky()))
        ],
        1,
    )
    rows = [found[:shown, ..., :3], wanted[:shown, ..., :3], [strip[:, : shown * size[1]]]]
    fitting.save(rows, options.output.with_suffix(".png"))
    errors = (found - wanted)[..., :3] ** 2
    whole, own = -10 * np.log10([errors.mean(), errors[(found + wanted)[..., 3] > 0].mean()])
    print(f"New views reach {whole:.1f} dB, and {own:.1f} dB on the object alone.")


if __name__ == "__main__":
    main()
