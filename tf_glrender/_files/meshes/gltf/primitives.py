"""The triangles of a glTF mesh, in its own space and with its morph targets applied."""

import functools
import itertools

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.meshes import parts, polygons
from tf_glrender._files.meshes.gltf import materials
from tf_glrender._files.meshes.gltf.accessors import Accessor
from tf_glrender._files.meshes.gltf.compression import DRACO, DracoMesh
from tf_glrender._files.meshes.gltf.document import Document, Entry, extension
from tf_glrender._files.meshes.gltf.nodes import Hierarchy, Placement, placements
from tf_glrender._mesh.records import Mesh

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def placed_primitives(
    document: Document, hierarchy: Hierarchy, is_whole: bool
) -> list[tuple["Primitive", Placement]]:
    """`is_whole` is for their materials."""
    return [
        (primitive, placement)
        for placement in placements(document, hierarchy)
        for primitive in _primitives_of(document, placement, is_whole)
    ]


def _primitives_of(document: Document, placement: Placement, is_whole: bool) -> list["Primitive"]:
    """Return those that have triangles, and count them against the file's bounds."""
    mesh = document.entry("meshes", placement.mesh)
    weights = mesh.get("weights", ()) if placement.weights is None else placement.weights
    in_use = {index: float(weight) for index, weight in enumerate(weights) if weight}
    document.links.budget.spend(Bound.PRIMITIVES, len(mesh["primitives"]) * (1 + len(in_use)))
    found = []
    for entry in mesh["primitives"]:
        if entry.get("mode", _TRIANGLES) not in (_TRIANGLES, _STRIP, _FAN):
            document.links.warn("points and lines are left out")
        elif "POSITION" in entry["attributes"]:
            found.append(Primitive(document, entry, placement, in_use, is_whole))
    return [primitive for primitive in found if primitive.count_triangles()]


