"""Draws whole meshes through a camera."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_background, check_outputs, shape_of
from tf_glrender._core.conversion import as_float
from tf_glrender._core.entry import entry_point
from tf_glrender._core.sizes import as_size, empty
from tf_glrender._mesh import options
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.inputs import SceneInputs
from tf_glrender._mesh.plan import Plan
from tf_glrender._mesh.records import AnyMaterial, Mesh, Scene


@entry_point
def render_mesh(
    mesh: Mesh | Scene | Sequence[Mesh | Scene],
    camera: Camera,
    size: Any,
    *,
    outputs: Iterable[str] = ("color",),
    lights: Any = None,
    materials: AnyMaterial | Sequence[AnyMaterial] | None = None,
    background: Any = 0.0,
    samples: int = 1,
    edges: str = "gradients",
    shading: str = "auto",
    crease_angle: float = options.CREASE_ANGLE,
    cull: str = "none",
    shadows: bool = False,
    layers: int = options.LAYERS,
    engine: str = "auto",
) -> dict[str, Tensor]:
    """Draw a mesh, a list of them or a `Scene`, and return the images named in `outputs`.

    - "color" [B,H,W,C]: the vertex colours times the texture; white, with C = 3, without either.
    - "albedo" [B,H,W,C]: the unlit colour, with the material's diffuse and without its emission.
    - "position" [B,H,W,3]: in the scene's space.
    - "uv" [B,H,W,2]: the mesh's texture coordinates, or 0 if it has none.
    - "normal" [B,H,W,3]: unit length, in view space, with any normal map.
    - "depth" [B,H,W,1]: the distance along the view axis, in scene units.
    - "mask" [B,H,W,1]: 1 on a mesh, or the joint opacity of blended ones.
    - "triangle_id" [B,H,W]: int32, counting through the meshes once, and not their instances.
    - "instance_id" [B,H,W]: int32, the place in the outermost `Instances`, or else in the list.

    On the background the ids are -1, and all else but the colour is 0. Every float image is
    differentiable with respect to every float tensor given, inside triangles and through edges.

    Args:
        mesh: a `Mesh`, a `Scene`, or a list of them.
        camera: the camera. If it, the vertices or the transforms are float64, the scene may lie
            anywhere, as in map coordinates: it is moved to the origin before it is rounded.
        size: (height, width), as ints or a tensor.
        outputs: the names of the images to make.
        lights: one of `glr.lights`, or a list of them. With None, the colour is unlit.
        materials: a `Material` or a `PbrMaterial` for all meshes, or a list with one for each. A
            `Scene` may have its own instead.
        background: the colour behind the meshes: a number, [C], [H,W,C] or [B,H,W,C].
        samples: how many to shade in each pixel, on a grid. Colour, albedo and mask are their
            means, and the other outputs are those of one middle sample.
        edges: "gradients" applies `edge_gradients`, and "antialias" `antialias`. "none" leaves only
            the gradients inside triangles, for a loss that ignores outlines; the mask of opaque
            meshes is then a constant.
        shading: where normals come from. "smooth" averages the faces that meet at a place, "flat"
            takes each face's own, and "creased" averages those within `crease_angle` of it. "auto"
            takes the mesh's normals, or smooth ones if it has none. Where normals are zero or
            cancel, the face's own stands in.
        crease_angle: in radians.
        cull: "none", "back" or "front": the faces to leave out. The front is counter-clockwise.
        shadows: whether directional, point and spot lights cast them. Every face does, also one
            that is culled or out of view.
        layers: how many blended surfaces a sample may show, from the nearest.
        engine: "compute", "gl" or "auto".
    """
    outputs = check_outputs("render_mesh: outputs", outputs, options.OUTPUTS)
    size = as_size("render_mesh: size", size)
    rows, columns = options.sample_grid("render_mesh: samples", samples)
    fine_size = as_size("render_mesh: size times samples", (size[0] * rows, size[1] * columns))
    style = {"cull": cull, "edges": edges, "shading": shading, "engine": engine}
    options.check_style("render_mesh", crease_angle, shadows, layers, **style)
    inputs = SceneInputs(mesh, camera, lights, materials, background)

    channels = inputs.count_channels() if "color" in outputs or "albedo" in outputs else None
    behind = inputs.background if "color" in outputs else None
    if behind is not None:
        check_background("render_mesh", behind, [*size, channels])
    # A plain background goes in at once. One with detail goes in last, or edges would show in it.
    has_detail = behind is not None and len(shape_of(behind)) > 1
    images = [name for name in options.IMAGES if name in outputs or (has_detail and name == "mask")]
    labels = [name for name in options.LABELS if name in outputs]
    plan = Plan(
        inputs,
        images,
        labels,
        shading,
        bool(shadows),
        int(layers),
        background=None if has_detail else behind,
        crease_cosine=as_float("", math.cos(crease_angle)) if shading == "creased" else None,
    )

    batch = [0] if inputs.batch is None else [inputs.batch, 0]
    results = (operations.call if images else operations.call_without_gradient)(
        "RenderScene",
        size=empty([*batch, plan.planes * fine_size[0], fine_size[1]]),
        image_sizes=[empty([*batch, *size, options.IMAGES[name] or channels]) for name in images],
        label_sizes=[empty([*batch, *size]) for _ in labels],
        **plan.arguments(),
        **style,
    )
    found = dict(zip(images, results.get("images", ()), strict=True))
    for name, ids in zip(labels, results.get("labels", ()), strict=True):
        found[name] = backend.bitcast(ids, "int32")
    if "mask" in found and edges == "none" and not plan.blends:
        found["mask"] = backend.stop_gradient(found["mask"])
    if has_detail:
        found["color"] = found["color"] + (1 - found["mask"]) * behind
    return {name: found[name] for name in outputs}
