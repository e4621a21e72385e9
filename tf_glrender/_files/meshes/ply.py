"""Makes meshes of the tables of a PLY file."""

import numpy as np

from tf_glrender._files import ply_elements
from tf_glrender._files.links import Links
from tf_glrender._files.meshes import images, parts, polygons
from tf_glrender._mesh.records import Mesh

_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV = ("texture_u texture_v", "u v", "s t")


def read(data: bytes, links: Links) -> list[Mesh]:
    tables, comments = ply_elements.read(data, links.warn)
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    faces, strips = _vertex_lists(face), _split_strips(_vertex_lists(tables.get("tristrips", {})))
    if not (faces.sizes > 2).any() and not (strips.sizes > 2).any():
        return []
    if (points := _stack(vertex, "x y z")) is None:
        raise ValueError("its vertices have no x, y and z")
    indices = _as_indices(faces.values, len(points))
    corners = polygons.triangulate(points[indices], faces.sizes)
    from_strips = _as_indices(strips.values, len(points))[polygons.strips(strips.sizes)]
    triangles = np.concatenate([indices[corners], from_strips])

    fields = {"vertices": (points, triangles)}
    if (normals := _stack(vertex, "nx ny nz")) is not None:
        fields["normals"] = parts.unit(normals), triangles
    if (colors := _stack(vertex, *_COLORS)) is not None:
        fields["colors"] = parts.vertex_colors(colors, links.warn), triangles
    if (vertex_uv := _stack(vertex, *_UV)) is not None:
        fields["uv"] = parts.from_top(vertex_uv), triangles

    # A last row stands for the strips, which have none of a face's properties.
    last = np.full(from_strips.shape, -1)
    owners = np.concatenate([np.repeat(np.arange(len(faces.sizes)), faces.sizes)[corners], last])
    if "colors" not in fields and (colors := _stack(face, *_COLORS)) is not None:
        colors = np.append(parts.vertex_colors(colors, links.warn), [[1, 1, 1]], axis=0)
        fields["colors"] = colors, owners % len(colors)
    if "texcoord" in face and face["texcoord"].sizes.any():
        corner_uv = np.append(_corner_uv(face["texcoord"], faces.sizes), 0)
        uv, distinct = np.unique(corner_uv, return_inverse=True)
        table = parts.from_top(np.stack([uv.real, uv.imag], axis=-1))
        fields["uv"] = table, distinct[np.concatenate([corners, last])]

    names = [each[11:].strip() for each in comments if each.lower().startswith("texturefile")]
    numbers = np.zeros(len(triangles), int)
    if len(names) > 1 and "texnumber" in face:
        numbers = np.append(face["texnumber"].values, 0)[owners[:, 0]].astype(int)
    meshes = {n: _assemble(fields, triangles, chosen) for n, chosen in parts.groups(numbers)}
    textured = [n for n in meshes if "uv" in fields and 0 <= n < len(names)]
    textures = images.decode({n: images.find(names[n], links) for n in textured}, links)
    return [mesh._replace(texture=textures.get(number)) for number, mesh in meshes.items()]


def _vertex_lists(table: dict[str, ply_elements.Column]) -> ply_elements.Column:
    nothing = ply_elements.Column(np.zeros(0, int), np.zeros(0, int))
    return table.get("vertex_indices") or table.get("vertex_index") or nothing


def _split_strips(lists: ply_elements.Column) -> ply_elements.Column:
    """A strip ends with its list, or at an index of -1, which an unsigned type holds as its top."""
    values = lists.values
    kept = values != (np.iinfo(values.dtype).max if values.dtype.kind == "u" else -1)
    strip_of = np.cumsum(~kept) + np.repeat(np.arange(len(lists.sizes)), lists.sizes)
    return ply_elements.Column(values[kept], np.bincount(strip_of[kept]))


def _as_indices(values: np.ndarray, count: int) -> np.ndarray:
    wrong = ~np.isin(values, np.arange(count))
    if wrong.any():
        raise ValueError(
            f"a face names vertex {values[wrong][0]}, but the file numbers them from 0 "
            f"to {count - 1}"
        )
    return values.astype(np.int64)


def _stack(table: dict[str, ply_elements.Column], *choices: str) -> np.ndarray | None:
    """Return the first set of columns that the table has."""
    for names in map(str.split, choices):
        if all(name in table for name in names):
            return np.stack([table[name].values for name in names], axis=-1)
    return None


def _corner_uv(column: ply_elements.Column, sizes: np.ndarray) -> np.ndarray:
    """Return u + iv for each corner. A face with an empty list gets 0."""
    given = column.sizes > 0
    if (column.sizes != 2 * sizes)[given].any():
        raise ValueError("a face's 'texcoord' does not hold two numbers for each corner")
    uv = np.zeros(sizes.sum(), complex)
    uv[np.repeat(given, sizes)] = column.values.astype(np.float64).view(complex)
    return uv


def _assemble(
    fields: dict[str, tuple[np.ndarray, np.ndarray]], triangles: np.ndarray, chosen: np.ndarray
) -> Mesh:
    if len(chosen) == len(triangles) and all(each is triangles for _, each in fields.values()):
        # Vertices keep their numbers, which other data may refer to.
        return Mesh(triangles=triangles, **{name: table for name, (table, _) in fields.items()})
    return parts.from_corners(
        **{name: (table, indices[chosen]) for name, (table, indices) in fields.items()}
    )
