"""Reads and writes files."""

import os
from collections.abc import Sequence
from typing import IO, Any

from tf_glrender._core.entry import reads_values
from tf_glrender._files.meshes import formats, parts, writers
from tf_glrender._files.splats import formats as splat_formats
from tf_glrender._files.svg import drawing
from tf_glrender._files.svg.drawing import Drawing
from tf_glrender._files.svg.writing import saving
from tf_glrender._mesh.records import Mesh, Scene
from tf_glrender._shapes.groups import Group, Sheet
from tf_glrender._splats.records import Splats

__all__ = [
    "Drawing",
    "load_mesh",
    "load_meshes",
    "load_scene",
    "load_splats",
    "load_svg",
    "save_mesh",
    "save_splats",
    "save_svg",
]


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


@reads_values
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


def load_splats(path: str | os.PathLike[str]) -> Splats:
    """Read Gaussians from a PLY, compressed PLY, .splat, SPZ or SOG file.

    The fields are float32 NumPy arrays with no batch axis, in the axes of the usual PLY file:
    x right, y down and z forward. Scales and opacities are the values themselves, not logarithms
    or logits. Colour is in `harmonics` [N,K,3], with K = 1, 4, 9 or 16. A warning names what is
    left out, and says if the file asks for `render_splats(..., antialias=True)`.

    Args:
        path: the file. For SOG, also a meta.json or its folder, outside which nothing is opened.

    Raises:
        OSError: the file cannot be opened.
        ValueError: it is of another type, is damaged or cut off, holds no Gaussians, or passes a
            bound on what one file may ask for.
    """
    return splat_formats.load(path)


@reads_values
def save_splats(path: str | os.PathLike[str], splats: Splats) -> None:
    """Write Gaussians as PLY or SPZ, by the path's extension.

    PLY keeps float32's precision. SPZ rounds most numbers to a byte, and a warning names those that
    lie outside its ranges. Gaussians that are not finite or have a zero quaternion are left out,
    with a warning. A file that is there stays whole until its successor is.

    Args:
        path: ends in .ply or .spz.
        splats: of arrays, tensors or variables, in the axes that `load_splats` gives, with
            `harmonics` or with `colors` of 1 or 3 channels.

    Raises:
        OSError: the file cannot be written.
        ValueError: there are no Gaussians, or a field has a batch of several or a wrong shape.
    """
    splat_formats.save(path, splats)


def load_svg(path: str | os.PathLike[str] | IO[Any]) -> Drawing:
    """Read an SVG or SVGZ file, with its styles, gradients, clips, masks and markers.

        glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4)

    gives premultiplied RGBA. What cannot be drawn, such as text, images, patterns and filters, gets
    one warning that names it. No other file and no URL is opened.

    Args:
        path: the file, or an open file of text or bytes.

    Raises:
        OSError: the file cannot be opened.
        ValueError: it is not SVG, or asks for far more work than its size explains.
    """
    return drawing.read_svg(path)


@reads_values
def save_svg(
    path: str | os.PathLike[str],
    shapes: Group | Sheet | Sequence[Group | Sheet],
    size: Any,
    *,
    channels: int | None = None,
    transform: Any = None,
    background: Any = 0.0,
) -> None:
    """Write one scene as plain SVG, which shows what `draw` paints with the same arguments.

    Each shape becomes a path in pixels, and a stroke of varying width its filled outline. A file
    that is there stays whole until its successor is.

    Args:
        path: ends in .svg, or in .svgz for a compressed file.
        shapes: groups and sheets, of arrays, tensors or variables.
        size: (height, width) of the page.
        channels: 1 for grey, 3 for RGB, or 4 for premultiplied RGBA, which alone can be clear. By
            default, as many as the colours have.
        transform: [2,3] from the scene's (x, y) to pixels.
        background: a number, or one colour.

    Raises:
        OSError: the file cannot be written.
        ValueError: SVG cannot hold the scene: it is a batch, blends by "add" or "max", paints only
            some channels, or has colours outside 0 to 1.
    """
    saving.save(path, shapes, size, channels, transform, background)
