"""Reads and writes files."""

import os
from collections.abc import Sequence

from tf_glrender._files.meshes import formats, parts, writers
from tf_glrender._files.svg import drawing
from tf_glrender._files.svg.drawing import Drawing
from tf_glrender._mesh.records import Mesh, Scene

__all__ = ["Drawing", "load_mesh", "load_meshes", "load_scene", "load_svg", "save_mesh"]


def load_mesh(path: str | os.PathLike[str], *, root: str | os.PathLike[str] | None = None) -> Mesh:
    """Read an OBJ, PLY, STL, GLB or glTF file as one mesh of NumPy arrays.

    Vertices keep the file's units, in the pose that a viewer shows, and polygons become triangles.
    A vertex is repeated where the file gives it several normals, texture coordinates or colours.
    `vertices` are float32, or float64 where float32 would lose their shape, as in map coordinates.
    `colors` are RGB in which 1 is full, encoded as textures are (sRGB). `texture` is uint8 RGB, or
    float32 from an image of floats. A field that the file lacks is None, but a glTF primitive with
    no normals gets zeros, which are drawn flat. Where the parts of a file do not share one texture,
    `texture` is an atlas of them all.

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


def load_scene(
    path: str | os.PathLike[str], *, root: str | os.PathLike[str] | None = None
) -> Scene:
    """Read a file of `load_mesh`'s formats with its materials, instances, cameras and lights.

        scene = glr.io.load_scene(path)
        images = glr.render_mesh(scene, scene.cameras[0], size, lights=scene.lights)
        picture = glr.image.to_srgb(images["color"])

    Each mesh has a `PbrMaterial`, and colours are linear. An extension that changes the look and is
    not drawn gets one warning that names it. `root` and the errors are those of `load_mesh`.
    """
    return formats.read_scene("load_scene", path, root)


def save_mesh(path: str | os.PathLike[str], mesh: Mesh | Scene | Sequence[Mesh | Scene]) -> None:
    """Write a mesh, a list of them or a `Scene` as GLB, OBJ, PLY or STL, by the path's extension.

    Colours are taken as the readers give them: sRGB in a bare `Mesh`, and linear in a `Scene`. GLB
    holds materials, instances, cameras and lights. OBJ and PLY get files beside them for their
    textures, and a warning names what they cannot hold. STL has only triangles. A file that is
    there stays whole until its successor is.

    Raises:
        OSError: a file cannot be written.
        ValueError: there are no triangles, or a field has a batch of several or a wrong shape.
    """
    writers.save(path, mesh)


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
