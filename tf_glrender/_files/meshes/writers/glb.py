"""Writes binary glTF."""

import json
import struct
from typing import Any

import numpy as np

from tf_glrender._files.meshes import parts
from tf_glrender._files.meshes.writers import flat, glb_stage
from tf_glrender._files.meshes.writers.job import Job, as_png
from tf_glrender._files.meshes.writers.pieces import Contents, Copy, Map, Piece
from tf_glrender._mesh import geometry
from tf_glrender._mesh.records import Mesh

_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648, "zero": 33071}
_FILTERS = {"nearest": (9728, 9728), "linear": (9729, 9729)}  # To magnify, and to minify.
_WITH_MIP_MAPS = 9729, 9987
_COMPONENTS = {"float32": 5126, "uint32": 5125}
_TARGETS = {"float32": 34962, "uint32": 34963}
_LARGEST = 2**32 - 1


def write(contents: Contents, job: Job) -> bytes:
    file = _File(job)
    for copy in contents.copies:
        file.add_copy(copy)
    glb_stage.add_to(file.tree, contents, job)
    return file.finish()


class _File:
    def __init__(self, job: Job) -> None:
        self.tree: dict[str, Any] = {"asset": {"version": "2.0", "generator": "tf_glrender"}}
        self._job, self._binary = job, bytearray()
        self._known: dict[tuple[str, str], int] = {}
        self._images: dict[int, int] = {}
        self._shapes: dict[Piece, tuple[dict[str, Any], np.ndarray, list[np.ndarray]]] = {}

    def add_copy(self, copy: Copy) -> None:
        lengths = np.linalg.norm(copy.matrix[:3, :3], axis=0)
        axes = copy.matrix[:3, :3] / lengths
        if np.abs(axes.T @ axes - np.eye(3)).max() > 1e-4:  # A node cannot shear.
            copy = Copy(_sheared(copy), np.eye(4), copy.tint)
        if copy.piece not in self._shapes:
            self._shapes[copy.piece] = self._add_shape(copy.piece)
        primitive, shift, uv_sets = self._shapes[copy.piece]
        material = self._add("materials", self._material(copy, uv_sets))
        node: dict[str, Any] = {
            "mesh": self._add("meshes", {"primitives": [primitive | {"material": material}]})
        }
        if not np.array_equal(matrix := copy.matrix @ shift, np.eye(4)):
            node["matrix"] = matrix.T.reshape(-1).tolist()
        self.tree.setdefault("nodes", []).append(node)

    def finish(self) -> bytes:
        tree: dict[str, Any] = self.tree | {
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self.tree["nodes"])))}],
            "buffers": [{"byteLength": len(self._binary)}],
        }
        owners = [tree, *tree["materials"]]
        if used := sorted({name for each in owners for name in each.get("extensions", ())}):
            tree["extensionsUsed"] = used
        text = json.dumps(tree, allow_nan=False, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        if (length := 28 + len(text) + len(self._binary)) > _LARGEST:
            raise ValueError(f"save_mesh: a GLB file holds 4 GiB, got {length:,} bytes; split it")
        head = struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON")
        return b"".join(
            [head, text, struct.pack("<I4s", len(self._binary), b"BIN\0"), self._binary]
        )

    def _add(self, kind: str, entry: dict[str, Any]) -> int:
        """Return its index. Equal entries are listed once."""
        if (key := (kind, repr(entry))) not in self._known:
            self._known[key] = len(self.tree.setdefault(kind, []))
            self.tree[kind].append(entry)
        return self._known[key]

    def _add_bytes(self, data: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data), **more}
        self._binary += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)

    def _add_array(self, values: np.ndarray, dtype: str = "float32", **more: Any) -> int:
        accessor = {
            "bufferView": self._add_bytes(values.astype(dtype).tobytes(), target=_TARGETS[dtype]),
            "componentType": _COMPONENTS[dtype],
            "count": len(values),
            "type": "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
        }
        return self._add("accessors", accessor | more)

    def _add_shape(self, piece: Piece) -> tuple[dict[str, Any], np.ndarray, list[np.ndarray]]:
        """Return its primitive, the move that its node must make, and its sets of coordinates."""
        mesh, shift = piece.mesh, np.eye(4)
        if parts.needs_doubles([mesh]):
            shift[:3, 3] = mesh.vertices[mesh.triangles[0, 0]]
        points = (mesh.vertices - shift[:3, 3]).astype(np.float32)
        ends = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        attributes = {"POSITION": self._add_array(points, **ends)}
        if (normals := _normals(mesh._replace(vertices=points))) is not None:
            attributes["NORMAL"] = self._add_array(normals)
        if normals is not None and (tangents := piece.material["tangents"]) is not None:
            signs = np.where(tangents[:, 3:] < 0, -1, 1)
            attributes["TANGENT"] = self._add_array(
                np.hstack([_directions(tangents[:, :3]), signs])
            )
        if mesh.colors is not None:
            attributes["COLOR_0"] = self._add_array(np.clip(mesh.colors, 0, 1))
        uv_sets: list[np.ndarray] = []
        for uv in *(each.uv for each in piece.maps.values()), mesh.uv:
            if uv is not None and _place_of(uv, uv_sets) is None:
                attributes[f"TEXCOORD_{len(uv_sets)}"] = self._add_array(uv)
                uv_sets.append(uv)
        indices = self._add_array(mesh.triangles.reshape(-1), "uint32")
        return {"attributes": attributes, "indices": indices}, shift, uv_sets

    def _texture(self, own: Map, uv_sets: list[np.ndarray]) -> dict[str, Any]:
        if id(own.image) not in self._images:
            image = {"bufferView": self._add_bytes(as_png(own.image)), "mimeType": "image/png"}
            self._images[id(own.image)] = self._add("images", image)
        self._job.losses += ['the wrap "zero"'] * ("zero" in own.wraps)
        values = *_FILTERS.get(own.filter, _WITH_MIP_MAPS), *(_WRAPS[x] for x in own.wraps)
        sampler = dict(zip(("magFilter", "minFilter", "wrapS", "wrapT"), values, strict=True))
        texture = {"source": self._images[id(own.image)], "sampler": self._add("samplers", sampler)}
        return {"index": self._add("textures", texture), "texCoord": _place_of(own.uv, uv_sets)}

    def _material(self, copy: Copy, uv_sets: list[np.ndarray]) -> dict[str, Any]:
        fields = copy.piece.material
        infos = {name: self._texture(own, uv_sets) for name, own in copy.piece.maps.items()}

        def share(value: Any) -> Any:
            return np.clip(value, 0, 1).tolist()

        def textures(**names: str) -> dict[str, Any]:
            more = {
                "normal_texture": {"scale": float(fields["normal_scale"])},
                "occlusion_texture": {"strength": share(fields["occlusion_strength"])},
            }
            return {key: infos[x] | more.get(x, {}) for key, x in names.items() if x in infos}

        strength = max(float(fields["emission"].max()), 1)
        material = {
            "pbrMetallicRoughness": {
                "baseColorFactor": share(fields["base_color"] * np.append(copy.tint, 1)),
                "metallicFactor": share(fields["metallic"]),
                "roughnessFactor": share(fields["roughness"]),
                **textures(
                    baseColorTexture="texture",
                    metallicRoughnessTexture="metallic_roughness_texture",
                ),
            },
            **textures(normalTexture="normal_texture", occlusionTexture="occlusion_texture"),
            **textures(emissiveTexture="emission_texture"),
            "emissiveFactor": share(fields["emission"] / strength),
            "alphaMode": fields["alpha"].upper(),
            "doubleSided": fields["cull"] != "back",
        }
        self._job.losses += ['cull="front"'] * (fields["cull"] == "front")
        if fields["alpha"] == "mask":
            material["alphaCutoff"] = max(float(fields["alpha_cutoff"]), 0)
        if fields["unlit"]:
            self._job.losses += ["the emission of an unlit material"] * bool(
                fields["emission"].any()
            )
            material["extensions"] = {"KHR_materials_unlit": {}}
        elif strength > 1:
            material["extensions"] = {
                "KHR_materials_emissive_strength": {"emissiveStrength": strength}
            }
        return material


