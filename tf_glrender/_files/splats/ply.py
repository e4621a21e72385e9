"""Reads and writes the PLY files of 3D Gaussian splatting."""

import re
from collections.abc import Callable

import numpy as np

from tf_glrender._files import ply_elements
from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import Links
from tf_glrender._files.splats import compressed_ply
from tf_glrender._files.splats.encodings import ANTIALIASED, sigmoid
from tf_glrender._files.splats.ply_columns import Table, count_rows, higher_harmonics, stack
from tf_glrender._splats.records import Splats, first_harmonic

_MEANS = ("x", "y", "z")
_SCALES = ("scale_0", "scale_1", "scale_2")
_ROTATIONS = ("rot_0", "rot_1", "rot_2", "rot_3")
_FIRST_HARMONIC = ("f_dc_0", "f_dc_1", "f_dc_2")
_COLORS = ("red", "green", "blue")
_ANTIALIASED = re.compile(
    r"splatrendermode:?\s*mip|antialiased\s+1|postshot\.anti_aliasing\s*=\s*1", re.IGNORECASE
)
# Finite, yet in float32 they give back exactly 0 and 1.
_LOG_OF_ZERO, _LOGIT_OF_ONE = -110, 20


def read(data: bytes, links: Links) -> Splats | None:
    tables, comments = ply_elements.read(data, links.warn)
    vertex = tables.get("vertex", {})
    if not count_rows(vertex):
        return None
    if any(map(_ANTIALIASED.fullmatch, comments)):
        links.warn(ANTIALIASED)
    if "packed_position" in vertex:
        return compressed_ply.read(tables, links)
    if vertex.keys().isdisjoint(_SCALES + _ROTATIONS):
        if any(count_rows(tables.get(name, {})) for name in ("face", "tristrips")):
            raise RefusalError("it holds a mesh, not Gaussians; use glr.io.load_mesh")
        raise RefusalError(
            "it holds a plain point cloud, with no scales or rotations; train Gaussians from it"
        )
    harmonics = higher_harmonics(vertex, count_rows(vertex), links)
    harmonics[:, 0] = _first_harmonic(vertex)
    return Splats(
        means=stack(vertex, _MEANS),
        scales=_scales(vertex),
        rotations=stack(vertex, _ROTATIONS),
        opacities=_opacities(vertex),
        harmonics=harmonics,
    )


def _first_harmonic(vertex: Table) -> np.ndarray:
    if "f_dc_0" in vertex or "red" not in vertex:
        return stack(vertex, _FIRST_HARMONIC)
    full = 255 if vertex["red"].values.dtype == np.uint8 else 1
    return first_harmonic(stack(vertex, _COLORS) / full)


def _scales(vertex: Table) -> np.ndarray:
    if "scale_2" in vertex:
        return np.exp(stack(vertex, _SCALES))
    return np.pad(np.exp(stack(vertex, _SCALES[:2])), [(0, 0), (0, 1)])  # The discs of 2DGS.


def _opacities(vertex: Table) -> np.ndarray:
    if "opacity_linear" in vertex:
        return stack(vertex, ["opacity_linear"]).ravel()
    return sigmoid(stack(vertex, ["opacity"]).ravel())


def write(splats: Splats, warn: Callable[[str], None]) -> bytearray:
    """The properties are those of the first implementation, as some readers count on its order."""
    count, higher = len(splats.means), splats.harmonics.shape[1] - 1
    names = [*_MEANS, "nx", "ny", "nz", *_FIRST_HARMONIC]
    names += [*(f"f_rest_{place}" for place in range(3 * higher)), "opacity", *_SCALES, *_ROTATIONS]
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {count}"]
    header = "\n".join([*lines, *(f"property float {name}" for name in names), "end_header\n"])
    data = bytearray(len(header) + 4 * count * len(names))
    data[: len(header)] = header.encode()
    logits = np.log(splats.opacities) - np.log1p(-splats.opacities)
    columns = [
        splats.means,
        np.zeros_like(splats.means),
        splats.harmonics[:, 0],
        *(splats.harmonics[:, 1:, channel] for channel in range(3)),
        np.clip(logits, _LOG_OF_ZERO, _LOGIT_OF_ONE)[:, None],
        np.maximum(np.log(splats.scales), _LOG_OF_ZERO),
        splats.rotations,
    ]
    table = np.frombuffer(data, "<f4", offset=len(header)).reshape(count, -1)
    np.concatenate(columns, axis=1, out=table)
    return data
