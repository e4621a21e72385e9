"""Where a glTF file's scene puts its meshes, and in which pose."""

import dataclasses
import functools

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.meshes import parts
from tf_glrender._files.meshes.gltf.accessors import Accessor
from tf_glrender._files.meshes.gltf.document import Document, Entry, extension, floats

_PARTS = {
    "translation": (0.0, 0.0, 0.0),
    "rotation": (0.0, 0.0, 0.0, 1.0),
    "scale": (1.0, 1.0, 1.0),
}
_IDENTITY = tuple(np.eye(4).flat)


@dataclasses.dataclass
class Placement:
    """One mesh in one pose, with all the nodes that show it so."""

    hierarchy: "Hierarchy"
    mesh: int
    weights: tuple[float, ...] | None  # Of its morph targets, in place of the mesh's own.
    skin: int | None
    nodes: list[int] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def copies(self) -> int:
        return sum(map(self.hierarchy.count_instances, self.nodes))

    @functools.cached_property
    def matrices(self) -> np.ndarray:
        """[I,4,4] from the mesh to the scene, for each copy."""
        return np.concatenate([self.hierarchy.instances(node) for node in self.nodes])


class Hierarchy:
    """A file's nodes.

    Attributes:
        world: [N,4,4] from each node to the scene.
    """

    def __init__(self, document: Document) -> None:
        if not document.tree.get("nodes"):  # A library of meshes, which stand as they are.
            meshes = range(len(document.tree.get("meshes", ())))
            document.tree |= {"nodes": [{"mesh": mesh} for mesh in meshes], "scenes": []}
        self._document = document
        self._nodes: list[Entry] = document.tree.get("nodes", [])
        document.links.budget.spend(Bound.NODES, len(self._nodes))
        self._parents = self._find_parents()
        self._roots = [n for n in range(len(self._nodes)) if n not in self._parents]
        self._skins: dict[int, np.ndarray] = {}
        order = self._descend(self._roots, with_hidden=True)
        if len(order) < len(self._nodes):
            raise ValueError("a node contains itself")
        self.world = self._local_matrices()
        for node in order[len(self._roots) :]:
            self.world[node] = self.world[self._parents[node]] @ self.world[node]

    def shown(self) -> list[int]:
        """Return the visible nodes of the default scene, or of all if the file has no scene."""
        tree, roots = self._document.tree, self._roots
        if tree.get("scenes"):
            roots = self._document.entry("scenes", tree.get("scene", 0)).get("nodes", [])
        return sorted(self._descend(roots, with_hidden=False))

    def count_instances(self, node: int) -> int:
        counts = {accessor.check_count() for accessor in self._instancing(node).values()}
        if len(counts) > 1:
            raise ValueError(f"the instances of node {node} differ in count")
        return counts.pop() if counts else 1

    def instances(self, node: int) -> np.ndarray:
        """Return [I,4,4] from the node's mesh to the scene."""
        if not (accessors := self._instancing(node)):
            return self.world[node, None]
        given = {
            name: each.floats(are_shares=name == "rotation") for name, each in accessors.items()
        }
        return self.world[node] @ _compose(
            **({k: np.array([v]) for k, v in _PARTS.items()} | given)
        )

    def joints(self, skin: int) -> np.ndarray:
        """Return [J,4,4] from a skinned mesh to the scene, by each joint."""
        entry = self._document.entry("skins", skin)
        if skin not in self._skins:
            for joint in entry["joints"]:
                self._document.entry("nodes", joint)
            matrices = self.world[entry["joints"]]
            if "inverseBindMatrices" in entry:
                inverses = Accessor(self._document, entry["inverseBindMatrices"], 16)
                if inverses.count < len(matrices):
                    raise ValueError(f"skin {skin} has fewer matrices than joints")
                columns = inverses.floats(np.arange(len(matrices))).reshape(-1, 4, 4)
                matrices = matrices @ columns.transpose(0, 2, 1)
            self._skins[skin] = matrices
        return self._skins[skin]

    def _find_parents(self) -> dict[int, int]:
        parents: dict[int, int] = {}
        for parent, node in enumerate(self._nodes):
            for child in node.get("children", ()):
                self._document.entry("nodes", child)
                if parents.setdefault(child, parent) != parent:
                    raise ValueError(f"node {child} has two parents")
        return parents

    def _descend(self, roots: list[int], with_hidden: bool) -> list[int]:
        """Return these nodes and all below them, each once, level by level."""
        queue = list(roots)
        found: dict[int, None] = {}
        for index in queue:
            node = self._document.entry("nodes", index)
            is_visible = extension(node, "KHR_node_visibility").get("visible", True)
            if index not in found and (with_hidden or is_visible):
                found[index] = None
                queue += node.get("children", ())
        return list(found)

    def _local_matrices(self) -> np.ndarray:
        def column(name: str, default: tuple[float, ...]) -> np.ndarray:
            rows = np.tile(default, (len(self._nodes), 1))
            for index, node in enumerate(self._nodes):
                if name in node:
                    rows[index] = floats(node, name, default)
            return rows

        # A node has its matrix or its parts, and the other is the identity.
        written = column("matrix", _IDENTITY).reshape(-1, 4, 4).transpose(0, 2, 1)
        composed = _compose(**{name: column(name, default) for name, default in _PARTS.items()})
        return np.where((written == np.eye(4)).all(axis=(1, 2), keepdims=True), composed, written)

    def _instancing(self, node: int) -> dict[str, Accessor]:
        attributes = extension(self._nodes[node], "EXT_mesh_gpu_instancing").get("attributes", {})
        return {
            name: Accessor(self._document, attributes[name.upper()], len(default))
            for name, default in _PARTS.items()
            if name.upper() in attributes
        }


def placements(document: Document, hierarchy: Hierarchy) -> list[Placement]:
    found: dict[tuple, Placement] = {}
    for index in hierarchy.shown():
        if "mesh" in (node := document.entry("nodes", index)):
            weights = tuple(node["weights"]) if "weights" in node else None
            pose = node["mesh"], weights, node.get("skin")
            found.setdefault(pose, Placement(hierarchy, *pose)).nodes.append(index)
    return list(found.values())


def _compose(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return [N,4,4] that scale, then turn by quaternions xyzw, then move. One row serves all."""
    x, y, z, w = parts.unit(rotation.astype(np.float64)).T
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    (count,) = np.broadcast_shapes(len(translation), len(rotation), len(scale))
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = np.moveaxis(np.array(turn), -1, 0) * scale[:, None]
    matrices[:, :3, 3] = translation
    return matrices