def _place_of(uv: np.ndarray, uv_sets: list[np.ndarray]) -> int | None:
    return next((i for i, x in enumerate(uv_sets) if x is uv or np.array_equal(x, uv)), None)


def _directions(vectors: np.ndarray) -> np.ndarray:
    """glTF takes only unit vectors, also where nothing reads them."""
    units = parts.unit(vectors)
    return np.where(units.any(axis=-1, keepdims=True), units, [1, 0, 0])


def _normals(mesh: Mesh) -> np.ndarray | None:
    """Without any a viewer draws flat faces, as we do for zeros."""
    given = np.zeros_like(mesh.vertices) if mesh.normals is None else mesh.normals
    if mesh.normals is not None and not given.any():
        return None
    is_given = given.any(axis=-1, keepdims=True)
    return (
        given if is_given.all() else _directions(np.where(is_given, given, geometry.normals(mesh)))
    )


def _sheared(copy: Copy) -> Piece:
    piece, linear = copy.piece, copy.matrix[:3, :3]
    mesh = flat.placed(copy)._replace(uv=piece.mesh.uv)
    if mesh.normals is None:
        mesh = mesh._replace(normals=piece.mesh.normals)
    if (tangents := piece.material["tangents"]) is not None:
        signs = tangents[:, 3:] * np.sign(np.linalg.det(linear))
        tangents = np.hstack([tangents[:, :3] @ linear.T, signs])
    return Piece(mesh, piece.material | {"tangents": tangents}, piece.maps)
