"""The types of meshes, materials and scenes."""

from typing import Any, NamedTuple

from tf_glrender._core.conversion import is_list
from tf_glrender._core.records import Record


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
        materials: a `Material` for all items, or a list with one for each. An item that is a
            `Scene` with materials keeps its own.
        instances: the `Instances` to draw. Without them, each item is drawn once, in place.
    """

    def __new__(cls, meshes: Any, materials: Any = None, instances: Any = None) -> "Scene":
        # tf.data would take a list for one tensor.
        return cls._holding(
            meshes=tuple(meshes) if is_list(meshes) else (meshes,),
            materials=tuple(materials) if is_list(materials) else materials,
            instances=instances,
        )
