"""Reads photographs and their cameras for train_splats.py, and undoes their lenses' distortion."""

import json
import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import tf_glrender as glr

_PINHOLES = ("SIMPLE_PINHOLE", "PINHOLE")
_COEFFICIENTS = ("k1", "k2", "k3", "p1", "p2")


class Capture(NamedTuple):
    images: np.ndarray  # [N,H,W,3] uint8 sRGB.
    camera: glr.Camera  # Of [N,4,4] arrays.
    points: np.ndarray  # [P,3], where P may be 0.
    colors: np.ndarray  # [P,3] uint8.


class _Shot(NamedTuple):
    path: Path
    pose: np.ndarray  # [3,4] from the scene to a camera that looks down +z, with y down.
    intrinsics: np.ndarray  # [3,3], with pixel centres at halves.
    size: tuple[int, int]  # The (height, width) that they describe.
    distort: Callable[[np.ndarray], np.ndarray] | None  # From rays [P,3] to pixels [P,2].


def read(path: Path, side: int, background: float = 0.0) -> Capture:
    """Read a COLMAP folder, a transforms.json or its folder. No picture is longer than `side`."""
    models = [x for x in (path / "sparse/0", path / "sparse") if any(x.glob("cameras.*"))]
    indices = path, path / "transforms.json", path / "transforms_train.json"
    if models:
        shots, points, colors = _read_colmap(models[0], path / "images")
    elif index := next(filter(Path.is_file, indices), None):
        shots, points, colors = _read_transforms(index), np.zeros((0, 3)), np.zeros((0, 3))
    else:
        raise ValueError(f"{path} holds neither sparse/0/cameras.bin or .txt, nor transforms.json")
    if len(shots) < 2:
        raise ValueError(f"{path} must hold at least 2 pictures with cameras, got {len(shots)}")
    shrink = min(1, side / max(shots[0].size))
    size = (round(shrink * shots[0].size[0]), round(shrink * shots[0].size[1]))
    with ThreadPoolExecutor() as pool:
        developed = list(pool.map(lambda shot: _develop(shot, size, background), shots))
    images, intrinsics = map(np.array, zip(*developed, strict=True))
    intrinsics[:, :2, 2] -= 0.5
    poses = np.array([shot.pose for shot in shots])
    eyes = -np.einsum("nij,ni->nj", poses[..., :3], poses[..., 3])
    near = 0.01 * (np.linalg.norm(eyes - eyes.mean(0), axis=-1).max() or 1)
    camera = glr.cameras.from_opencv(
        intrinsics, poses[..., :3], poses[..., 3], size, near, math.inf
    )
    return Capture(images, glr.Camera(*map(np.array, camera)), points, colors.astype(np.uint8))


def _read_colmap(model: Path, pictures: Path) -> tuple[list[_Shot], np.ndarray, np.ndarray]:
    import pycolmap

    found, shots = pycolmap.Reconstruction(model), []
    for image in sorted((x for x in found.images.values() if x.has_pose), key=lambda x: x.name):
        lens = found.cameras[image.camera_id]
        if lens.model.name == "EQUIRECTANGULAR":
            raise ValueError(f"{image.name} is EQUIRECTANGULAR; cut it into pinhole views first")
        distort = None if lens.model.name in _PINHOLES else lens.img_from_cam
        pose, size = image.cam_from_world().matrix(), (lens.height, lens.width)
        shots.append(_Shot(pictures / image.name, pose, lens.calibration_matrix(), size, distort))
    cloud = [found.points3D[number] for number in sorted(found.points3D)]
    points = np.reshape([point.xyz for point in cloud], (-1, 3))
    return shots, points, np.reshape([point.color for point in cloud], (-1, 3))


def _read_transforms(path: Path) -> list[_Shot]:
    index = json.loads(path.read_text())
    return [_read_frame(path.parent, index | frame) for frame in index["frames"]]


def _read_frame(folder: Path, frame: Mapping[str, Any]) -> _Shot:
    path = folder / frame["file_path"]
    path = path if path.is_file() else path.with_name(path.name + ".png")
    model = "OPENCV_FISHEYE" if frame.get("is_fisheye") else frame.get("camera_model", "OPENCV")
    if model not in ("OPENCV", *_PINHOLES) or frame.get("k4"):
        lens = f"{model} with k4" if model == "OPENCV" else model
        raise ValueError(f"{path.name} has the lens {lens}; undistort it, or use its COLMAP folder")
    with Image.open(path) as file:
        height, width = int(frame.get("h", file.height)), int(frame.get("w", file.width))
    focal = frame.get("fl_x") or width / 2 / math.tan(frame["camera_angle_x"] / 2)
    intrinsics = np.diag([focal, frame.get("fl_y", focal), 1.0])
    intrinsics[:2, 2] = frame.get("cx", width / 2), frame.get("cy", height / 2)
    k1, k2, k3, p1, p2 = coefficients = [frame.get(name, 0) for name in _COEFFICIENTS]

    def distort(rays: np.ndarray) -> np.ndarray:
        x, y, one = rays.T
        square = x * x + y * y
        factor = 1 + square * (k1 + square * (k2 + square * k3)) + 2 * (p1 * y + p2 * x)
        return (intrinsics[:2] @ [x * factor + p2 * square, y * factor + p1 * square, one]).T

    pose = np.linalg.inv(frame["transform_matrix"])[:3] * [[1], [-1], [-1]]
    return _Shot(path, pose, intrinsics, (height, width), distort if any(coefficients) else None)


def _develop(shot: _Shot, size: tuple[int, int], background: float) -> tuple[Any, np.ndarray]:
    """Return the picture of a pinhole camera at this size, and that camera's intrinsics."""
    with Image.open(shot.path) as file:
        behind = Image.new("RGBA", file.size, (round(255 * background),) * 3)
        flat = Image.alpha_composite(behind, file.convert("RGBA")).convert("RGB")
    image = np.array(flat.resize(size[::-1], Image.Resampling.LANCZOS))
    shrink = np.divide(size, shot.size)[::-1]
    intrinsics = shot.intrinsics * np.append(shrink, 1)[:, None]
    if shot.distort is None:
        return image, intrinsics
    from scipy.ndimage import map_coordinates

    rows, columns = np.indices(size) + 0.5
    pixels = np.stack([columns, rows, np.ones(size)], -1)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    for _ in range(100):  # Zoom in until the photograph fills the picture.
        sources = shot.distort(border @ np.linalg.inv(intrinsics).T) * shrink
        if np.all((sources > 0.49) & (sources + 0.49 < size[::-1])):
            break
        intrinsics[:2, :2] *= 1.01
    else:
        raise ValueError(f"the distortion of {shot.path.name} is too strong to undo")
    sources = shot.distort(pixels.reshape(-1, 3) @ np.linalg.inv(intrinsics).T) * shrink
    places = (sources - 0.5).T[::-1].reshape(2, *size)
    planes = [map_coordinates(x, places, order=1, mode="nearest") for x in image.transpose(2, 0, 1)]
    return np.stack(planes, -1), intrinsics
