"""Picks the reader or the writer for a file of Gaussians, and words its errors and warnings."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tf_glrender._core.entry import ADDED_FRAMES
from tf_glrender._files.bounds import Budget
from tf_glrender._files.errors import explained
from tf_glrender._files.file_types import MESH_TYPES, SOG_INDEX, SPLAT_TYPES, holds_splats, type_of
from tf_glrender._files.links import Links
from tf_glrender._files.replacing import replace_files
from tf_glrender._files.splats import gathering, ply, sog, splat, spz
from tf_glrender._splats.records import Splats

__all__ = ["FILE_TYPES", "holds_splats", "load", "save"]

FILE_TYPES = SPLAT_TYPES
_READERS = {"ply": ply.read, "splat": splat.read, "spz": spz.read, "sog": sog.read}
_WRITERS: dict[str, Callable[..., bytes | bytearray]] = {"ply": ply.write, "spz": spz.write}


def load(path: str | os.PathLike[str]) -> Splats:
    """`load_splats`."""
    path = Path(path)
    path = path / SOG_INDEX if path.is_dir() else path
    file_type = "sog" if path.name.lower() == SOG_INDEX else type_of(path)
    if file_type not in FILE_TYPES:
        remedy = "for a mesh, use glr.io.load_mesh" if file_type in MESH_TYPES else "convert it"
        raise ValueError(
            f"load_splats: path must end in one of {FILE_TYPES}, or be a {SOG_INDEX} or its "
            f"folder, got '{path}'; {remedy}"
        )
    data = path.read_bytes()
    notes: list[str] = []
    links = Links(path.parent, None, Budget(len(data)), notes.append)
    # A Gaussian that is not finite only goes undrawn.
    with explained("load_splats", path, file_type), np.errstate(all="ignore"):
        splats = _READERS[file_type](data, links) if data else None
    if splats is None:
        raise ValueError(
            f"load_splats: '{path}' holds no Gaussians, as it is empty; export it again"
        )
    if dense := np.count_nonzero(splats.opacities > 1):
        notes.append(f"opacities above 1 are read as 1, in {dense:,} of its Gaussians")
    np.clip(splats.opacities, 0, 1, out=splats.opacities)
    for note in dict.fromkeys(notes):
        warnings.warn(f"load_splats: '{path}': {note}", stacklevel=3)
    return splats


def save(path: str | os.PathLike[str], splats: Any) -> None:
    """`save_splats`."""
    path = Path(path)
    if type_of(path) not in _WRITERS:
        raise ValueError(f"save_splats: path must end in one of {tuple(_WRITERS)}, got '{path}'")
    notes: list[str] = []
    with np.errstate(divide="ignore", over="ignore"):  # What becomes infinite is dealt with.
        arrays = gathering.gather(splats, notes.append)
        if not len(arrays.means):
            raise ValueError(f"save_splats: there are no finite Gaussians to write to '{path}'")
        data = _WRITERS[type_of(path)](arrays, notes.append)
    replace_files({path: data})
    for note in notes:
        warnings.warn(f"save_splats: '{path}': {note}", stacklevel=3 + ADDED_FRAMES)
