"""One writer for each mesh format. Each returns its file's bytes."""

import os
import warnings
from pathlib import Path
from typing import Any

from tf_glrender._core.entry import ADDED_FRAMES
from tf_glrender._files.meshes.writers import glb, obj, pieces, ply, stl
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.replacing import replace_files

_WRITERS = {"glb": glb.write, "obj": obj.write, "ply": ply.write, "stl": stl.write}


def save(path: str | os.PathLike[str], mesh: Any) -> None:
    """`save_mesh`."""
    path = Path(path)
    if (file_type := path.suffix[1:].lower()) not in _WRITERS:
        raise ValueError(f"save_mesh: path must end in one of {tuple(_WRITERS)}, got '{path}'")
    job = Job(path.name)
    contents = pieces.gather(mesh)
    if not contents.copies:
        raise ValueError(f"save_mesh: the mesh has no triangles to write to '{path}'")
    data = _WRITERS[file_type](contents, job)
    replace_files({path.with_name(name): x for name, x in job.beside.items()} | {path: data})
    if job.losses:
        remedy = "" if file_type == "glb" else "; GLB holds more"
        lost = ", ".join(dict.fromkeys(job.losses))
        warnings.warn(
            f"save_mesh: '{path}' is written without {lost}{remedy}", stacklevel=3 + ADDED_FRAMES
        )
