"""Draws a splat file from all around, and writes a capture for train_splats.py.

The folder is COLMAP's, but its points are random, so training learns nothing from them. It also
gets a transforms.json. Of the default 115 views, train_splats.py trains on 100.
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import tf_glrender as glr

FIELD_OF_VIEW = math.radians(40)
UP = (0, -1, 0)  # As in a PLY file.


def bounds_of(splats: glr.Splats) -> tuple[np.ndarray, float]:
    """Return the centre and the radius of a ball that holds all but the strays."""
    means = splats.means[np.isfinite(splats.means).all(-1) & (splats.opacities > 0)]
    centre = np.quantile(means, [0.005, 0.995], axis=0).mean(0)
    return centre, float(np.quantile(np.linalg.norm(means - centre, axis=-1), 0.995))


def camera_at(directions: np.ndarray, centre: np.ndarray, radius: float) -> glr.Camera:
    """Return cameras whose pictures the ball just fills, from the directions [B,3]."""
    units = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    eyes = centre + units * radius / math.sin(FIELD_OF_VIEW / 2)
    projection = glr.cameras.perspective(FIELD_OF_VIEW, 1, 0.05 * radius, 100 * radius)
    return glr.Camera(glr.cameras.look_at(eyes, centre, UP).numpy(), projection)


def write_colmap(
    folder: Path, names: list[str], views: np.ndarray, side: int, points: np.ndarray
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    focal = side / 2 / math.tan(FIELD_OF_VIEW / 2)
    lens = f"1 SIMPLE_PINHOLE {side} {side} {focal} {side / 2} {side / 2}\n"
    (folder / "cameras.txt").write_text(lens)
    with (folder / "images.txt").open("w") as file:
        for number, (name, view) in enumerate(zip(names, views, strict=True), 1):
            pose = view[:3] * [[1], [-1], [-1]]
            turn = np.roll(Rotation.from_matrix(pose[:, :3]).as_quat(), 1)
            print(number, *turn, *pose[:, 3], 1, name, end="\n\n", file=file)
    with (folder / "points3D.txt").open("w") as file:
        for number, point in enumerate(points, 1):
            print(number, *point, 128, 128, 128, 0, file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splats", type=Path, help="the splat file to draw")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=115, help="of the views")
    parser.add_argument("--side", type=int, default=512, help="of the pictures, in pixels")
    parser.add_argument("--points", type=int, default=50_000)
    options = parser.parse_args()
    splats, random = glr.io.load_splats(options.splats), np.random.default_rng(0)
    centre, radius = bounds_of(splats)
    camera = camera_at(random.normal(size=(options.count, 3)), centre, radius)
    names = [f"{number:04}.png" for number in range(options.count)]
    (options.folder / "images").mkdir(parents=True, exist_ok=True)
    frames = []
    for name, view in zip(names, camera.view, strict=True):
        image = glr.render_splats(splats, camera._replace(view=view), (options.side,) * 2)["color"]
        pixels = np.round(255 * np.clip(image, 0, 1)).astype(np.uint8)
        Image.fromarray(pixels).save(options.folder / "images" / name)
        pose = np.linalg.inv(view).tolist()
        frames.append({"file_path": f"images/{name}", "transform_matrix": pose})
    index = {"camera_angle_x": FIELD_OF_VIEW, "frames": frames}
    (options.folder / "transforms.json").write_text(json.dumps(index, indent=1))
    points = centre + radius * random.uniform(-1, 1, (options.points, 3))
    write_colmap(options.folder / "sparse/0", names, camera.view, options.side, points)


if __name__ == "__main__":
    main()
