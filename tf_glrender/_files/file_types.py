"""Tells files of meshes from files of Gaussians, so that each reader can point to the other."""

import re
from pathlib import Path

MESH_TYPES = ("obj", "ply", "stl", "glb", "gltf")
SPLAT_TYPES = ("ply", "splat", "spz", "sog")
SOG_INDEX = "meta.json"

_LONGEST_HEADER = 1 << 16
_GAUSSIANS = re.compile(rb"[\r\n][ \t]*property[ \t]+\w+[ \t]+(rot_0|packed_rotation)\s")
_FACES = re.compile(rb"[\r\n][ \t]*element[ \t]+(face|tristrips)[ \t]+0*[1-9]")


def type_of(path: Path) -> str:
    return path.suffix[1:].lower()


def holds_splats(path: Path) -> bool:
    """Whether its name or a PLY's header says so. A PLY that also has faces counts as a mesh."""
    if path.is_dir():
        return (path / SOG_INDEX).is_file()
    if type_of(path) != "ply":
        return type_of(path) in SPLAT_TYPES or path.name.lower() == SOG_INDEX
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        header = file.read(_LONGEST_HEADER).lower().partition(b"end_header")[0]
    return bool(_GAUSSIANS.search(header)) and not _FACES.search(header)
