"""The mesh and material types."""

from typing import Any, NamedTuple


class Mesh(NamedTuple):
    """A triangle mesh. Any field may omit its batch axis, and is then shared by all images.

    Attributes:
        vertices: [B,V,3] in scene units.
        triangles: [B,T,3] vertex indices. A triangle with a negative index is padding.
        colors: [B,V,C], for any C. uint8 counts from 0 to 1.
        normals: [B,V,3].
        uv: [B,V,2] texture coordinates; (0, 0) is the texture's top-left corner.
        texture: [B,H,W,C], which multiplies `colors`. uint8 counts from 0 to 1.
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
        filter: how the texture is read: "trilinear" (with mip maps), "linear" or "nearest".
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
