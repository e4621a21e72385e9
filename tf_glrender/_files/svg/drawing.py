"""A vector drawing, as groups that `draw` takes."""

import dataclasses
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tf_glrender._core.sizes import as_size
from tf_glrender._shapes.groups import Paths


@dataclasses.dataclass(frozen=True, eq=False)
class Drawing:
    """What `load_svg` returns.

    Attributes:
        shapes: groups of NumPy arrays in painting order, which paint premultiplied RGBA.
        box: (left, top, width, height) of the page, in the shapes' coordinates.
    """

    shapes: list[Paths]
    box: tuple[float, float, float, float]

    def fit(self, size: Sequence[int]) -> np.ndarray:
        """Return the [2,3] transform that centres the page in (height, width), as large as fits."""
        pixels = np.array(as_size("fit: size", size))[::-1]
        corner, extent = self.box[:2], self.box[2:]
        scale = np.min(pixels / np.maximum(extent, 1e-30))
        return np.column_stack(
            [scale * np.eye(2), pixels / 2 - scale * (corner + np.divide(extent, 2))]
        )


def read_svg(path: str | os.PathLike[str]) -> Drawing:
    from tf_glrender._files.svg.figures import Document  # Most programs never need svgelements.

    try:
        document = Document(Path(path))
    except OSError:
        raise
    except Exception as error:  # svgelements reports damage with whatever its parser ran into.
        cause = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise ValueError(
            f"load_svg: '{path}' is not a valid SVG file: {cause}; export it as plain SVG"
        ) from error
    if document.lost:
        lost = ", ".join(sorted(document.lost))
        warnings.warn(f"load_svg: '{path}' has what cannot be drawn: {lost}", stacklevel=3)
    return Drawing([_pack(figures) for figures in _split(document.figures)], document.box)


def _count_points(figure: Any) -> int:
    return sum(3 * len(contour.curves) + 1 for contour in figure.contours)


def _split(figures: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Start a new group wherever padding to the longest figure would waste too much."""
    first = longest = total = 0
    for index, count in enumerate(map(_count_points, figures)):
        if (index + 1 - first) * max(longest, count) > max(3 * (total + count), 4096):
            yield figures[first:index]
            first, longest, total = index, 0, 0
        longest, total = max(longest, count), total + count
    if figures:
        yield figures[first:]


def _pack(figures: Sequence[Any]) -> Paths:
    lengths = np.array([_count_points(figure) for figure in figures])
    points = np.zeros((len(figures), lengths.max(), 2))
    starts = np.zeros(points.shape[:2], np.uint8)
    for index, figure in enumerate(figures):
        first = 0
        for contour in figure.contours:
            chain = contour.points()
            points[index, first : first + len(chain)] = chain
            starts[index, first] = 1 + contour.closed
            first += len(chain)
    colors = np.array([figure.color for figure in figures], np.float32)
    names = ("stroked", "fill_rule", "cap", "join", "miter_limit", "pen")
    styles: dict[str, Any] = {name: [getattr(each, name) for each in figures] for name in names}
    return Paths(
        points,
        lengths,
        starts=starts,
        width=np.array([figure.width for figure in figures], np.float32),
        units="scene",
        color=np.insert(colors[:, :3], 3, 1, axis=-1),
        opacity=colors[:, 3],
        **styles,
    )
