"""Takes what `save_mesh` is given apart, into arrays with no batch, and one kind of material."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.conversion import as_color, as_double, has_dtype
from tf_glrender._core.indices import as_indices
from tf_glrender._core.records import fields_of, restored
from tf_glrender._files.meshes import images, parts
from tf_glrender._mesh.fields import AXES
from tf_glrender._mesh.naming import NamedScene, name_scene
from tf_glrender._mesh.records import MAPS, Instances, Material, Mesh, PbrMaterial, Scene
from tf_glrender._textures import srgb
from tf_glrender._textures.records import Texture, wraps_of

_COLOR_MAPS = ("texture", "emission_texture")


class Map(NamedTuple):
    """A texture as files hold it: RGB or RGBA, and sRGB if it is of colours."""

    image: np.ndarray
    uv: np.ndarray
    filter: str
    wraps: tuple[str, str]


@dataclasses.dataclass(eq=False)
class Piece:
    """Its colours are linear. `material` has a PbrMaterial's fields, with opacity in its colour."""

    mesh: Mesh
    material: dict[str, Any]
    maps: dict[str, Map]


class Copy(NamedTuple):
    """One place where a piece stands."""

    piece: Piece
    matrix: np.ndarray
    tint: np.ndarray


class Contents(NamedTuple):
    """All that is to be written."""

    copies: list[Copy]
    cameras: tuple[Any, ...]
    lights: tuple[Any, ...]


def gather(given: Any) -> Contents:
    named, scene = name_scene("save_mesh", given, None), restored(given, Scene)
    copies = _Gatherer().copies(named, Material(two_sided=True), scene is not None)
    return Contents(copies, *((scene.cameras, scene.lights) if scene else ((), ())))


def as_array(label: str, name: str, value: Any, axes: Any = None) -> np.ndarray:
    """Return one field without its batch axis: int64, or else floats."""
    label, axes = f"save_mesh: {label}", AXES[name] if axes is None else axes
    if name in ("triangles", "index"):
        array = np.asarray(as_indices(label, value)).view(np.int32).astype(np.int64)
    elif name == "texture" and has_dtype(value, "uint8"):
        array = np.asarray(value)
    else:
        array = np.asarray((as_color if axes[-1:] == ("C",) else as_double)(label, value))
    array = array.reshape(-1) if axes == ("C",) and not array.ndim else array
    if array.ndim == len(axes) + 1 and len(array) != 1:
        raise ValueError(f"{label} has a batch of {len(array)}; save one at a time")
    array = array[0] if array.ndim == len(axes) + 1 else array
    fits = array.ndim == len(axes) and all(
        extent in (1, 3, 4) if axis == "C" else isinstance(axis, str) or extent == axis
        for axis, extent in zip(axes, array.shape, strict=True)
    )
    if not fits:
        pattern = ", ".join(map(str, axes)) + (" with C = 1, 3 or 4" if "C" in axes else "")
        raise ValueError(f"{label} must have shape [{pattern}], got {list(array.shape)}")
    return np.repeat(array, 3, axis=-1) if axes[-1:] == ("C",) and array.shape[-1] == 1 else array


class _Gatherer:
    def __init__(self) -> None:
        self._images: dict[Any, tuple[Any, np.ndarray]] = {}

    def copies(self, scene: NamedScene, inherited: Any, is_linear: bool) -> list[Copy]:
        materials = list(scene.materials.items()) or [("materials", inherited)]
        items = []
        for place, (label, item) in enumerate(scene.items.items()):
            material = materials[place % len(materials)]
            if isinstance(item, NamedScene):
                items.append(self.copies(item, material[1], True))
            else:
                piece = self._piece(label, item, *material, is_linear)
                items.append([Copy(piece, np.eye(4), np.ones(3))] * bool(len(piece.mesh.triangles)))
        for label, instances in scene.instances.items():
            return list(_placed(label, instances, items))
        return [copy for item in items for copy in item]

    def _piece(self, label: str, given: Mesh, owner: str, material: Any, is_linear: bool) -> Piece:
        own = {
            name: as_array(f"{label}.{name}", name, value)
            for name, value in given._asdict().items()
            if name != "texture" and (value is not None or name not in Mesh._field_defaults)
        }
        fields = _as_pbr(owner, material)
        rows = {f"{label}.{name}": x for name, x in own.items() if name != "triangles"}
        maps = {}
        for name in "texture", *MAPS:
            full = f"{label if name == 'texture' else owner}.{name}"
            if (value := given.texture if name == "texture" else fields.pop(name)) is not None:
                texture = restored(value, Texture) or _as_texture(value, material)
                maps[name] = self._map(
                    full, texture, own.get("uv"), is_linear and name in _COLOR_MAPS
                )
                rows[f"{full}.uv"] = maps[name].uv
        rows |= {} if fields["tangents"] is None else {f"{owner}.tangents": fields["tangents"]}
        count = len(own["vertices"])
        for name, array in rows.items():
            if len(array) != count:
                raise ValueError(f"save_mesh: {name} has {len(array)} rows, for {count} vertices")
        if "colors" in own:
            colors = own["colors"] = np.nan_to_num(own["colors"])
            colors[:, :3] = colors[:, :3] if is_linear else srgb.decode(colors[:, :3])
        return Piece(_drawable(label, Mesh(**own)), fields, maps)

    def _map(self, label: str, texture: Texture, uv: Any, is_color: bool) -> Map:
        """`is_color`: unless it says otherwise it is linear, and a file's would be sRGB."""
        uv = uv if texture.uv is None else as_array(f"{label}.uv", "uv", texture.uv)
        if uv is None:
            raise ValueError(f"save_mesh: {label} needs texture coordinates, got None")
        if texture.transform is not None:
            transform = as_array(f"{label}.transform", "transform", texture.transform)
            uv = uv @ transform[:, :2].T + transform[:, 2]
        is_data = not label.endswith(tuple(f".{name}" for name in _COLOR_MAPS))
        curve: Any = srgb.encode if is_color and not texture.srgb else None
        curve = srgb.decode if is_data and texture.srgb else curve
        if (key := (id(texture.image), curve)) not in self._images:
            image = as_array(label, "texture", texture.image)
            if curve:
                image = images.as_floats(image)
                image[..., :3] = curve(image[..., :3])
            self._images[key] = texture.image, images.as_bytes(image)
        return Map(self._images[key][1], np.nan_to_num(uv), texture.filter, wraps_of(texture.wrap))


