"""Reads files."""

import os

from tf_glrender._files.meshes import formats, parts
from tf_glrender._files.svg import drawing
from tf_glrender._files.svg.drawing import Drawing
from tf_glrender._mesh.records import Mesh

__all__ = ["Drawing", "load_mesh", "load_meshes", "load_svg"]


def load_mesh(path: str | os.PathLike[str], *, root: str | os.PathLike[str] | None = None) -> Mesh:
    """Read an OBJ, PLY, STL, GLB or glTF file as one mesh of NumPy arrays.

    Vertices keep the file's units, in the pose that a viewer shows, and polygons become triangles.
    A vertex is repeated where the file gives it several normals, texture coordinates or colours.
    `vertices` are float32, or float64 where float32 would lose their shape, as in map coordinates.
    `colors` are RGB in which 1 is full, encoded as textures are (sRGB). `texture` is uint8 RGB, or
    float32 from an image of floats. A field that the file lacks is None, but a glTF primitive with
    no normals gets zeros, which are drawn flat. Where the parts of a file do not share one texture,
    their materials become vertex colours; `load_meshes` keeps them.

    Args:
        path: the file.
        root: a further folder from which it may take textures, materials and buffers. Nothing else
            outside its own folder is opened, and no URL. What is left out gets a warning.

    Raises:
        OSError: the file cannot be opened.
        ValueError: it is of another type, is damaged or cut off, holds no triangles, or passes a
            bound on what one file may ask for.
    """
    return parts.merge(formats.read_meshes("load_mesh", path, root))


def load_meshes(
    path: str | os.PathLike[str], *, root: str | os.PathLike[str] | None = None
) -> list[Mesh]:
    """Read a file as `load_mesh` does, but as one mesh for each material, with its own texture.

    `render_mesh` takes the list as it is.
    """
    return formats.read_meshes("load_meshes", path, root)


def load_svg(path: str | os.PathLike[str]) -> Drawing:
    """Read the fills and strokes of an SVG or SVGZ file, with their transforms and dashes.

        glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4)

    gives premultiplied RGBA. What cannot be drawn, such as gradients, clips, masks, filters,
    markers, text and images, gets one warning that names it. No other file and no URL is opened.

    Raises:
        OSError: the file cannot be opened.
        ValueError: it is not SVG, or its nesting, entities or copies pass their bounds.
    """
    return drawing.read_svg(path)
