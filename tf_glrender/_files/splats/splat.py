"""Reads .splat files, which are rows of 32 bytes with no header."""

import numpy as np

from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import Links
from tf_glrender._files.splats.encodings import fractions
from tf_glrender._splats.records import Splats, first_harmonic

_ROW = np.dtype(
    [
        ("mean", "<f4", 3),
        ("scale", "<f4", 3),
        ("color", "u1", 3),
        ("opacity", "u1"),
        ("rotation", "u1", 4),
    ]
)


def read(data: bytes, links: Links) -> Splats:
    if data.startswith((b"ply\n", b"ply\r")):
        raise RefusalError("it is a PLY file; rename it")
    if len(data) % _ROW.itemsize:
        raise ValueError(
            f"it is cut off, as its {len(data):,} bytes are not whole rows of {_ROW.itemsize}"
        )
    rows = np.frombuffer(data, _ROW)
    return Splats(
        means=rows["mean"].astype(np.float32),
        scales=rows["scale"].astype(np.float32),
        rotations=fractions(rows["rotation"], 128) - 1,
        opacities=fractions(rows["opacity"]),
        harmonics=first_harmonic(fractions(rows["color"]))[:, None],
    )
