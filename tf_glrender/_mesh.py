"""The mesh type."""

from typing import Any, NamedTuple


class Mesh(NamedTuple):
    """A triangle mesh. Any field may omit its batch axis, and is then shared by all images.

    Attributes:
        vertices: [B,V,3] in scene units.
        triangles: [B,T,3] vertex indices. A triangle with a negative index is padding.
        colors: [B,V,C], for any C. uint8 counts from 0 to 1.
        normals: [B,V,3].
        uv: [B,V,2] texture coordinates; (0, 0) is the texture's top-left corner.
        texture: [B,H,W,C]. uint8 counts from 0 to 1.
    """

    vertices: Any
    triangles: Any
    colors: Any = None
    normals: Any = None
    uv: Any = None
    texture: Any = None
