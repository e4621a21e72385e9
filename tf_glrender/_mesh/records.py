"""The types of meshes, materials and scenes."""

from typing import Any, NamedTuple

from tf_glrender._core.checks import check_choice, check_flag
from tf_glrender._core.conversion import is_list
from tf_glrender._core.records import SETTINGS, Record

# The textures of a PbrMaterial, beside the mesh's own.
MAPS = tuple(f"{x}_texture" for x in ("metallic_roughness", "normal", "occlusion", "emission"))


class Mesh(NamedTuple):
    """A triangle mesh. Any field may omit its batch axis, and is then shared by all images.

    Attributes:
        vertices: [B,V,3] in scene units.
        triangles: [B,T,3] vertex indices. A triangle with a negative index is padding.
        colors: [B,V,C], for any C. uint8 counts from 0 to 1.
        normals: [B,V,3].
        uv: [B,V,2] texture coordinates; (0, 0) is the texture's top-left corner.
        texture: [B,H,W,C] or a `Texture`, which multiplies `colors`. uint8 counts from 0 to 1.
    """

    vertices: Any
    triangles: Any
    colors: Any = None
    normals: Any = None
    uv: Any = None
    texture: Any = None


class Material(NamedTuple):
    """How a mesh takes the light. A colour is a number, [C] or [B,C].

    Attributes:
        diffuse: the colour that multiplies the mesh's colours and texture.
        specular: the share of light that is reflected as highlights.
        shininess: a number or [B]: the Blinn-Phong exponent. Higher gives smaller highlights.
        emission: the colour that is added, whatever the lights.
        filter: how a texture that is a plain image is read: "trilinear" (with mip maps),
            "anisotropic", "linear" or "nearest".
        wrap: "repeat", "clamp", "mirror" or "zero".
        two_sided: whether a face is lit on the side that the camera sees, wherever its normal
            points.
    """

    diffuse: Any = 1.0
    specular: Any = 0.0
    shininess: Any = 32.0
    emission: Any = 0.0
    filter: str = "trilinear"
    wrap: str = "repeat"
    two_sided: bool = False


SETTINGS[Material] = ("filter", "wrap", "two_sided")


class PbrMaterial(Record):
    """glTF's metallic-roughness material. Every number and texture is differentiable.

    The base colour is `base_color` times the mesh's colours and texture. A fourth channel of those
    is alpha, and the images have three. A colour is a number, [C] or [B,C], and any other value a
    number or [B]. A texture is a `Texture`, or a linear image [B,H,W,C].

    Args:
        base_color: linear RGB or RGBA.
        metallic: from 0 to 1.
        roughness: from 0 to 1.
        emission: the colour that is added, whatever the lights.
        opacity: multiplies alpha.
        alpha: "opaque" ignores it. "mask" draws only where it reaches `alpha_cutoff`. "blend" lays
            the surface over what lies behind.
        alpha_cutoff: for "mask".
        metallic_roughness_texture: its blue multiplies `metallic`, and its green `roughness`.
        normal_texture: normals along the tangent, the bitangent and the mesh's normal, from 0 to 1.
        occlusion_texture: its red multiplies the light that comes from all around.
        emission_texture: multiplies `emission`.
        tangents: [B,V,4]: the direction of u, and the bitangent's sign. Without them, each
            triangle's own are used.
        normal_scale: multiplies the slopes of `normal_texture`.
        occlusion_strength: how much of `occlusion_texture` counts.
        two_sided: whether a face is lit on the side that the camera sees.
        cull: "none", "back" or "front": the faces that the camera does not see.
        unlit: whether to show the base colour and the emission, whatever the lights.
    """

    _options = ("alpha", "two_sided", "cull", "unlit")

    def __new__(
        cls,
        base_color: Any = 1.0,
        metallic: Any = 0.0,
        roughness: Any = 1.0,
        emission: Any = 0.0,
        opacity: Any = 1.0,
        *,
        alpha: str = "opaque",
        alpha_cutoff: Any = 0.5,
        metallic_roughness_texture: Any = None,
        normal_texture: Any = None,
        occlusion_texture: Any = None,
        emission_texture: Any = None,
        tangents: Any = None,
        normal_scale: Any = 1.0,
        occlusion_strength: Any = 1.0,
        two_sided: bool = False,
        cull: str = "none",
        unlit: bool = False,
    ) -> "PbrMaterial":
        check_choice("PbrMaterial: alpha", alpha, ("opaque", "mask", "blend"))
        check_choice("PbrMaterial: cull", cull, ("none", "back", "front"))
        check_flag("PbrMaterial: two_sided", two_sided)
        check_flag("PbrMaterial: unlit", unlit)
        return cls._holding(
            base_color=base_color,
            metallic=metallic,
            roughness=roughness,
            emission=emission,
            opacity=opacity,
            alpha=str(alpha),
            alpha_cutoff=alpha_cutoff,
            metallic_roughness_texture=metallic_roughness_texture,
            normal_texture=normal_texture,
            occlusion_texture=occlusion_texture,
            emission_texture=emission_texture,
            tangents=tangents,
            normal_scale=normal_scale,
            occlusion_strength=occlusion_strength,
            two_sided=bool(two_sided),
            cull=str(cull),
            unlit=bool(unlit),
        )


AnyMaterial = Material | PbrMaterial


class Instances(Record):
    """Places a scene's meshes, each any number of times. Differentiable in transforms and colours.

    Args:
        index: [B,I], the item of the scene's meshes that each instance shows. Negative is padding.
        transforms: [B,I,4,4], affine maps from the object to the scene, for column vectors. The
            last row is not read. A mirror keeps the outside, and a singular map draws nothing.
        colors: [B,I,C], which multiply the surface's colour.
    """

    def __new__(cls, index: Any, transforms: Any = None, colors: Any = None) -> "Instances":
        return cls._holding(index=index, transforms=transforms, colors=colors)

    @property
    def index(self) -> Any:  # A tuple has a method of this name.
        """[B,I], as it was given."""
        return self[0].get("index")


class Scene(Record):
    """Meshes that are drawn together. Each is prepared once, however often it is placed.

    Args:
        meshes: a list, each of whose items is a `Mesh`, or a `Scene` that counts as one object.
        materials: a `Material` or a `PbrMaterial` for all items, or a list with one for each. An
            item that is a `Scene` with materials keeps its own.
        instances: the `Instances` to draw. Without them, each item is drawn once, in place.
        cameras: a list of them, such as a file's. They are only carried along.
        lights: the same. They shine only if they are given to `render_mesh`.
    """

    def __new__(
        cls,
        meshes: Any,
        materials: Any = None,
        instances: Any = None,
        *,
        cameras: Any = (),
        lights: Any = (),
    ) -> "Scene":
        return cls._holding(
            meshes=_as_tuple(meshes),
            materials=tuple(materials) if is_list(materials) else materials,
            instances=instances,
            cameras=None if cameras is None else _as_tuple(cameras) or None,
            lights=None if lights is None else _as_tuple(lights) or None,
        )


def _as_tuple(items: Any) -> tuple[Any, ...]:
    """tf.data would take a list for one tensor."""
    return tuple(items) if is_list(items) else (items,)
