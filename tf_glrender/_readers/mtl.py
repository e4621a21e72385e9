"""Reads the diffuse colours and textures of MTL files."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from tf_glrender._mesh import Mesh
from tf_glrender._readers import parts, text
from tf_glrender._readers.links import Links

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:([ost])((?:\s+{_NUMBER}){{1,3}})|mm(?:\s+{_NUMBER}){{1,2}}"
    r"|(?:blend[uv]|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+\S+)\s+",
    re.IGNORECASE,
)


@dataclasses.dataclass
class Material:
    folder: Path
    color: np.ndarray | None = None
    texture: str = ""  # What follows map_Kd: options, then a name.

    def paint(self, mesh: Mesh, links: Links) -> Mesh:
        """Give the mesh the texture or, failing that, the colour. Its v still counts upward."""
        name, placement = self.texture, {"s": np.ones(2), "o": np.zeros(2)}
        while option := _OPTION.match(name):
            name = name[option.end() :]
            if option[1] in placement:
                values = text.numbers(option[2].split()[:2])
                placement[option[1]][: len(values)] = values
        if name and mesh.uv is None:
            links.warn(
                f"the faces with the texture '{name}' have no texture coordinates, so it is left "
                "out; export them too"
            )
        elif name and (texture := links.texture(name, self.folder)) is not None:
            return mesh._replace(texture=texture, uv=mesh.uv * placement["s"] + placement["o"])
        return mesh if self.color is None else parts.tint(mesh, self.color)


def read(names: str, links: Links) -> dict[str, Material] | None:
    """Return the materials of an mtllib statement by name, or None after a warning."""
    try:
        # A space may be part of a name, or lie between two.
        paths = [links.find(name) for name in re.split(r"(?i)(?<=\.mtl)[\"']?\s+", names)]
        return {name: each for path in paths for name, each in _parse(path, links).items()}
    except OSError as error:
        cause = f"cannot be opened ({error.strerror})" if error.strerror else error
        links.warn(
            f"the material file '{names}' {cause}, so its colours and textures are left out; "
            "put it beside the file"
        )
        return None


def without_comment(name: str) -> str:
    """A "#" starts a comment only after the extension, since a file's name may hold one."""
    return re.sub(r"(\.[A-Za-z]+)\s+#.*", r"\1", name)


def _parse(path: Path, links: Links) -> dict[str, Material]:
    materials = {}
    material = Material(path.parent)
    for number, line in enumerate(text.decode(path.read_bytes()).split("\n"), 1):
        key, rest = [*line.strip().split(None, 1), "", ""][:2]
        if key.lower() == "newmtl":
            material = materials[" ".join(rest.split())] = Material(path.parent)
        elif key.lower() == "map_kd":
            material.texture = without_comment(rest)
        elif key.lower() == "kd":
            try:
                material.color = _color(rest.partition("#")[0].split())
            except ValueError as error:
                links.warn(
                    f"line {number} of '{text.legible(path.name)}' is left out: {error}; "
                    "write it as Kd red green blue"
                )
    return materials


def _color(words: list[str]) -> np.ndarray:
    if len(words) not in (1, 3, 4):
        raise ValueError(f"it has {len(words)} values")
    return parts.rgb(np.resize(text.numbers(words), 3))
