"""Reads Wavefront OBJ files."""

from array import array
from collections.abc import Iterator

import numpy as np

from tf_glrender._files import text
from tf_glrender._files.links import Links
from tf_glrender._files.meshes import images, mtl, mtl_looks, parts, scenes
from tf_glrender._files.meshes.polygons import triangulate
from tf_glrender._mesh.records import Mesh, Scene

_TABLES = {"v": "vertex", "vt": "texture coordinate", "vn": "normal"}


def read(data: bytes, links: Links) -> list[Mesh]:
    return _paint(*_read_parts(data, links), links)


def read_scene(data: bytes, links: Links) -> Scene:
    meshes, materials = _read_parts(data, links)
    scene = scenes.of_plain_meshes([_upright(mesh) for mesh in meshes.values()])
    named = dict(zip(meshes, scene.meshes, strict=True))
    dressed = mtl_looks.dress(named, materials, links)
    return Scene([mesh for mesh, _ in dressed], [material for _, material in dressed])


def _read_parts(data: bytes, links: Links) -> tuple[dict[str, Mesh], dict[str, mtl.Material]]:
    """Return both by the names of the materials. The meshes' v still counts upward."""
    content = text.decode(data)
    if "\0" in content:
        raise ValueError("it holds binary data, but OBJ is text")
    file = _Statements(content)
    if not file.faces:
        return {}, {}
    sizes, material_of = np.reshape(file.faces, (-1, 6))[:, 1:3].T
    indices = file.indices()
    points, uv, normals = (np.reshape(file.tables[key], (-1, 3)) for key in _TABLES)
    _warn_of_losses(file, sizes, links)
    if content.rpartition("\n")[2].strip() and len(np.unique(indices[:, 0])) < len(points):
        links.warn(
            "it ends within a line and has vertices that no face uses, so it may be cut off; "
            "copy it again, or end its last line"
        )

    corners = indices[triangulate(points[indices[:, 0]], sizes)]
    uv = np.append(uv[:, :2], [[0, 0]], axis=0)  # For the corners that have none.
    normals, colors = parts.unit(normals), np.ones_like(points)
    colors[file.colored] = parts.vertex_colors(np.reshape(file.colors, (-1, 3)), links.warn)
    is_colored = np.zeros(len(points), bool)
    is_colored[file.colored] = True
    names, meshes = list(file.materials), {}
    for index, chosen in parts.groups(np.repeat(material_of, np.maximum(sizes - 2, 0))):
        v, vt, vn = np.moveaxis(corners[chosen], -1, 0)
        fields = {"vertices": (points, v)}
        if is_colored[v].any():
            fields["colors"] = colors, v
        if vt.max() >= 0:
            fields["uv"] = uv, vt % len(uv)
        if vn.min() >= 0:
            fields["normals"] = normals, vn
        meshes[names[index]] = parts.from_corners(**fields)
    return meshes, _materials(list(meshes), file.libraries, links)


def _paint(meshes: dict[str, Mesh], materials: dict[str, mtl.Material], links: Links) -> list[Mesh]:
    sources = {name: each.find("map_kd", meshes[name], links) for name, each in materials.items()}
    textures = images.decode(sources, links)
    painted = (
        materials[name].paint(mesh, textures.get(name)) if name in materials else mesh
        for name, mesh in meshes.items()
    )
    return [_upright(mesh) for mesh in painted]


def _upright(mesh: Mesh) -> Mesh:
    return mesh if mesh.uv is None else mesh._replace(uv=parts.from_top(mesh.uv))


def _lines(content: str) -> Iterator[tuple[int, str]]:
    """Number the lines, and join those that a backslash continues."""
    begun = ""
    for number, line in enumerate([*content.split("\n"), ""], 1):
        line = line.strip()
        if line.endswith("\\") and not line.startswith("#"):
            begun += line[:-1] + " "
        elif line or begun:
            yield number, begun + line
            begun = ""


