"""Writes Wavefront OBJ, with an MTL file and textures beside it."""

from typing import Any

import numpy as np

from tf_glrender._files.meshes import images, parts
from tf_glrender._files.meshes.writers import flat
from tf_glrender._files.meshes.writers.job import Job
from tf_glrender._files.meshes.writers.pieces import Contents, Copy, Map


def write(contents: Contents, job: Job) -> bytes:
    flat.note_the_stage(contents, job)
    meshes = [flat.with_faces_normals(flat.placed(copy), copy) for copy in contents.copies]
    digits = 17 if parts.needs_doubles(meshes) else 9
    described: dict[Any, str] = {}
    materials: dict[str, int] = {}
    lines, counts = [], {"v": 0, "vt": 0, "vn": 0}
    for number, (copy, mesh) in enumerate(zip(contents.copies, meshes, strict=True)):
        if (key := (copy.piece, *copy.tint)) not in described:
            described[key] = _describe(copy, job)
        material = materials.setdefault(described[key], len(materials))
        lines += [f"o object_{number}\n", f"usemtl material_{material}\n"]
        colors = [] if mesh.colors is None else [flat.encoded(mesh.colors)]
        uv = None if mesh.uv is None else parts.from_top(mesh.uv)
        tables = {"v": np.hstack([mesh.vertices, *colors]), "vt": uv, "vn": mesh.normals}
        given = {name: table for name, table in tables.items() if table is not None}
        corner = "/".join("%d" * (name in given) for name in tables).rstrip("/")
        faces = np.stack([mesh.triangles + counts[name] + 1 for name in given], -1)
        for name, table in given.items():
            lines.append(_rows(name, f"%.{digits if name == 'v' else 9}g", table.shape[1], table))
            counts[name] += len(table)
        lines.append(_rows("f", corner, 3, faces))
    library = "".join(f"newmtl material_{n}\n{text}\n" for text, n in materials.items())
    return "".join([f"mtllib {job.add('mtl', library.encode())}\n", *lines]).encode()


def _rows(key: str, form: str, columns: int, table: np.ndarray) -> str:
    return (f"{key}{f' {form}' * columns}\n" * len(table)) % tuple(table.reshape(-1).tolist())


def _describe(copy: Copy, job: Job) -> str:
    """Return its material's statements. A map replaces its factor, so it takes that in."""
    material, maps = copy.piece.material, copy.piece.maps
    color, emission = material["base_color"][:3] * copy.tint, material["emission"]
    roughness, metallic = np.clip([material["roughness"], material["metallic"]], 0, 1)
    has_alpha = material["alpha"] != "opaque"
    values = {
        "Kd": np.ones(3) if "texture" in maps else flat.encoded(color),
        "Ks": [0.5 * (roughness < 1)] * 3,
        "Ns": [min(2 / max(roughness, 0.1) ** 4 - 2, 1000)],
        "Ke": flat.encoded(emission),
        "Pr": [roughness],
        "Pm": [metallic],
        "d": [np.clip(material["base_color"][3], 1e-3, 1) if material["alpha"] == "blend" else 1],
    }
    pictures: dict[str, tuple[Map, np.ndarray]] = {}
    if own := maps.get("texture"):
        pictures["map_Kd"] = own, flat.tinted(own.image, color)
        if has_alpha and own.image.shape[-1] == 4:
            alpha = images.as_floats(own.image[..., 3])
            kept = alpha * material["base_color"][3] >= material["alpha_cutoff"]
            pictures["map_d"] = (
                own,
                kept.astype(np.float32) if material["alpha"] == "mask" else alpha,
            )
    if own := maps.get("emission_texture"):
        pictures["map_Ke"] = own, flat.tinted(own.image, emission)
    if own := maps.get("metallic_roughness_texture"):
        pictures["map_Pr"] = own, roughness * images.as_floats(own.image[..., 1])
        pictures["map_Pm"] = own, metallic * images.as_floats(own.image[..., 2])
    if own := maps.get("normal_texture"):
        pictures[f"norm -bm {material['normal_scale']:.6g}"] = own, own.image[..., :3]
    _note_losses(copy, job)
    lines = [" ".join([key, *(f"{x:.6g}" for x in numbers)]) for key, numbers in values.items()]
    lines += [
        f"{key} {'-clamp on ' * (set(own.wraps) == {'clamp'})}{job.add_picture(image)}"
        for key, (own, image) in pictures.items()
    ]
    return "".join(f"{line}\n" for line in lines)


def _note_losses(copy: Copy, job: Job) -> None:
    material, maps, colors = copy.piece.material, copy.piece.maps, copy.piece.mesh.colors
    first = next(iter(maps.values()), None)
    is_lost = {
        "occlusion": "occlusion_texture" in maps,
        "unlit materials": material["unlit"],
        "emission above 1": material["emission"].max() > 1,
        "the vertices' alpha": material["alpha"] != "opaque" and np.shape(colors)[-1:] == (4,),
        "a texture's wrap": any(set(x.wraps) not in ({"repeat"}, {"clamp"}) for x in maps.values()),
        "second texture coordinates": first
        and any((x.uv != first.uv).any() for x in maps.values()),
    }
    job.losses += [name for name, lost in is_lost.items() if lost]
