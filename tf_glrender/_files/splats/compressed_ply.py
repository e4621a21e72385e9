"""Reads SuperSplat's compressed PLY: four words a Gaussian, within the ranges of its chunk."""

import numpy as np

from tf_glrender._files.links import Links
from tf_glrender._files.ply_elements import Tables
from tf_glrender._files.splats import encodings
from tf_glrender._files.splats.encodings import bit_fields, fractions
from tf_glrender._files.splats.ply_columns import Table, count_rows, higher_harmonics, stack
from tf_glrender._splats.records import Splats, first_harmonic

_CHUNK_SIZE = 256
_WORDS = ("packed_position", "packed_rotation", "packed_scale", "packed_color")
# A byte stands for the middle of its step from -4 to 4, but the outermost for the ends themselves.
_HARMONICS = np.array([-4, *((np.arange(1, 255) + 0.5) / 32 - 4), 4], np.float32)


def read(tables: Tables, links: Links) -> Splats:
    count, chunks = count_rows(tables["vertex"]), tables.get("chunk", {})
    if count_rows(chunks) * _CHUNK_SIZE < count:
        raise ValueError(f"its {count_rows(chunks):,} chunks are too few for {count:,} Gaussians")
    position, rotation, scale, color = stack(tables["vertex"], _WORDS, np.uint32).T

    harmonics = higher_harmonics(tables.get("sh", {}), count, links)
    for rows in encodings.blocks(count):
        harmonics[rows, 1:] = _HARMONICS[harmonics[rows, 1:].astype(np.uint8)]
    colors = fractions(bit_fields(color >> 8, 8, 8, 8))
    if "min_r" in chunks:
        colors = _within(chunks, "r g b", colors)
    harmonics[:, 0] = first_harmonic(colors)

    smaller = 2 * fractions(bit_fields(rotation, 10, 10, 10), 1023) - 1
    return Splats(
        means=_within(chunks, "x y z", _vectors(position)),
        scales=np.exp(_within(chunks, "scale_x scale_y scale_z", _vectors(scale))),
        rotations=encodings.unit_quaternions(smaller * encodings.SMALLER_COMPONENT, rotation >> 30),
        opacities=fractions(color & 255),
        harmonics=harmonics,
    )


def _vectors(words: np.ndarray) -> np.ndarray:
    return bit_fields(words, 11, 10, 11).astype(np.float32) / np.array([2047, 1023, 2047], "f4")


def _within(chunks: Table, names: str, shares: np.ndarray) -> np.ndarray:
    """Take [N,3] from 0 to 1 into the range of each Gaussian's chunk."""
    owners = np.arange(len(shares)) // _CHUNK_SIZE
    low, high = (stack(chunks, [f"{end}_{x}" for x in names.split()]) for end in ("min", "max"))
    return low[owners] + shares * (high - low)[owners]