class _Statements:
    """What a file says, before its indices are resolved."""

    def __init__(self, content: str) -> None:
        self.tables = {key: array("d") for key in _TABLES}  # Three numbers a row.
        self.colors = array("d")
        self.colored = array("q")  # The vertex of each colour.
        self.faces = array("q")  # Line, corners, material, and the length of each table so far.
        self.libraries: list[str] = []
        self.materials = {"": 0}
        self.has_surfaces = False
        self._material = 0
        self._spellings: dict[str, int] = {}  # Most corners recur, and are parsed only once.
        self._distinct = array("q")
        self._corners = array("q")
        self.last_line = 0
        for self.last_line, line in _lines(content):
            try:
                self._add(line)
            except (OverflowError, ValueError) as error:
                raise ValueError(f"line {self.last_line}: {error}") from None

    def _add(self, line: str) -> None:
        key, *words = line.partition("#")[0].split() or [""]
        key = key.lower()
        if key == "f":
            self._add_face(words)
        elif key in self.tables:
            if len(words) < (1 if key == "vt" else 3):
                raise ValueError(f"{line[:60]!r} has too few numbers, as if it were cut off")
            values = [*map(text.number, words), 0.0, 0.0]
            self.tables[key].extend(values[:3])
            if key == "v" and len(words) >= 6:
                self.colors.extend(values[3:6])
                self.colored.append(len(self.tables[key]) // 3 - 1)
        elif key == "usemtl":  # A name may hold "#".
            name = " ".join(line.split()[1:])
            self._material = self.materials.setdefault(name, len(self.materials))
        elif key == "mtllib" and (names := line[len(key) :].strip()):
            self.libraries.append(mtl.without_comment(names))
        elif key == "surf":
            self.has_surfaces = True

    def _add_face(self, words: list[str]) -> None:
        for word in words:
            if word not in self._spellings:
                v, vt, vn, *_ = *word.split("/"), "", ""
                try:
                    self._distinct.extend((int(v), int(vt or 0), int(vn or 0)))
                except ValueError:
                    raise ValueError(f"{word[:40]!r} is not a corner such as 1 or 1/2/3") from None
                self._spellings[word] = len(self._spellings)
            self._corners.append(self._spellings[word])
        self.faces.extend((self.last_line, len(words), self._material))
        self.faces.extend(map(len, self.tables.values()))

    def indices(self) -> np.ndarray:
        """Return [N,3] rows of the tables for each corner, with -1 where it names none."""
        faces = np.reshape(self.faces, (-1, 6))
        written = np.reshape(self._distinct, (-1, 3))[np.asarray(self._corners)]
        before = np.repeat(faces[:, 3:] // 3, faces[:, 1], axis=0)
        indices = np.where(written < 0, before + written, written - 1)
        for column, (key, noun) in enumerate(_TABLES.items()):
            count, index = len(self.tables[key]) // 3, indices[:, column]
            wrong = (index < 0) | (index >= count)
            if key != "v":
                if not count:  # Some programs write these indices even without their tables.
                    index[:] = -1
                    continue
                wrong &= written[:, column] != 0
            if wrong.any():
                corner = wrong.argmax()
                raise ValueError(
                    f"line {np.repeat(faces[:, 0], faces[:, 1])[corner]}: a face names {noun} "
                    f"{written[corner, column]}, but the file numbers them from 1 to {count}"
                )
        last = written[len(written) - faces[-1, 1] :] != 0
        if faces[-1, 0] == self.last_line and (len(last) < 3 or (last != last[0]).any()):
            raise ValueError(f"line {self.last_line}: the last face is cut off")
        return indices


def _warn_of_losses(file: _Statements, sizes: np.ndarray, links: Links) -> None:
    if (sizes < 3).any():
        line = file.faces[6 * int((sizes < 3).argmax())]
        links.warn(f"faces with fewer than 3 corners, first on line {line}, are left out")
    if file.has_surfaces:
        links.warn("free-form surfaces are left out; export them as polygons")


def _materials(names: list[str], libraries: list[str], links: Links) -> dict[str, mtl.Material]:
    """Return those of the named materials that the libraries have. "" is before any usemtl."""
    materials, is_whole = mtl.read(libraries, links)
    if names == [""] and len(materials) == 1:  # Scanners leave out the usemtl of their one texture.
        return {"": next(iter(materials.values()))}
    if names == [""] and materials and "" not in materials:
        links.warn(
            f"it has no usemtl line to choose among the {len(materials)} materials of {libraries}, "
            "so its faces have no colour; add one"
        )
    # Blender writes the last two for faces without a material.
    missing = sorted(set(names) - materials.keys() - {"", "None", "(null)"})
    if missing and libraries and is_whole:
        links.warn(
            f"the materials {missing} are not in {libraries}, so their faces have no colour; "
            "export both files again"
        )
    return {name: materials[name] for name in names if name in materials}
