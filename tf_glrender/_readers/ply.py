"""Makes meshes of the tables of a PLY file."""

import numpy as np

from tf_glrender._mesh import Mesh
from tf_glrender._readers import parts, ply_elements
from tf_glrender._readers.links import Links
from tf_glrender._readers.polygons import triangulate

_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV = ("texture_u texture_v", "u v", "s t")


def read(data: bytes, links: Links) -> list[Mesh]:
    tables, comments = ply_elements.read(data)
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    polygons = face.get("vertex_indices") or face.get("vertex_index")
    if polygons is None or not (polygons.sizes > 2).any():
        return []
    if (points := _stack(vertex, "x y z")) is None:
        raise ValueError("its vertices have no x, y and z")
    wrong = ~np.isin(polygons.values, np.arange(len(points)))
    if wrong.any():
        raise ValueError(
            f"a face names vertex {polygons.values[wrong][0]}, but the file numbers them from 0 "
            f"to {len(points) - 1}"
        )
    indices = polygons.values.astype(np.int64)
    corners = triangulate(points[indices], polygons.sizes)
    triangles = indices[corners]
    faces = np.repeat(np.arange(len(polygons.sizes)), polygons.sizes)[corners]

    fields = {"vertices": (points, triangles)}
    if (normals := _stack(vertex, "nx ny nz")) is not None:
        fields["normals"] = parts.unit(normals), triangles
    if (colors := _stack(vertex, *_COLORS)) is not None:
        fields["colors"] = parts.rgb(colors), triangles
    elif (colors := _stack(face, *_COLORS)) is not None:
        fields["colors"] = parts.rgb(colors), faces
    if "texcoord" in face and face["texcoord"].sizes.any():
        uv, distinct = np.unique(_corner_uv(face["texcoord"], polygons.sizes), return_inverse=True)
        fields["uv"] = parts.from_top(np.stack([uv.real, uv.imag], axis=-1)), distinct[corners]
    elif (vertex_uv := _stack(vertex, *_UV)) is not None:
        fields["uv"] = parts.from_top(vertex_uv), triangles

    names = [each[11:].strip() for each in comments if each.lower().startswith("texturefile")]
    numbers = np.zeros(len(triangles), int)
    if len(names) > 1 and "texnumber" in face:
        numbers = face["texnumber"].values[faces[:, 0]].astype(int)
    meshes = []
    for number in np.unique(numbers):
        mesh = _assemble(fields, triangles, numbers == number)
        if mesh.uv is not None and 0 <= number < len(names):
            mesh = mesh._replace(texture=links.texture(names[number]))
        meshes.append(mesh)
    return meshes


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
    if chosen.all() and all(indices is triangles for _, indices in fields.values()):
        # Vertices keep their numbers, which other data may refer to.
        tables = {name: table.astype(np.float32) for name, (table, _) in fields.items()}
        return Mesh(triangles=triangles.astype(np.int32), **tables)
    return parts.from_corners(
        **{name: (table, indices[chosen]) for name, (table, indices) in fields.items()}
    )