def _as_texture(image: Any, material: Any) -> Texture:
    """It is put together past its constructor, which would copy the image."""
    is_plain = isinstance(material, Material)
    style = {"filter": material.filter, "wrap": material.wrap} if is_plain else {}
    return Texture(Texture(None, **style)[0] | {"image": image})


def _as_pbr(label: str, material: Any) -> dict[str, Any]:
    if isinstance(material, Material):
        shininess = as_array(f"{label}.shininess", "shininess", material.shininess)
        has_gloss = as_array(f"{label}.specular", "specular", material.specular).any()
        roughness = (2 / (max(float(shininess), 0) + 2)) ** 0.25 if has_gloss else 1.0
        material = PbrMaterial(material.diffuse, 0.0, roughness, material.emission, two_sided=True)
    fields: dict[str, Any] = {
        name: value
        if value is None or name in MAPS or name not in AXES
        else np.nan_to_num(np.float64(as_array(f"{label}.{name}", name, value)))
        for name, value in fields_of(material).items()
    }
    color = np.append(fields["base_color"], 1)[:4] * [1, 1, 1, fields.pop("opacity")]
    return fields | {"base_color": color, "emission": np.maximum(fields["emission"][:3], 0)}


def _drawable(label: str, mesh: Mesh) -> Mesh:
    """Leave out padding, and the triangles of vertices that are not finite."""
    triangles = mesh.triangles[(mesh.triangles >= 0).all(axis=-1)]
    if triangles.max(initial=-1) >= len(mesh.vertices):
        raise ValueError(
            f"save_mesh: {label}.triangles must index the {len(mesh.vertices)} vertices, got "
            f"{triangles.max()}; count from 0, and pad with -1"
        )
    is_finite = np.asarray(parts.is_finite(mesh.vertices).all(axis=-1))
    triangles = triangles[is_finite[triangles].all(axis=-1)]
    stand_in = mesh.vertices[triangles[0, 0]] if len(triangles) else 0
    return mesh._replace(
        vertices=np.where(is_finite[:, None], mesh.vertices, stand_in),
        triangles=triangles,
        normals=None if mesh.normals is None else parts.unit(mesh.normals),
        uv=None if mesh.uv is None else np.nan_to_num(mesh.uv),
    )


def _placed(label: str, instances: Instances, items: list[list[Copy]]) -> Iterator[Copy]:
    index = as_array(f"{label}.index", "index", instances.index)
    matrices, tints = np.tile(np.eye(4), (len(index), 1, 1)), np.ones((len(index), 3))
    if instances.transforms is not None:
        matrices = as_array(f"{label}.transforms", "transforms", instances.transforms).copy()
        matrices[:, 3] = 0, 0, 0, 1
    if instances.colors is not None:
        tints = as_array(f"{label}.colors", "colors", instances.colors, ("I", "C"))[:, :3]
    if not len(index) == len(matrices) == len(tints) or index.max(initial=-1) >= len(items):
        raise ValueError(
            f"save_mesh: {label} needs a row for each instance, and an index below {len(items)}"
        )
    for item, matrix, tint in zip(index, matrices, tints, strict=True):
        if item >= 0 and np.isfinite(matrix).all() and np.linalg.det(matrix) != 0:
            yield from (Copy(x.piece, matrix @ x.matrix, tint * x.tint) for x in items[item])
