"""The distance from points to 2D shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_shape
from tf_glrender._core.conversion import as_double, is_list
from tf_glrender._core.entry import entry_point
from tf_glrender._shapes.geometry import Geometry
from tf_glrender._shapes.groups import Boxes, Group, Sheet, as_items

_LABEL = "distance_to_shapes: "


@entry_point
def distance_to_shapes(shapes: Group | Sequence[Group], points: Any) -> Tensor:
    """Return float32 [B,M]: 0 for a point on or in a shape, and else its distance to the nearest.

    The shapes are the regions that `draw` covers, with their fill rules, caps and joins. Paint is
    ignored, but `valid` is not. With no shape the distance is inf, and has a gradient of zero.
    Differentiable with respect to the points, and to the shapes' points, boxes and widths.

    Args:
        shapes: `Boxes`, `Polygons`, `Polylines` or `Paths`, or a list of them.
        points: [B,M,2], in the shapes' units. A stroke's width counts in those too. In float64,
            coordinates in the millions keep their precision.
    """
    queries = as_double(f"{_LABEL}points", points)
    check_shape(f"{_LABEL}points", queries, "M", 2, remedy="for one point, use points[None]")
    batches: dict[str, Any] = {}
    parts = []
    for index, group in enumerate(as_items(f"{_LABEL}shapes", shapes) or [Boxes(np.zeros((0, 5)))]):
        name = f"{_LABEL}shapes[{index}]" if is_list(shapes) else f"{_LABEL}shapes"
        if isinstance(group, Sheet):
            raise TypeError(f"{name} is a Sheet, which has no outline; pass its groups")
        parts += Geometry(f"{name}.", group, batches).parts()
    if len(queries.shape) == 3:
        batches["points"] = queries.shape[0]
    check_batches("distance_to_shapes", {k.removeprefix(_LABEL): n for k, n in batches.items()})
    lists = {name: [part[name] for part in parts] for name in parts[0]}
    arguments = lists | {"kind": ",".join(lists["kind"]), "queries": queries}
    return operations.call("DistanceToShapes", **arguments)["distances"]
