"""Clips to rectangles, which cost a layer only where something reaches beyond them."""

import numpy as np

from tf_glrender._files.svg import chains, matrices
from tf_glrender._files.svg.figures import WHITE, Figure, Item, Layer
from tf_glrender._files.svg.outlines import outline
from tf_glrender._files.svg.reading.budget import POINT, Budget

# Of a side. Editors round their numbers, so shapes that touch a border pass it by a little.
_SLACK = 5e-4


def cropped(items: list[Item], frame: np.ndarray, budget: Budget) -> list[Item]:
    """`frame` takes the unit square to the rectangle."""
    if not matrices.is_invertible(frame):
        return []
    if is_within(items, frame, budget):
        return items
    return [Layer(items, clip=[Figure(chains.UNIT_SQUARE.moved(frame), WHITE)])]


def frame_of(clip: list[Item]) -> np.ndarray | None:
    """Return the frame of a clip that is one parallelogram."""
    if len(clip) != 1 or not isinstance(clip[0], Figure) or len(clip[0].chain.points) != 13:
        return None
    points = clip[0].chain.points
    frame = matrices.affine(*points[3] - points[0], *points[9] - points[0], *points[0])
    error = np.abs(chains.UNIT_SQUARE.moved(frame).points - points).max()
    return frame if matrices.is_invertible(frame) and error < 1e-9 * np.abs(frame).max() else None


def is_within(items: list[Item], frame: np.ndarray, budget: Budget) -> bool:
    return _are_within(items, np.linalg.inv(frame) - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]], budget)


def _are_within(items: list[Item], matrix: np.ndarray, budget: Budget) -> bool:
    """`matrix` takes the rectangle to the unit square around the origin."""
    for item in items:
        if isinstance(item, Figure):
            if not _is_figure_within(item, matrix, budget):
                return False
            continue
        for part in (item.clip, item.mask, item.items):
            if part is not None and _are_within(part, matrix, budget):
                break
        else:
            return False
    return True


def _is_figure_within(figure: Figure, matrix: np.ndarray, budget: Budget) -> bool:
    """Cheap bounds settle most figures. Only those close to a border are outlined."""
    budget.spend(10 + len(figure.chain.points) / 10, "clips")
    chain, stroke, limit = figure.chain.moved(matrix), figure.stroke, 0.5 + _SLACK
    reach, spike = np.zeros(2), 1.0
    if stroke:
        stroke = stroke._replace(pen=matrix[:2, :2] @ stroke.pen)
        reach = stroke.width / 2 * np.hypot(*stroke.pen.T)
        spike = max(
            stroke.miter_limit * (stroke.join == "miter"), 1.5 if stroke.cap == "square" else 1
        )
    if (np.abs(chain.points).max(0) + reach * spike).max() <= limit:
        return True
    extent = np.abs(chains.bounds(chain)).max(0)
    if (extent + reach * spike).max() <= limit:
        return True
    if stroke is None or not extent.max() <= limit or not matrices.is_invertible(stroke.pen):
        return False
    budget.spend(POINT * 5 * len(chain.points), "clips")
    return all(np.abs(ring).max() <= limit for ring in outline(chain, stroke, _SLACK / 2))
