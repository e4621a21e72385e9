"""Takes the records of `render_mesh` apart into a layer's named fields, and puts them together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._core.conversion import is_list
from tf_glrender._core.records import Record, fields_of, restored
from tf_glrender._mesh import naming
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.fields import AXES
from tf_glrender._mesh.lights import LIGHTS
from tf_glrender._mesh.records import MAPS, Instances, Material, Mesh, PbrMaterial, Scene
from tf_glrender._textures.records import Texture

_KINDS: dict[str, Any] = LIGHTS | {
    kind.__name__: kind for kind in (Mesh, Camera, Material, PbrMaterial, Scene, Instances, Texture)
}


class Entry(NamedTuple):
    """A record without its tensors. A config holds these, each before its owner."""

    argument: str  # Of its owner, or of render_mesh.
    prefix: str  # What the names of its fields start with.
    kind: str
    style: tuple[tuple[str, Any], ...]
    owner: str | None = None  # The prefix of the record that holds it.

    def field_names(self) -> dict[str, str]:
        """Return the layer's name for each tensor field. A Texture's image stands in its place."""
        kind = _KINDS[self.kind]
        names = kind._defaults if issubclass(kind, Record) else kind._fields
        image = {"image": self.prefix.removesuffix(".")} if kind is Texture else {}
        return {name: self.prefix + name for name in names if name in AXES} | image


def take_apart(
    mesh: Any, camera: Any, lights: Any, materials: Any
) -> tuple[tuple[Entry, ...], dict[str, Any]]:
    """Return the entries, and every field by name."""
    mesh = Mesh(None, None) if mesh is None else mesh
    scene = naming.name_scene("MeshRenderer", mesh, materials)
    if restored(mesh, Scene):
        records = list(_of_scene(scene, "mesh", "", None))
    else:
        prefixes = [f"mesh_{i}." for i in range(len(scene.items))] if is_list(mesh) else [""]
        items = zip(scene.items.values(), prefixes, strict=True)
        records = [x for item, prefix in items for x in _of_item(item, "mesh", prefix, None)]
    camera = Camera(None, None) if camera is None else camera
    records.append(("camera", "", naming.as_kind("MeshRenderer: camera", camera, Camera), None))
    given = [] if lights is None else lights
    lamps = naming.name_items("MeshRenderer", "lights", given, *LIGHTS.values())
    records += [("lights", f"light_{i}.", x, None) for i, x in enumerate(lamps.values())]
    if not restored(mesh, Scene):
        records += _of_materials(scene, "", None)

    entries = []
    fields: dict[str, Any] = {}
    for argument, prefix, record, owner in records:
        values = fields_of(record)
        options = record._options if isinstance(record, Record) else values.keys() - AXES.keys()
        style = tuple(item for item in values.items() if item[0] in options)
        entries.append(Entry(argument, prefix, type(record).__name__, style, owner))
        for name, full in entries[-1].field_names().items():
            fields.setdefault(full, values[name])
    return tuple(entries), fields


def put_together(entries: Sequence[Entry], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of render_mesh that are records."""
    held: dict[str | None, dict[str, Any]] = defaultdict(dict)
    for entry in entries:
        tensors = {name: fields.get(full) for name, full in entry.field_names().items()}
        inner = held.pop(entry.prefix, {}) if entry.kind in ("Mesh", "Scene", "PbrMaterial") else {}
        inner = {"meshes": []} | inner if entry.kind == "Scene" else inner
        record = _KINDS[entry.kind](**tensors | dict(entry.style) | inner)
        if entry.prefix[-2:-1].isdigit():
            held[entry.owner].setdefault(entry.argument, []).append(record)
        else:
            held[entry.owner][entry.argument] = record
    return held[None]


_Found = tuple[str, str, Any, str | None]  # An entry's argument, prefix, record and owner.


def _of_item(item: Any, argument: str, prefix: str, owner: str | None) -> Iterator[_Found]:
    if isinstance(item, naming.NamedScene):
        yield from _of_scene(item, argument, prefix, owner)
        return
    if texture := restored(item.texture, Texture):
        yield "texture", f"{prefix}texture.", texture, prefix
    yield argument, prefix, item, owner


def _of_scene(
    scene: naming.NamedScene, argument: str, prefix: str, owner: str | None
) -> Iterator[_Found]:
    for place, item in enumerate(scene.items.values()):
        yield from _of_item(item, "meshes", f"{prefix}mesh_{place}.", prefix)
    yield from _of_materials(scene, prefix, prefix)
    for instances in scene.instances.values():
        yield "instances", f"{prefix}instances.", instances, prefix
    yield argument, prefix, Scene([]), owner


def _of_materials(scene: naming.NamedScene, prefix: str, owner: str | None) -> Iterator[_Found]:
    for place, material in enumerate(scene.materials.values()):
        own = f"{prefix}material_{place}."
        for name in MAPS:
            if texture := restored(getattr(material, name, None), Texture):
                yield name, f"{own}{name}.", texture, own
        yield "materials", own, material, owner
