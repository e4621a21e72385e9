"""Reads SOG 1 to 3, which keep each Gaussian in one texel of several images."""

from typing import Any

import numpy as np

from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import Links
from tf_glrender._files.splats import encodings
from tf_glrender._files.splats.encodings import STORED_HARMONIC_COUNTS, fractions
from tf_glrender._files.splats.sog_container import Container
from tf_glrender._splats.records import Splats

_IMAGE_COUNTS = {"means": 2, "scales": 1, "quats": 1, "sh0": 1, "shN": 2}
_PALETTE_COLUMNS = 64
_FIRST_ROTATION_MODE = 252  # Alpha, less this, is the place of the largest component.
_FULL_OPACITY = 204  # In version 3, whose byte is a square root.


def read(data: bytes, links: Links) -> Splats | None:
    container = Container(data, links)
    index = container.index
    if (version := index.get("version", 1)) not in (1, 2, 3):
        raise RefusalError(f"it is of version {version!r:.20}, and 1 to 3 are read; convert it")
    count = index["means"]["shape"][0] if version == 1 else index["count"]
    if type(count) is not int or count < 0:
        raise ValueError(f"its count is {count!r:.20}")
    if not count:
        return None
    if index.get("model") == "antialiased":
        links.warn(encodings.ANTIALIASED)

    names = _image_names(index)
    sizes = container.admit(names)
    palette = names.pop(-2) if index.get("shN") else None
    stored = 1 if palette is None else _harmonic_count(palette, sizes[palette][0])
    harmonic_count = encodings.admit(count, stored, links)
    for name in names:
        if (texels := sizes[name][0] * sizes[name][1]) < count:
            raise ValueError(f"'{name}' has {texels:,} texels, too few for {count:,} Gaussians")
    lower, upper, scales, rotations, colors, *labels = (container.texels(x, count) for x in names)

    harmonics = np.empty((count, harmonic_count, 3), np.float32)
    first = _look_up(index, "sh0", colors if version == 1 else colors[:, :3])
    harmonics[:, 0] = first[:, :3]
    if palette is not None:
        entries = container.texels(palette, sizes[palette][0] * sizes[palette][1])
        _fill_from_palette(harmonics, index, entries.reshape(-1, stored - 1, 4), labels[0])
    if version == 1:
        opacities = encodings.sigmoid(first[:, 3])
    elif version == 2:
        opacities = fractions(colors[:, 3])
    else:
        opacities = fractions(colors[:, 3], _FULL_OPACITY) ** 2
    thickness = np.array([1, 1, index.get("model") != "2dgs"], np.float32)
    return Splats(
        means=_means(index["means"], lower, upper),
        scales=np.exp(_look_up(index, "scales", scales[:, :3])) * thickness,
        rotations=_from_exponential(rotations) if version == 3 else _from_smaller(rotations),
        opacities=opacities,
        harmonics=harmonics,
    )


def _image_names(index: dict[str, Any]) -> list[str]:
    names = []
    for part, count in _IMAGE_COUNTS.items():
        if part != "shN" or index.get(part):
            files = index[part]["files"]
            if not isinstance(files, list) or list(map(type, files)) != [str] * count:
                raise ValueError(f"the files of '{part}' are not a list of {count}")
            names += files
    return names


def _harmonic_count(palette: str, width: int) -> int:
    counts = {_PALETTE_COLUMNS * (count - 1): count for count in STORED_HARMONIC_COUNTS[1:]}
    if width not in counts:
        raise ValueError(f"'{palette}' is {width} texels wide, and not one of {list(counts)}")
    return counts[width]


def _look_up(index: dict[str, Any], part: str, codes: np.ndarray) -> np.ndarray:
    """Version 1 spreads bytes evenly over a range, and later ones have a table."""
    if "codebook" not in index[part] and "mins" in index[part]:
        return _within(index[part], fractions(codes))
    table = np.array(index[part]["codebook"], np.float32)
    if table.ndim != 1 or codes.max() >= len(table):
        raise ValueError(f"the codebook of '{part}' has no entry {codes.max()}")
    return table[codes]


def _within(part: dict[str, Any], shares: np.ndarray) -> np.ndarray:
    low, high = (np.array(part[end], shares.dtype) for end in ("mins", "maxs"))
    if not {low.shape, high.shape} <= {(), shares.shape[-1:]}:
        raise ValueError(f"'mins' and 'maxs' do not hold {shares.shape[-1]} numbers each")
    return low + shares * (high - low)


def _means(part: dict[str, Any], lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """They are stored as sign(x) log(1 + |x|)."""
    logarithms = _within(part, fractions(upper[:, :3].astype(np.uint16) << 8 | lower[:, :3], 65535))
    return np.copysign(np.expm1(np.abs(logarithms)), logarithms)


def _from_smaller(texels: np.ndarray) -> np.ndarray:
    if (mode := texels[:, 3].min()) < _FIRST_ROTATION_MODE:
        raise ValueError(f"a rotation has an alpha of {mode}, below {_FIRST_ROTATION_MODE}")
    smaller = (2 * fractions(texels[:, :3]) - 1) * encodings.SMALLER_COMPONENT
    return encodings.unit_quaternions(smaller, texels[:, 3] - _FIRST_ROTATION_MODE)


def _from_exponential(texels: np.ndarray) -> np.ndarray:
    """A texel is the axis times the angle, in half turns."""
    vectors = (texels[:, :3].astype(np.float32) - 128) / 127
    turns = np.linalg.norm(vectors, axis=1, keepdims=True) / 2
    return np.hstack([np.cos(np.pi * turns), vectors * (np.pi / 2) * np.sinc(turns)])


def _fill_from_palette(
    harmonics: np.ndarray, index: dict[str, Any], entries: np.ndarray, texels: np.ndarray
) -> None:
    labels = texels.view("<u4")[:, 0] & (0xFFFFFF if index.get("version") == 3 else 0xFFFF)
    if labels.max() >= (count := min(len(entries), index["shN"].get("count", len(entries)))):
        raise ValueError(f"a Gaussian names entry {labels.max():,} of a palette of {count:,}")
    for rows in encodings.blocks(len(labels)):
        codes = entries[labels[rows]][:, : harmonics.shape[1] - 1, :3]
        harmonics[rows, 1:] = _look_up(index, "shN", codes)
