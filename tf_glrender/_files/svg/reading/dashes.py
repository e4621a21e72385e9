"""Cuts contours into dashes."""

from collections.abc import Sequence

import numpy as np

from tf_glrender._files.svg import chains
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.reading.budget import DASH, ELEMENT, POINT, Budget

_TIMES = np.arange(32) / 32  # At which each curve is measured.
_ROUNDING = 1 + 1e-9
_CAUSE = "dashes"


def dashed(
    chain: Chain,
    pattern: Sequence[float],
    offset: float,
    shortest: float,
    stated_length: float | None,
    budget: Budget,
) -> Chain | None:
    """Return None if nothing is left.

    Args:
        pattern: lengths that are on and off in turn, with a positive sum.
        shortest: what a dash of no length is given, so that its caps have a direction.
        stated_length: `pathLength`, the whole chain's length in the units of the pattern.
    """
    contours = list(chain.contours())
    budget.spend(ELEMENT * len(contours) + POINT * len(chain.points), _CAUSE)
    rulers = [_distances(chain.points[part]) for part, _ in contours]
    total = sum(ruler[-1] for ruler in rulers)
    scale = total / stated_length if stated_length and stated_length > 0 and total else 1
    edges = np.cumsum([0, *pattern, *pattern[: len(pattern) * (len(pattern) % 2)]]) * scale
    period = edges[-1]
    budget.spend(len(edges) * len(contours) + DASH * len(edges[1::2]) * total / period, _CAUSE)
    pieces = []
    for (part, is_closed), ruler in zip(contours, rulers, strict=True):
        repeats = period * np.arange(ruler[-1] // period + 2)[:, None] - offset * scale % period
        begins, ends = (edges[:-1] + repeats).reshape(-1, 2).T
        is_kept = ((begins * _ROUNDING < ruler[-1]) | (begins <= 0)) & ((ends > 0) | (begins == 0))
        is_kept &= (ends > begins) | (shortest > 0)
        begins, ends = begins[is_kept], np.maximum(ends, begins + shortest)[is_kept]
        if len(begins) and begins[0] <= 0 and ends[0] >= ruler[-1]:
            pieces.append(Chain(chain.points[part], chain.starts[part]))
        elif len(begins):
            times = np.arange(len(ruler)) / len(_TIMES)
            first, last = np.interp(begins, ruler, times), np.interp(ends, ruler, times)
            if is_closed and begins[0] <= 0 and ends[-1] > ruler[-1] * _ROUNDING:
                # The last dash goes round the corner, and on as the first.
                first, last = first[1:], np.append(last[1:-1], times[-1] + last[0])
            pieces.append(_between(chains.curves_of(chain.points[part]), first, last))
    return chains.joined(pieces) if pieces else None


def _distances(points: np.ndarray) -> np.ndarray:
    samples = chains.blossom(chains.curves_of(points)[:, None], *[_TIMES] * 3).reshape(-1, 2)
    steps = np.diff(samples, axis=0, prepend=points[:1], append=points[-1:])
    return np.cumsum(np.hypot(*steps.T))


def _between(curves: np.ndarray, first: np.ndarray, last: np.ndarray) -> Chain:
    """A time counts curves, and may go round once more."""
    lowest = np.minimum(first.astype(int), len(curves) - 1)
    dash, place = chains.spread_out(np.maximum(np.ceil(last).astype(int) - lowest, 1))
    index = lowest[dash] + place
    a, b = np.clip(first[dash] - index, 0, 1), np.clip(last[dash] - index, 0, 1)
    whole = curves[index % len(curves)]
    points = np.stack([chains.blossom(whole, *[a] * (3 - i), *[b] * i) for i in range(4)], axis=1)
    starts = np.zeros(points.shape[:2], np.uint8)
    starts[place == 0, 0] = chains.OPEN
    is_kept = (starts > 0) | (np.arange(4) > 0)
    return Chain(points[is_kept], starts[is_kept])
