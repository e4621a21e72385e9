"""Pictures with their cameras, in a folder as NeRF's data sets have them, for fit_asset.py.

Run alone, it writes such a folder of a glazed gourd. With --mitsuba, Mitsuba 3 traces the pictures,
with the shadows and the bounces that we leave out.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import objects
from PIL import Image

import tf_glrender as glr


class Pictures(NamedTuple):
    images: np.ndarray  # [N,H,W,4]: sRGB over black, and alpha.
    poses: np.ndarray  # [N,4,4] from each camera, which looks down -z, to the scene.
    fov_x: float

    def camera(self, poses: Any) -> glr.Camera:
        height, width = self.images.shape[1:3]
        fov_y = 2 * math.atan(math.tan(self.fov_x / 2) * height / width)
        return glr.Camera(
            np.linalg.inv(poses).astype(np.float32),
            glr.cameras.perspective(fov_y, width / height, 0.1, 100),
        )


def read(folder: Path) -> Pictures:
    """Each picture needs an alpha channel that holds the object."""
    index = json.loads(min(folder.glob("transforms*.json"), key=_is_held_out).read_text())
    paths = (folder / frame["file_path"] for frame in index["frames"])
    files = (Image.open(path.with_suffix(path.suffix or ".png")) for path in paths)
    images = np.array([file.convert("RGBA") for file in files])
    linear = glr.image.from_srgb(images).numpy()
    linear[..., :3] *= linear[..., 3:]
    poses = np.array([frame["transform_matrix"] for frame in index["frames"]])
    return Pictures(glr.image.to_srgb(linear).numpy(), poses, index["camera_angle_x"])


def _is_held_out(path: Path) -> bool:
    return path.stem.endswith(("test", "val"))


def make(count: int, side: int, with_mitsuba: bool = False) -> Pictures:
    eyes = np.random.default_rng(0).normal(size=(count, 3))
    eyes *= 3.2 / np.linalg.norm(eyes, axis=-1, keepdims=True)
    poses = np.linalg.inv(glr.cameras.look_at(eyes, (0, 0, 0)))
    blank = Pictures(np.zeros((count, side, side, 4)), poses, 0.7)
    linear = (_trace if with_mitsuba else _render)(*objects.gourd(), objects.outdoors(), blank)
    return blank._replace(images=glr.image.to_srgb(np.clip(linear, 0, 1)).numpy())


def _render(mesh: glr.Mesh, material: glr.PbrMaterial, sky: np.ndarray, blank: Pictures) -> Any:
    images = glr.render_mesh(
        glr.Scene(mesh, material),
        blank.camera(blank.poses),
        blank.images.shape[1:3],
        outputs=("color", "mask"),
        lights=glr.lights.Environment(sky),
        samples=9,
    )
    return np.concatenate(list(images.values()), -1)


def _trace(mesh: glr.Mesh, material: glr.PbrMaterial, sky: np.ndarray, blank: Pictures) -> Any:
    import mitsuba as mi

    mi.set_variant("scalar_rgb")

    def texture(image: np.ndarray) -> dict[str, Any]:
        return {"type": "bitmap", "bitmap": mi.Bitmap(np.ascontiguousarray(image)), "raw": True}

    properties = mi.Properties()
    roughness = texture(material.metallic_roughness_texture[..., 1])
    properties["bsdf"] = mi.load_dict(
        {"type": "principled", "base_color": texture(mesh.texture), "roughness": roughness}
    )
    counts = len(mesh.vertices), len(mesh.triangles)
    shape = mi.Mesh(
        "gourd", *counts, properties, has_vertex_normals=True, has_vertex_texcoords=True
    )
    values = mi.traverse(shape)
    values["vertex_positions"], values["faces"] = mesh.vertices.ravel(), mesh.triangles.ravel()
    values["vertex_texcoords"] = mesh.uv.ravel()
    values.update()
    values["vertex_normals"] = glr.meshes.normals(mesh).numpy().ravel()
    values.update()
    light = {"type": "envmap", "bitmap": mi.Bitmap(np.roll(sky, len(sky), 1))}
    tracer = {"type": "path", "hide_emitters": True}
    scene = mi.load_dict({"type": "scene", "integrator": tracer, "gourd": shape, "sky": light})
    height, width = blank.images.shape[1:3]
    film = {"type": "hdrfilm", "width": width, "height": height, "pixel_format": "rgba"}
    sensor = {
        "type": "perspective",
        "fov": math.degrees(blank.fov_x),
        "sampler": {"type": "ldsampler"},
    }
    sensor["film"] = film | {"rfilter": {"type": "box"}}
    turned = (mi.ScalarTransform4f(pose * [-1, 1, -1, 1]) for pose in blank.poses)
    sensors = (mi.load_dict(sensor | {"to_world": pose}) for pose in turned)
    return np.array([mi.render(scene, sensor=each, spp=256) for each in sensors])


def write(pictures: Pictures, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    linear = glr.image.from_srgb(pictures.images).numpy()
    linear[..., :3] /= np.maximum(linear[..., 3:], 1e-6)
    frames = []
    for number, image in enumerate(glr.image.to_srgb(np.clip(linear, 0, 1)).numpy()):
        Image.fromarray(np.round(255 * image).astype(np.uint8)).save(folder / f"{number}.png")
        frames.append(
            {"file_path": f"{number}.png", "transform_matrix": pictures.poses[number].tolist()}
        )
    index = {"camera_angle_x": pictures.fov_x, "frames": frames}
    (folder / "transforms.json").write_text(json.dumps(index, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=72)
    parser.add_argument("--side", type=int, default=128, help="of the pictures, in pixels")
    parser.add_argument("--mitsuba", action="store_true")
    options = parser.parse_args()
    write(make(options.count, options.side, options.mitsuba), options.folder)
