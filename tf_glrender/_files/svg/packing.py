"""Turns figures into the groups and sheets that `draw` takes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tf_glrender._files.svg.figures import WHITE, Figure, Item, Layer, Paint, Place, Stroke
from tf_glrender._shapes.groups import Paths, Sheet
from tf_glrender._shapes.paints import MixedPaint

Ids = dict[str, list[Place]]

_CLEAR = Paint(((0.0, 0.0, 0.0),), opacity=0.0)
_NO_STROKE = Stroke(WHITE._replace(opacity=0.0), width=0.0)
_FREE_PADDING = 65_536  # So many points cost `draw` about as much as one more group.


def pack(items: Sequence[Item], ids: Ids, place: Place = ()) -> list[Paths | Sheet]:
    """Also add each figure's place to `ids`."""
    shapes: list[Paths | Sheet] = []
    run: Any
    for kind, run in groupby(items, type):
        if kind is Layer:
            for layer in run:
                inner = pack(layer.items, ids, (*place, len(shapes)))
                clip, mask = (x and pack(x, {}) for x in (layer.clip, layer.mask))
                shapes.append(Sheet(inner, opacity=layer.opacity, clip=clip, mask=mask))
            continue
        for figures in _split(list(run)):
            record_ids(figures, ids, (*place, len(shapes)))
            shapes.append(_group(figures))
    return shapes


def record_ids(figures: Sequence[Figure], ids: Ids, place: Place) -> None:
    for index, figure in enumerate(figures):
        own = (*place, index)
        for name in dict.fromkeys(figure.ids):
            ids.setdefault(name, []).append(own)


def count_stops(figure: Figure) -> int:
    return max((len(paint.colors) for paint in figure.paints()), default=1)


def _split(figures: Sequence[Figure]) -> Iterator[Sequence[Figure]]:
    """Start a new group wherever padding to the largest figure would waste too much."""
    first = largest = total = 0
    for index, figure in enumerate(figures):
        size = len(figure.chain.points) + count_stops(figure)
        if (index + 1 - first) * max(largest, size) > max(4 * (total + size), _FREE_PADDING):
            yield figures[first:index]
            first, largest, total = index, 0, 0
        largest, total = max(largest, size), total + size
    yield figures[first:]


def _group(figures: Sequence[Figure]) -> Paths:
    def color(paints: list[Paint]) -> Any:
        if all(paint.kind == "solid" for paint in paints):
            return np.array([(*paint.colors[0], 1) for paint in paints], np.float32)
        return MixedPaint(**paint_fields(paints, max(len(paint.colors) for paint in paints)))

    fields = shape_fields(figures, max(len(figure.chain.points) for figure in figures))
    fills, outlines = paints_of(figures)
    if any(figure.fill and figure.stroke for figure in figures):
        return Paths(**fields, color=color(fills), outline=color(outlines))
    # With one paint for each shape, no time goes into fills that are clear.
    stroked = np.array([figure.stroke is not None for figure in figures])
    fields["opacity"] = np.where(stroked, fields.pop("outline_opacity"), fields["opacity"])
    return Paths(**fields, stroked=stroked, color=color([x.paints()[0] for x in figures]))


def paints_of(figures: Sequence[Figure]) -> tuple[list[Paint], list[Paint]]:
    """Return the fills and the outlines. One that is missing is clear."""
    return [x.fill or _CLEAR for x in figures], [(x.stroke or _NO_STROKE).paint for x in figures]


def shape_fields(figures: Sequence[Figure], length: int) -> dict[str, Any]:
    """Return the arrays of `Paths` with an outline, but for its two paints."""
    points = np.zeros((len(figures), length, 2))
    starts = np.zeros(points.shape[:2], np.uint8)
    lengths = [len(figure.chain.points) for figure in figures]
    for index, (figure, count) in enumerate(zip(figures, lengths, strict=True)):
        points[index, :count], starts[index, :count] = figure.chain
    strokes = [figure.stroke or _NO_STROKE for figure in figures]
    fills, outlines = paints_of(figures)
    return {
        "points": points,
        "starts": starts,
        "lengths": np.array(lengths, np.int32),
        "fill_rule": np.array([figure.fill_rule for figure in figures]),
        "opacity": np.array([paint.opacity for paint in fills], np.float32),
        "outline_opacity": np.array([paint.opacity for paint in outlines], np.float32),
        **_columns(strokes, ("units", "cap", "join"), str),
        **_columns(strokes, ("width", "miter_limit", "pen"), np.float32),
    }


def paint_fields(paints: Sequence[Paint], stops: int) -> dict[str, Any]:
    """Return the arrays of `MixedPaint`. The last stop is repeated, which changes nothing."""

    def padded(name: str) -> np.ndarray:
        rows = [getattr(paint, name) for paint in paints]
        return np.array([row + row[-1:] * (stops - len(row)) for row in rows], np.float32)

    return {
        **_columns(paints, ("kind", "spread"), str),
        **_columns(paints, ("start", "end", "radii"), np.float64),
        "transform": np.reshape([paint.transform for paint in paints], (-1, 2, 3)),
        "colors": np.insert(padded("colors"), 3, 1, axis=-1),
        "offsets": padded("offsets"),
        "opacities": padded("opacities"),
    }


def _columns(rows: Sequence[Any], names: Sequence[str], dtype: Any) -> dict[str, np.ndarray]:
    return {name: np.array([getattr(row, name) for row in rows], dtype) for name in names}
