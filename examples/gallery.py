"""Draws the README's gallery: materials under a sky, shadows, cut-outs and glass, and instances."""

import argparse
from typing import Any

import fitting
import numpy as np
import objects

import tf_glrender as glr

SKY = glr.lights.Environment(0.55 * np.roll(objects.outdoors(sun=8), 32, axis=1))
SUN = glr.lights.Directional((-0.79, 0.6, 0.11), (1.1, 0.98, 0.8))


def moved(mesh: glr.Mesh, scale: Any, *place: float) -> glr.Mesh:
    return mesh._replace(vertices=mesh.vertices * scale + place)


def sheet(across: Any, up: Any, centre: Any, repeats: float = 1) -> glr.Mesh:
    uv = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
    return glr.Mesh(
        (uv * [2, -2] + [-1, 1]) @ [across, up] + centre, [[0, 1, 2], [0, 2, 3]], uv=repeats * uv
    )


def tiled_floor() -> tuple[glr.Mesh, glr.PbrMaterial]:
    """Its joints are grooves in a normal map."""
    down, across = (np.indices((128, 128)) + 0.5) / 64 - 1
    slope_x, slope_y = (np.sign(x) * np.clip(abs(x) - 0.93, 0, 0.05) * 12 for x in (across, -down))
    normals = np.dstack([slope_x, slope_y, np.ones_like(down)]) / 2 + 0.5
    color = np.where(np.maximum(abs(down), abs(across))[..., None] > 0.975, 0.2, [0.5, 0.48, 0.45])
    floor = sheet((40, 0, 0), (0, 0, -40), (0, 0, 0), 70)
    return (
        floor._replace(texture=glr.Texture(color, filter="anisotropic")),
        glr.PbrMaterial(roughness=0.6, normal_texture=glr.Texture(normals, filter="anisotropic")),
    )


def materials() -> tuple[list[Any], list[Any], Any]:
    ball, (gourd, glaze) = glr.meshes.sphere(48), objects.gourd()
    things = [
        (moved(gourd, 0.9, 0, 0.66, -0.4), glaze),
        (moved(ball, 0.5, -1.15, 0.5, 0.5), glr.PbrMaterial((1, 0.76, 0.34), 1.0, 0.3)),
        (moved(ball, 0.45, 1.15, 0.45, 0.45), glr.PbrMaterial(0.9, 1.0, 0.05)),
        (moved(ball, 0.3, 0.1, 0.3, 1.2), glr.PbrMaterial((0.05, 0.12, 0.5), roughness=0.15)),
    ]
    return things, [SKY, SUN], (0.4, 2.6, 4.6)


def shadows() -> tuple[list[Any], list[Any], Any]:
    y, x = np.indices((256, 256)) / 256 * 4 * np.pi
    holes = np.abs(np.cos(2 * x) + np.cos(2 * y)) / 2
    lace = np.dstack([np.ones((256, 256, 3)) * [0.45, 0.2, 0.08], 0.75 - holes])
    ring = objects.make_objects()["ring"]._replace(texture=None)
    things = [
        (
            sheet((0.8, 0, -0.3), (0, 0.85, 0), (-0.7, 0.85, -0.6))._replace(texture=lace),
            glr.PbrMaterial(alpha="mask", two_sided=True),
        ),
        (
            moved(glr.meshes.sphere(48), 0.55, 0.95, 0.55, 0),
            glr.PbrMaterial((0.1, 0.6, 0.55), 0.0, 0.1, opacity=0.45, alpha="blend", cull="back"),
        ),
        (moved(ring, 0.45, -0.2, 0.135, 1.1), glr.PbrMaterial((0.95, 0.6, 0.5), 1.0, 0.35)),
    ]
    lights = [
        glr.lights.Spot(
            (-1.2, 3.4, -3), (0, 0, 0.4), (34, 27, 18), inner_angle=0.3, outer_angle=0.5
        ),
        glr.lights.Environment(0.3 * objects.outdoors()),
    ]
    return things, lights, (0.4, 2.6, 4.6)


def instances() -> tuple[list[Any], list[Any], Any]:
    rng, count = np.random.default_rng(3), 400
    turns = 2.399963 * np.arange(count)
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = 0.2 * glr.cameras.rotation(rng.normal(size=(count, 3)))
    poses[:, :3, 3] = 0.3 * np.sqrt(np.arange(count))[:, None] * np.c_[
        np.cos(turns), 0 * turns, np.sin(turns)
    ] + [0, 0.19, 0]
    meshes = [
        x._replace(texture=x.texture._replace(srgb=True)) for x in objects.make_objects().values()
    ]
    crowd = glr.Scene(meshes, instances=glr.Instances(rng.integers(4, size=count), poses))
    return [(crowd, glr.PbrMaterial(roughness=0.35))], [SKY, SUN], (0.3, 2.3, 2.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the PNG to write")
    parser.add_argument("--side", type=int, default=400, help="of each picture, in pixels")
    options = parser.parse_args()
    pictures = []
    for things, lights, eye in materials(), shadows(), instances():
        camera = glr.Camera(
            glr.cameras.look_at(eye, (0, 0.35, 0.2)), glr.cameras.perspective(0.74, 1, 0.1, 99)
        )
        scene = glr.Scene(*zip(tiled_floor(), *things, strict=True))
        size = options.side, options.side
        images = glr.render_mesh(
            scene,
            camera,
            size,
            lights=lights,
            shadows=True,
            samples=9,
            shading="creased",
            crease_angle=0.7,
        )
        pictures.append(glr.image.to_srgb(images["color"]))
    fitting.save([pictures], options.output)


if __name__ == "__main__":
    main()
