"""Reads MTL files."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from tf_glrender._files import text
from tf_glrender._files.links import LinkError, Links
from tf_glrender._files.meshes import images, parts
from tf_glrender._mesh.records import Mesh

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:([ost])((?:\s+{_NUMBER}){{1,3}})|mm(?:\s+{_NUMBER}){{1,2}}"
    r"|(blend[uv]|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+))\s+",
    re.IGNORECASE,
)
_VALUES = ("kd", "ks", "ke", "ns", "d", "tr", "pr", "pm")
_MAPS = ("map_kd", "map_ke", "map_d", "map_pr", "map_pm", "norm", "bump")


@dataclasses.dataclass
class Map:
    """A texture's file, and the options before its name."""

    name: str = ""
    scale: np.ndarray = dataclasses.field(default_factory=lambda: np.ones(2))
    offset: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(2))
    options: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Material:
    """Its statements, by their keys in lower case. Each value has three numbers."""

    folder: Path
    values: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    maps: dict[str, Map] = dataclasses.field(default_factory=dict)
    faults: list[str] = dataclasses.field(default_factory=list)  # Of values other than Kd.

    def find(self, key: str, mesh: Mesh, links: Links) -> images.Source | None:
        if key in self.maps and mesh.uv is None:
            links.warn(
                f"the faces with the texture '{self.maps[key].name}' have no texture coordinates, "
                "so it is left out; export them too"
            )
        elif key in self.maps:
            return images.find(self.maps[key].name, links, self.folder)
        return None

    def paint(self, mesh: Mesh, texture: np.ndarray | None) -> Mesh:
        """Give the mesh the texture or, failing that, the colour. Its v still counts upward."""
        if texture is not None:
            own = self.maps["map_kd"]
            return mesh._replace(texture=texture, uv=mesh.uv * own.scale + own.offset)
        return parts.tint(mesh, self.values["kd"]) if "kd" in self.values else mesh


def read(statements: list[str], links: Links) -> tuple[dict[str, Material], bool]:
    """Return the materials of mtllib statements by name, and whether every file was read.

    Of two files that define a name, the first counts.
    """
    # A space may be part of a name, or lie between two.
    names = [name for each in statements for name in re.split(r"(?i)(?<=\.mtl)[\"']?\s+", each)]
    libraries: dict[Path, dict[str, Material]] = {}
    is_whole = True
    for name in dict.fromkeys(names):
        try:
            if (path := links.admit(links.find(name))) not in libraries:
                libraries[path] = _parse(path, name, links)
        except OSError as error:
            loss = error if isinstance(error, LinkError) else LinkError.unreadable(error)
            links.warn(
                f"the material file '{name}' {loss}, so its colours and textures are left out; "
                f"{loss.remedy}"
            )
            is_whole = False
    return {k: v for each in reversed(libraries.values()) for k, v in each.items()}, is_whole


def without_comment(name: str) -> str:
    """A "#" starts a comment only after the extension, since a file's name may hold one."""
    return re.sub(r"(\.[A-Za-z]+)\s+#.*", r"\1", name)


def _parse(path: Path, label: str, links: Links) -> dict[str, Material]:
    materials = {}
    material = Material(path.parent)
    for number, line in enumerate(text.decode(path.read_bytes()).split("\n"), 1):
        key, rest = [*line.strip().split(None, 1), "", ""][:2]
        key = key.lower().replace("map_bump", "bump")
        if key == "newmtl":
            material = materials[" ".join(rest.split())] = Material(path.parent)
        elif key in _MAPS and (found := _as_map(without_comment(rest))).name:
            material.maps[key] = found
        elif key in _VALUES:
            try:
                material.values[key] = _color(rest.partition("#")[0].replace("-halo", "").split())
            except ValueError as error:
                form = "Kd red green blue" if key == "kd" else "plain numbers"
                report = links.warn if key == "kd" else material.faults.append
                report(f"line {number} of '{label}' is left out: {error}; write it as {form}")
    return materials or ({"": material} if material.values or material.maps else {})


def _as_map(statement: str) -> Map:
    """A statement has options, then a name."""
    found, at = Map(), 0
    placement = {"s": found.scale, "o": found.offset}
    while option := _OPTION.match(statement, at):
        at = option.end()
        if option[1] in placement:
            values = text.numbers(option[2].split()[:2])
            placement[option[1]][: len(values)] = values
        elif option[3]:
            found.options[option[3].lower()] = option[4].lower()
    found.name = statement[at:]
    return found


def _color(words: list[str]) -> np.ndarray:
    if len(words) not in (1, 3, 4):
        raise ValueError(f"it has {len(words)} values")
    color = np.resize(text.numbers(words), 3)
    if not parts.is_finite(color).all():
        raise ValueError("it is not finite")
    return color
