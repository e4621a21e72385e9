"""Makes one batch of several drawings.

Each drawing is read as figures, a layer, figures, a layer and so on. The batch has the pattern of
the longest, and a drawing that ends sooner gets padding and empty layers.
"""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_glrender._files.svg import chains, matrices, packing
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import WHITE, Figure, Item, Layer, Place, figures_in
from tf_glrender._files.svg.packing import Ids
from tf_glrender._files.svg.unpacking.fields import Setting
from tf_glrender._files.svg.unpacking.groups import unpack
from tf_glrender._shapes.groups import Paths, Sheet
from tf_glrender._shapes.paints import MixedPaint

_PADDING = Figure(Chain(np.zeros((0, 2)), np.zeros(0, np.uint8)))
_LEAST = {"count": 1, "length": 4, "stops": 2}
_THINGS = {"count": "shapes", "length": "points in a shape", "stops": "stops in a gradient"}
_MARGIN = 100  # In sizes of what a stand-in for a clip covers, which may be less than a pixel.


def stack(
    drawings: Sequence[Any], **sizes: int | None
) -> tuple[list[Paths | Sheet], np.ndarray, Ids]:
    if not drawings:
        raise ValueError("Drawing.stack: drawings is empty; give at least one")
    for name, size in sizes.items():
        if not isinstance(size, numbers.Integral | None) or isinstance(size, bool):
            raise TypeError(f"Drawing.stack: {name} must be an int or None, got {size!r}")
    ids: Ids = {}
    scenes = [_items(f"Drawing.stack: drawings[{i}]", each) for i, each in enumerate(drawings)]
    boxes = np.array([drawing.box for drawing in drawings], float)
    return _Stacker(sizes, boxes).merge(scenes, ids, ()), boxes, ids


def _items(label: str, drawing: Any) -> list[Item]:
    if not hasattr(drawing, "box"):
        raise TypeError(f"{label} must be a Drawing, got {type(drawing).__name__}; use load_svg")
    names: dict[Place, tuple[str, ...]] = {}
    for name, places in drawing.ids.items():
        for place in places:
            names[place] = (*names.get(place, ()), name)
    return unpack(drawing.shapes, Setting(f"{label}.shapes", 4, ids=names))


class _Stacker:
    def __init__(self, sizes: dict[str, int | None], boxes: np.ndarray) -> None:
        self._sizes, self._boxes = sizes, boxes

    def merge(self, scenes: list[list[Item]], ids: Ids, place: Place) -> list[Paths | Sheet]:
        runs: list[list[list[Figure]]] = [[[]] for _ in scenes]
        layers = [[item for item in items if isinstance(item, Layer)] for items in scenes]
        for own, items in zip(runs, scenes, strict=True):
            for item in items:
                if isinstance(item, Figure):
                    own[-1].append(item)
                else:
                    own.append([])
        most = max(map(len, layers))
        shapes: list[Paths | Sheet] = []
        for at in range(most + 1):
            figures = [own[at] if at < len(own) else [] for own in runs]
            if any(figures) or not most:
                shapes.append(self._group(figures, ids, (*place, len(shapes))))
            if at < most:
                sheets = [own[at] if at < len(own) else Layer([]) for own in layers]
                shapes.append(self._sheet(sheets, ids, (*place, len(shapes))))
        return shapes

    def _sheet(self, layers: list[Layer], ids: Ids, place: Place) -> Sheet:
        def merged(lists: list[list[Item] | None]) -> list[Paths | Sheet] | None:
            if all(items is None for items in lists):
                return None
            parts = zip(lists, layers, self._boxes, strict=True)
            return self.merge(
                [_cover(x, box) if own is None else own for own, x, box in parts], {}, ()
            )

        return Sheet(
            self.merge([layer.items for layer in layers], ids, place),
            opacity=np.array([layer.opacity for layer in layers], np.float32),
            clip=merged([layer.clip for layer in layers]),
            mask=merged([layer.mask for layer in layers]),
        )

    def _group(self, scenes: list[list[Figure]], ids: Ids, place: Place) -> Paths:
        figures = [figure for own in scenes for figure in own]
        if any(figure.stroke and figure.stroke.point_widths is not None for figure in figures):
            raise ValueError("Drawing.stack: point_widths cannot be stacked; set them on the batch")
        count = self._size("count", [len(own) for own in scenes])
        length = self._size("length", [len(figure.chain.points) for figure in figures])
        stops = self._size("stops", [packing.count_stops(figure) for figure in figures])
        for index, own in enumerate(scenes):
            packing.record_ids(own, ids, (*place, index))
        figures = [figure for own in scenes for figure in own + [_PADDING] * (count - len(own))]

        def batched(fields: dict[str, np.ndarray]) -> dict[str, Any]:
            return {k: x.reshape(len(scenes), count, *x.shape[1:]) for k, x in fields.items()}

        color, outline = (
            MixedPaint(**batched(packing.paint_fields(paints, stops)))
            for paints in packing.paints_of(figures)
        )
        fields = batched(packing.shape_fields(figures, length))
        return Paths(**fields, valid=fields["lengths"] > 0, color=color, outline=outline)

    def _size(self, name: str, needs: list[int]) -> int:
        given, needed = self._sizes[name], max([1, *needs])
        if given is not None and given < needed:
            raise ValueError(
                f"Drawing.stack: {name} must be at least {needed}, as there are that many "
                f"{_THINGS[name]}, got {given}; raise it, or leave that drawing out"
            )
        return max(needed, _LEAST[name]) if given is None else int(given)


def _cover(layer: Layer, box: np.ndarray) -> list[Item]:
    """Return a clip or a mask that hides nothing of the layer."""
    if not layer.items:
        return []
    points = [figure.chain.points for figure in figures_in(layer.items)]
    corners = np.concatenate([[box[:2], box[:2] + box[2:]], *points])
    reach = _MARGIN * np.ptp(corners, axis=0).max()
    left, top = corners.min(0) - reach
    return [
        Figure(chains.UNIT_SQUARE.moved(matrices.onto((left, top, 3 * reach, 3 * reach))), WHITE)
    ]
