"""Finds the records among the arguments of `render_mesh`, and what messages call each."""

from typing import Any, NamedTuple

from tf_glrender._core.conversion import is_list
from tf_glrender._core.library import native
from tf_glrender._core.records import fields_of, restored
from tf_glrender._mesh.records import AnyMaterial, Instances, Material, Mesh, PbrMaterial, Scene

_REMEDIES = {
    "Mesh": "a Mesh, got {}; use glr.Mesh(vertices, triangles)",
    "Camera": "a Camera, got {}; use glr.Camera(view, projection)",
    "Material": "a Material, got {}; use glr.Material(diffuse, specular) or glr.PbrMaterial",
    "Instances": "Instances, got {}; use glr.Instances(index, transforms)",
}


def as_kind(label: str, value: Any, *kinds: Any) -> Any:
    if (record := restored(value, *kinds)) is not None:
        return record
    remedy = _REMEDIES.get(kinds[0].__name__, "a light, got {}; use those of glr.lights")
    raise TypeError(f"{label} must be {remedy.format(type(value).__name__)}")


def name_items(function: str, name: str, value: Any, *kinds: Any) -> dict[str, Any]:
    """Return one item, or those of a list, by what messages call them."""
    items = {f"{name}[{i}]": x for i, x in enumerate(value)} if is_list(value) else {name: value}
    return {label: as_kind(f"{function}: {label}", x, *kinds) for label, x in items.items()}


class NamedScene(NamedTuple):
    """A scene whose records have been checked for their kinds, and have their names as keys."""

    items: dict[str, "Mesh | NamedScene"]
    materials: dict[str, AnyMaterial]  # None, one for all items, or one for each.
    instances: dict[str, Instances]  # One or none.

    def fields(self) -> list[tuple[str, Any]]:
        """Return those of its meshes and its instances, at any depth."""
        found = [field for each in self.instances.values() for field in fields_of(each).items()]
        for item in self.items.values():
            found += item.fields() if isinstance(item, NamedScene) else item._asdict().items()
        return found


def name_scene(function: str, mesh: Any, materials: Any) -> NamedScene:
    """Return the arguments `mesh` and `materials` as one scene."""
    if is_list(mesh) and not any(hasattr(each, "_fields") for each in mesh):
        as_kind(f"{function}: mesh", mesh, Mesh)
    if (scene := restored(mesh, Scene)) is None:
        return _name(function, ("mesh", mesh), ("materials", materials), {}, 1)
    if materials is not None and scene.materials is not None:
        raise ValueError(f"{function}: the Scene has materials of its own; leave out materials=")
    return _name_nested(function, "mesh", scene, 1, materials)


def _name_nested(
    function: str, label: str, scene: Scene, depth: int, materials: Any = None
) -> NamedScene:
    if depth > native.DEEPEST_SCENE:
        raise ValueError(
            f"{function}: scenes may be nested {native.DEEPEST_SCENE} deep, got more; multiply the "
            "transforms of some levels"
        )
    instances, name = {}, f"{label}.instances"
    if scene.instances is not None:
        instances[name] = as_kind(f"{function}: {name}", scene.instances, Instances)
    own = f"{label}.materials", scene.materials
    given = own if materials is None else ("materials", materials)
    return _name(function, (f"{label}.meshes", scene.meshes), given, instances, depth)


def _name(
    function: str,
    meshes: tuple[str, Any],
    materials: tuple[str, Any],
    instances: dict[str, Instances],
    depth: int,
) -> NamedScene:
    items = {
        label: _name_nested(function, label, item, depth + 1) if isinstance(item, Scene) else item
        for label, item in name_items(function, *meshes, Mesh, Scene).items()
    }
    named = {} if materials[1] is None else name_items(function, *materials, Material, PbrMaterial)
    if materials[1] is not None and len(named) not in (1, len(items)):
        raise ValueError(
            f"{function}: {meshes[0]} has {len(items)} items, but {materials[0]} has "
            f"{len(named)}; give one Material for all, or one for each"
        )
    return NamedScene(items, named, instances)