class Primitive:
    """A part of a mesh, with one material. Making it reads only headers, unless Draco holds it."""

    def __init__(
        self,
        document: Document,
        entry: Entry,
        placement: Placement,
        weights: dict[int, float],
        is_whole: bool,
    ) -> None:
        self._document, self._entry, self._placement = document, entry, placement
        self._attributes, self._mode = entry["attributes"], entry.get("mode", _TRIANGLES)
        targets = entry.get("targets", ())
        self._targets = [(targets[i], weight) for i, weight in weights.items() if i < len(targets)]
        self._draco = self._unpack()
        self._vertex_count = self._accessor("POSITION", 3).check_count()
        self._index_count = self._count_indices()
        budget, copies = document.links.budget, placement.copies
        budget.spend(Bound.TRIANGLES, self.count_triangles() * copies)
        used = min(self._vertex_count, self._index_count)
        budget.spend(Bound.VERTICES, used * (copies + len(self._targets) + self._joint_sets))

        self.material_index = entry.get("material")
        self.material = materials.read(document, self.material_index, is_whole)

    def texture(self, name: str) -> materials.TextureUse | None:
        """Return one of its material's, if it has the coordinates for it."""
        use = self.material.textures.get(name)
        if use and f"TEXCOORD_{use.uv_set}" not in self._attributes:
            self._document.links.warn(
                f"faces with the texture of {self.material.label} have no TEXCOORD_{use.uv_set}, "
                "so it is left out; export their texture coordinates too"
            )
            return None
        return use

    @property
    def uv_set(self) -> int:
        """The one that `read` gives."""
        return use.uv_set if (use := self.texture("texture")) else 0

    def count_triangles(self) -> int:
        if self._draco or self._mode == _TRIANGLES:
            return self._index_count // 3 * bool(self._placement.copies)
        return max(self._index_count - 2, 0) * bool(self._placement.copies)

    def read(self, with_alpha: bool = False) -> Mesh:
        """Return the vertices that it uses, with linear colours. Missing normals are zeros."""
        vertices, normals = self._morphed("POSITION", 3), self._morphed("NORMAL", 3)
        colors = self._with_fourth("COLOR_0") if with_alpha else self._morphed("COLOR_0", 3, 4)
        warn = self._document.links.warn
        return Mesh(
            vertices,
            self._topology[1],
            None if colors is None else parts.finite_colors(colors, warn),
            np.zeros_like(vertices) if normals is None else parts.unit(normals),
            self.uv(self.uv_set),
        )

    def uv(self, number: int) -> np.ndarray | None:
        return self._morphed(f"TEXCOORD_{number}", 2)

    def tangents(self) -> np.ndarray | None:
        """Without normals they do not count."""
        return self._with_fourth("TANGENT") if "NORMAL" in self._attributes else None

    def joint_matrices(self) -> np.ndarray | None:
        """Return [V,4,4] from each vertex to the scene, if a skin holds it."""
        if self._placement.skin is None or not self._joint_sets:
            return None
        matrices, rows = self._placement.hierarchy.joints(self._placement.skin), self._topology[0]
        sets = range(self._joint_sets)
        joints = np.hstack([self._checked(f"JOINTS_{n}", 4).integers(rows) for n in sets])
        weights = np.hstack([self._checked(f"WEIGHTS_{n}", 4).floats(rows) for n in sets])
        weights[~weights.any(axis=-1), 0] = 1
        weights = weights / weights.sum(axis=-1, keepdims=True, dtype=np.float64)
        joints[weights == 0] = 0
        if not 0 <= joints.min() <= joints.max() < len(matrices):
            raise ValueError(f"a vertex names a joint beyond the {len(matrices)} of its skin")
        blend = np.zeros((len(rows), 4, 4))
        for joint, weight in zip(joints.T, weights.T, strict=True):
            blend += matrices[joint] * weight[:, None, None]
        return blend

    @functools.cached_property
    def _joint_sets(self) -> int:
        if self._placement.skin is None:
            return 0
        return next(n for n in itertools.count() if f"JOINTS_{n}" not in self._attributes)

    @functools.cached_property
    def _topology(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the accessors that are used, in order, and [T,3] indices into those."""
        if self._draco:
            indices = self._draco.indices.astype(np.int64)
        elif "indices" in self._entry:
            indices = Accessor(self._document, self._entry["indices"], 1).integers()[:, 0]
        else:
            indices = np.arange(self._vertex_count)
        if indices.min() < 0 or indices.max() >= self._vertex_count:
            raise ValueError(
                f"a face names a vertex beyond the {self._vertex_count} that there are"
            )
        if self._mode != _TRIANGLES and not self._draco:
            cut = polygons.strips if self._mode == _STRIP else polygons.fans
            indices = indices[cut(np.array([len(indices)]))].reshape(-1)
        elif len(indices) % 3:
            raise ValueError(f"a list of triangles has {len(indices):,} corners, as if cut off")
        if self._vertex_count > len(indices):  # Many primitives may each use a few rows of one.
            rows, indices = np.unique(indices, return_inverse=True)
        else:
            is_used = np.bincount(indices) > 0
            rows, indices = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[indices]
        return rows, indices.reshape(-1, 3).astype(np.int32)

    def _unpack(self) -> DracoMesh | None:
        """A file may hold plain data as well, for readers without Draco."""
        packed = extension(self._entry, DRACO)
        position = self._document.entry("accessors", self._attributes["POSITION"])
        if not packed or "bufferView" in position:
            return None
        return self._document.draco(packed["bufferView"])

    def _count_indices(self) -> int:
        if self._draco:
            return len(self._draco.indices)
        if "indices" in self._entry:
            return Accessor(self._document, self._entry["indices"], 1).check_count()
        return self._vertex_count

    def _accessor(self, name: str, *columns: int) -> Accessor:
        ids, unpacked = extension(self._entry, DRACO).get("attributes", {}), None
        if self._draco and name in ids:
            unpacked = self._draco.attributes[ids[name]]
        return Accessor(self._document, self._attributes[name], *columns, unpacked=unpacked)

    def _checked(self, name: str, *columns: int) -> Accessor:
        return self._as_long_as_positions(name, self._accessor(name, *columns))

    def _as_long_as_positions(self, name: str, accessor: Accessor) -> Accessor:
        if accessor.count < self._vertex_count:
            raise ValueError(
                f"{name} has {accessor.count:,} rows for {self._vertex_count:,} vertices"
            )
        return accessor

    def _with_fourth(self, name: str) -> np.ndarray | None:
        """Morph targets move only the first three columns."""
        if (first := self._morphed(name, 3, 4)) is None:
            return None
        stored = self._checked(name, 3, 4).floats(self._topology[0], are_shares=name == "COLOR_0")
        return np.hstack([first, stored[:, 3:]])

    def _morphed(self, name: str, *columns: int) -> np.ndarray | None:
        if name not in self._attributes:
            return None
        rows, are_shares = self._topology[0], name == "COLOR_0"
        values = self._checked(name, *columns).floats(rows, are_shares=are_shares)[:, : columns[0]]
        for target, weight in self._targets:
            if name in target:
                offsets = Accessor(self._document, target[name], *columns)
                self._as_long_as_positions(f"a morph target's {name}", offsets)
                values += weight * offsets.floats(rows, are_shares=are_shares)[:, : columns[0]]
        return values
