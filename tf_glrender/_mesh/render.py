"""Draws whole meshes through a camera."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_background
from tf_glrender._core.entry import entry_point
from tf_glrender._core.sizes import as_size
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.edges import add_edge_gradients, blend_edges
from tf_glrender._mesh.inputs import SceneInputs, check_outputs, check_style, sample_grid
from tf_glrender._mesh.records import Material, Mesh
from tf_glrender._mesh.scene import DEPTH_RANGE, MeshScene

CREASE_ANGLE = math.radians(30)

# A mean of two surfaces' values would belong to neither.
_OF_ONE_SAMPLE = ("normal", "depth")


@entry_point
def render_mesh(
    mesh: Mesh | Sequence[Mesh],
    camera: Camera,
    size: Any,
    *,
    outputs: Iterable[str] = ("color",),
    lights: Any = None,
    materials: Material | Sequence[Material] | None = None,
    background: Any = 0.0,
    samples: int = 1,
    edges: str = "gradients",
    shading: str = "auto",
    crease_angle: float = CREASE_ANGLE,
    engine: str = "auto",
) -> dict[str, Tensor]:
    """Draw one mesh, or several that hide each other, and return the images named in `outputs`.

    - "color" [B,H,W,C]: the vertex colours times the texture; white, with C = 3, without either.
    - "normal" [B,H,W,3]: unit length, in view space.
    - "depth" [B,H,W,1]: the distance along the view axis, in scene units.
    - "mask" [B,H,W,1]: 1 on a mesh.
    - "triangle_id" [B,H,W]: int32, counting through the meshes in order; -1 on the background.

    Normal, depth and mask are 0 on the background. Every float image is differentiable with respect
    to every float tensor given, inside triangles and through their edges.

    Args:
        mesh: a `Mesh`, or a list of them.
        camera: the camera. If it or the vertices are float64, the scene may lie anywhere, as in map
            coordinates: it is moved to the origin before it is rounded.
        size: (height, width), as ints or a tensor.
        outputs: the names of the images to make.
        lights: one of `glr.lights`, or a list of them. With None, the colour is unlit.
        materials: a `Material` for all meshes, or a list with one for each.
        background: the colour behind the meshes: a number, [C], [H,W,C] or [B,H,W,C].
        samples: how many to shade in each pixel, on a grid. Colour and mask are their means, and
            the other outputs are those of one middle sample.
        edges: "gradients" applies `edge_gradients`, and "antialias" `antialias`. "none" leaves only
            the gradients inside triangles, for a loss that ignores outlines; the mask is then a
            constant.
        shading: where normals come from. "smooth" averages the faces that meet at a place, "flat"
            takes each face's own, and "creased" averages those within `crease_angle` of it. "auto"
            takes the mesh's normals, or smooth ones if it has none. Where normals are zero or
            cancel, the face's own stands in.
        crease_angle: in radians.
        engine: "compute", "gl" or "auto".
    """
    outputs = check_outputs("render_mesh: outputs", outputs)
    size = as_size("render_mesh: size", size)
    rows, columns = sample_grid("render_mesh: samples", samples)
    fine_size = as_size("render_mesh: size times samples", (size[0] * rows, size[1] * columns))
    check_style("render_mesh", edges, shading, crease_angle)
    inputs = SceneInputs(mesh, camera, lights, materials, background)
    scene = MeshScene(inputs, fine_size, shading, crease_angle, engine)

    makers = {"color": scene.color, "normal": scene.normal, "depth": scene.depth}
    images = {name: make() for name, make in makers.items() if name in outputs}
    background = inputs.background
    # A plain background goes in at once. One with detail goes in last, or edges would show in it.
    has_detail = len(background.shape) > 1
    if "color" in outputs:
        check_background("render_mesh", background, [*size, images["color"].shape[-1]])
        if not inputs.is_on_black and not has_detail:
            images["color"] += (1 - scene.mask) * background
    if "mask" in outputs or ("color" in outputs and has_detail):
        images["mask"] = scene.mask

    def pick(image: Tensor) -> Tensor:
        return image[..., rows // 2 :: rows, columns // 2 :: columns, :]

    # These still take the gradient of the edges from all samples, through a term that is zero.
    picked = {n: pick(images[n]) for n in _OF_ONE_SAMPLE if n in images and samples > 1}
    images |= {name: backend.stop_gradient(images[name]) for name in picked}

    def finish(image: Tensor) -> Tensor:
        if edges != "none":
            treat = blend_edges if edges == "antialias" else add_edge_gradients
            image = treat(image, scene.fragments, DEPTH_RANGE)
        return _average(image, rows, columns) if samples > 1 else image

    if len(images) > 1 and edges != "none":
        # Side by side, the images share one search for edges.
        images = _split_like(images, finish(backend.concat(list(images.values()), -1)))
    else:
        images = {name: finish(image) for name, image in images.items()}
    images |= {n: x + (images[n] - backend.stop_gradient(images[n])) for n, x in picked.items()}
    if "color" in outputs and has_detail:
        images["color"] += (1 - images["mask"]) * background
    if "triangle_id" in outputs:
        ids = scene.fragments.triangle_id
        images["triangle_id"] = pick(ids[..., None])[..., 0] if samples > 1 else ids
    return {name: images[name] for name in outputs}


def _split_like(images: dict[str, Tensor], joined: Tensor) -> dict[str, Tensor]:
    channels = [-1 if image.shape[-1] is None else image.shape[-1] for image in images.values()]
    return dict(zip(images, backend.split(joined, channels, -1), strict=True))


def _average(image: Tensor, rows: int, columns: int) -> Tensor:
    *batch, fine_height, fine_width, channels = backend.extents(image)
    height, width = fine_height // rows, fine_width // columns
    blocks = backend.reshape(image, [-1, rows, width, columns, channels])
    means = backend.sum(blocks, axis=(1, 3)) / (rows * columns)
    return backend.reshape(means, [*batch, height, width, channels])
