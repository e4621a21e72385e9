"""A drawing between a file and `draw`'s groups: one object for each shape, and layers of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tf_glrender._files.svg.chains import Chain

Place = tuple[int, ...]  # The indices that lead through sheets and a group to a shape.


class Paint(NamedTuple):
    """One row of `MixedPaint`, with its shape's opacity. Tuples let equal ones be found."""

    colors: tuple[tuple[float, ...], ...]  # RGB.
    opacity: float = 1.0
    kind: str = "solid"
    offsets: tuple[float, ...] = (0.0,)
    opacities: tuple[float, ...] = (1.0,)
    start: tuple[float, ...] = (0.0, 0.0)
    end: tuple[float, ...] = (1.0, 0.0)
    radii: tuple[float, ...] = (0.0, 1.0)
    spread: str = "pad"
    transform: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # The rows of a [2,3].

    def moved(self, matrix: np.ndarray) -> "Paint":
        if self.kind == "solid":
            return self
        rows = matrix[:2] @ np.reshape([*self.transform, 0, 0, 1], (3, 3))
        return self._replace(transform=tuple(rows.ravel().tolist()))

    def faded(self, opacity: float) -> "Paint":
        return self if opacity == 1 else self._replace(opacity=self.opacity * opacity)


WHITE = Paint(((1.0, 1.0, 1.0),))


class Stroke(NamedTuple):
    paint: Paint
    width: float
    pen: np.ndarray = np.eye(2)
    cap: str = "butt"
    join: str = "miter"
    miter_limit: float = 4.0
    units: str = "scene"
    point_widths: np.ndarray | None = None  # [P], in place of the width.


class Figure(NamedTuple):
    """It is filled, and then stroked."""

    chain: Chain
    fill: Paint | None = None
    stroke: Stroke | None = None
    fill_rule: str = "nonzero"
    ids: tuple[str, ...] = ()  # Its own, and those of the elements around it.

    def repainted(self, change: Callable[[Paint], Paint]) -> "Figure":
        stroke = self.stroke and self.stroke._replace(paint=change(self.stroke.paint))
        return self._replace(fill=self.fill and change(self.fill), stroke=stroke)

    def paints(self) -> list[Paint]:
        return [paint for paint in (self.fill, self.stroke and self.stroke.paint) if paint]


class Layer(NamedTuple):
    """What becomes a `Sheet`."""

    items: "list[Item]"
    opacity: float = 1.0
    clip: "list[Item] | None" = None
    mask: "list[Item] | None" = None


Item = Figure | Layer


def figures_in(items: Sequence[Item]) -> Iterator[Figure]:
    """Those of clips and masks are not among them."""
    for item in items:
        if isinstance(item, Figure):
            yield item
        else:
            yield from figures_in(item.items)


def faded(items: list[Item], opacity: float) -> list[Item]:
    """Return the items with one opacity for them all, in a new layer only if they need one."""
    if opacity == 1 or not items:
        return items
    if len(items) == 1 and isinstance(items[0], Layer):
        return [items[0]._replace(opacity=items[0].opacity * opacity)]
    if len(items) == 1 and isinstance(items[0], Figure) and len(items[0].paints()) == 1:
        return [items[0].repainted(lambda paint: paint.faded(opacity))]
    return [Layer(items, opacity)]
