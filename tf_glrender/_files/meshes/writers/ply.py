"""Writes binary PLY, with one texture beside it."""

import numpy as np

from tf_glrender._files.meshes import images, parts
from tf_glrender._files.meshes.writers import flat
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.meshes.writers.pieces import Contents, Copy
from tf_glrender._mesh import geometry
from tf_glrender._mesh.records import Mesh

_FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3)])
_TYPES = {"float32": "float", "float64": "double", "uint8": "uchar"}


def write(contents: Contents, job: Job) -> bytes:
    flat.note_the_stage(contents, job)
    textures: dict[int, np.ndarray] = {}
    meshes = [flat.with_faces_normals(_painted(x, textures, job), x) for x in contents.copies]
    if any(mesh.normals is not None for mesh in meshes):
        meshes = [
            x._replace(normals=np.asarray(geometry.normals(x))) if x.normals is None else x
            for x in meshes
        ]
    (mesh,) = parts.narrow([parts.merge(meshes)])
    columns = {
        "x y z": mesh.vertices,
        "nx ny nz": mesh.normals,
        "s t": None if mesh.uv is None else parts.from_top(mesh.uv).astype(np.float32),
        "red green blue": None if mesh.colors is None else images.as_bytes(mesh.colors),
    }
    named = {
        name: values
        for names, table in columns.items()
        if table is not None
        for name, values in zip(names.split(), table.T, strict=True)
    }
    faces = np.zeros(len(mesh.triangles), _FACE)
    faces["count"], faces["corners"] = 3, mesh.triangles
    header = ["ply", "format binary_little_endian 1.0"]
    if mesh.texture is not None:
        header.append(f"comment TextureFile {job.add_picture(mesh.texture)}")
    header += [
        f"element vertex {len(mesh.vertices)}",
        *(f"property {_TYPES[values.dtype.name]} {name}" for name, values in named.items()),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    vertices = np.rec.fromarrays(list(named.values()))
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _painted(copy: Copy, textures: dict[int, np.ndarray], job: Job) -> Mesh:
    """Its material's colour goes into its vertices."""
    mesh, material, maps = flat.placed(copy), copy.piece.material, copy.piece.maps
    is_matte = material["metallic"] == 0 and material["roughness"] == 1
    is_plain = is_matte and material["alpha"] == "opaque" and not material["emission"].any()
    if not is_plain or maps.keys() - {"texture"}:
        job.losses.append("its materials, beyond their base colour")
    if base := maps.get("texture"):
        job.losses += ["a texture's wrap"] * (set(base.wraps) != {"repeat"})
        mesh = mesh._replace(texture=textures.setdefault(id(base.image), base.image[..., :3]))
    color = material["base_color"][:3] * copy.tint
    if mesh.colors is None and (color == 1).all():
        return mesh
    colors = np.ones_like(mesh.vertices) if mesh.colors is None else mesh.colors[:, :3]
    return mesh._replace(colors=flat.encoded(colors * color))
