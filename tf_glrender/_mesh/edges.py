"""What happens where one triangle gives way to another: gradients, smoothing and transparency."""

from collections.abc import Sequence
from typing import Any

from tf_glrender._core import batches, operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_background, check_shape, may_match, shape_of
from tf_glrender._core.conversion import as_color, as_float, is_list
from tf_glrender._core.entry import entry_point, repeatable
from tf_glrender._mesh.primitives import Fragments, as_fragments, covered


@repeatable
def edge_gradients(image: Any, fragments: Fragments | Sequence[Fragments]) -> Tensor:
    """Return the image unchanged, with the gradient of its moving boundaries added.

    The gradient reaches `fragments.positions` from silhouettes, occlusions, intersections and the
    cuts of the near and far planes, and from edges across which the image jumps, as under flat
    shading. It treats each pixel as the mean over its area. Apply it once, to the finished image,
    and not together with `antialias`.

    Args:
        image: [B,H,W,C], made from `fragments` in any way.
        fragments: the result of `rasterize`; or the peeled layers of one mesh, nearest first, for
            an image that shows them all.
    """
    layers = _as_layers("edge_gradients", fragments)
    image, ids = as_float("edge_gradients: image", image), layers[0].raw_triangle_id
    batch, shape = shape_of(ids)[:-2], shape_of(image)
    if batch and len(shape) in (3, 4) and (None in batch or shape[:-3] != batch):
        image = batches.with_batch_of([ids], image, 3)
    # With a batch of 1, one layer already is [L,H,W] for all images, which saves an op.
    stacked = ids if len(layers) == 1 and batch == [1] else _stack_ids(layers)
    return operations.attach_gradient(
        "BoundaryGradient",
        "image",
        positions=layers[0].positions,
        triangles=layers[0].triangles,
        fragments=stacked,
        image=image,
        depth_range="full",
    )


@repeatable
def antialias(image: Any, fragments: Fragments | Sequence[Fragments]) -> Tensor:
    """Smooth the boundaries that `edge_gradients` finds, by blending the pixels beside them.

    It takes the same arguments. Each value stays within the range of its own and its four
    neighbours'. The gradient, for the image and the positions, is that of this blend.
    """
    layers = _as_layers("antialias", fragments)
    results = operations.call(
        "Antialias",
        positions=layers[0].positions,
        triangles=layers[0].triangles,
        fragments=_stack_ids(layers),
        image=as_float("antialias: image", image),
        depth_range="full",
    )
    return results["result"]


@entry_point
def composite(
    layers: Sequence[Any], fragments: Sequence[Fragments] | None = None, *, background: Any = 0.0
) -> Tensor:
    """Lay transparent images over each other, and return [B,H,W,C].

    Differentiable with respect to the layers and the background.

    Args:
        layers: images [B,H,W,C+1], nearest first. The last channel is the opacity, by which the
            others have not been multiplied.
        fragments: the peeled layers that the images were made from. With them, each image is clear
            wherever its layer is empty, and the result has edge gradients.
        background: a number, [C], [H,W,C] or [B,H,W,C].
    """
    if not isinstance(layers, list | tuple) or not layers:
        raise TypeError(
            f"composite: layers must be a list of one or more images, got {type(layers).__name__}"
        )
    named = {f"layers[{i}]": as_color(f"composite: layers[{i}]", x) for i, x in enumerate(layers)}
    for name, image in named.items():
        check_shape(f"composite: {name}", image, "H", "W", "C")
    images = list(named.values())
    peeled = [] if fragments is None else _as_layers("composite", fragments)
    if fragments is not None and len(peeled) != len(images):
        raise ValueError(
            f"composite: layers has {len(images)} items, but fragments has {len(peeled)}; give one "
            "image for each"
        )
    masks = [covered(each) for each in peeled]
    _check_alike(named, {f"fragments[{i}]": mask for i, mask in enumerate(masks)})

    result = as_color("composite: background", background)
    check_background("composite", result, images[0][..., :-1].shape)
    for index, image in reversed(list(enumerate(images))):
        opacity = image[..., -1:] * masks[index] if masks else image[..., -1:]
        result = opacity * image[..., :-1] + (1 - opacity) * result
    return edge_gradients(result, peeled) if peeled else result


def _check_alike(images: dict[str, Tensor], masks: dict[str, Tensor]) -> None:
    first = shape_of(images["layers[0]"])
    if first[-1] in (0, 1):
        raise ValueError(f"composite: layers[0] must end in colour and opacity, got shape {first}")
    everything = images | masks
    for name, tensor in everything.items():
        axes = slice(-3, None if name in images else -1)
        if not may_match(shape_of(tensor)[axes], first[axes]):
            shape = shape_of(tensor)[: None if name in images else -1]
            raise ValueError(
                f"composite: layers[0] has shape {first}, but {name} has shape "
                f"{shape}; give them the same size and channels"
            )
    extents = {name: t.shape[0] for name, t in everything.items() if len(t.shape) == 4}
    batches.check_batches("composite", extents)


def _as_layers(function: str, fragments: Any) -> list[Fragments]:
    if not is_list(fragments) or not fragments:
        return [as_fragments(f"{function}: fragments", fragments)]
    layers = [as_fragments(f"{function}: fragments[{i}]", x) for i, x in enumerate(fragments)]
    for index, layer in enumerate(layers):
        for name in ("raw_triangle_id", "positions", "triangles"):
            first, own = shape_of(getattr(layers[0], name)), shape_of(getattr(layer, name))
            if not may_match(own, first):
                raise ValueError(
                    f"{function}: fragments[0].{name} has shape {first}, but "
                    f"fragments[{index}].{name} has shape {own}; peel them from one mesh"
                )
    return layers


def _stack_ids(layers: Sequence[Fragments]) -> Tensor:
    return backend.stack([layer.raw_triangle_id for layer in layers], -3)
