"""`blend="union"` in SVG's terms: contours of one path have no seams between them."""

from collections.abc import Hashable

import numpy as np

from tf_glrender._files.svg import chains
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import Figure, Item, faded

_TOLERANCE = 0.1
_MOST_CORNERS = 1000  # Each pair of edges is tested.


def united(figures: list[Figure], label: str) -> list[Item]:
    paints = {paint for figure in figures for paint in figure.paints()}
    if len(paints) > 1:
        raise ValueError(
            f"{label} has blend='union' and several paints, whose mean SVG cannot hold; give its "
            "shapes one colour and one opacity, or use 'over'"
        )
    alike: dict[Hashable, list[Figure]] = {}
    for index, figure in enumerate(figures):
        figure = figure.repainted(lambda paint: paint._replace(opacity=1.0))
        key: Hashable = index
        if figure.stroke is None and (chain := _turning_forward(figure.chain)):
            key, figure = "fills", figure._replace(chain=chain, fill_rule="nonzero")
        elif (stroke := figure.stroke) and not figure.fill and stroke.point_widths is None:
            key = stroke.width, stroke.pen.tobytes(), stroke.cap, stroke.join, stroke.miter_limit
        alike.setdefault(key, []).append(figure)
    merged: list[Item] = [
        parts[0]._replace(chain=chains.joined([part.chain for part in parts]))
        for parts in alike.values()
    ]
    return faded(merged, paints.pop().opacity) if paints else []


def _turning_forward(chain: Chain) -> Chain | None:
    """Return it with a winding number of 1 inside. Other shapes could cancel their neighbours."""
    if np.count_nonzero(chain.starts) > 1:
        return None
    corners, _ = chains.flattened(chain.points, _TOLERANCE)
    corners = corners[np.any(corners != np.roll(corners, 1, axis=0), axis=1)]
    if not 3 <= len(corners) <= _MOST_CORNERS or _touches_itself(corners):
        return None
    return chain if chains.area(corners) > 0 else chain._replace(points=chain.points[::-1])


def _touches_itself(corners: np.ndarray) -> bool:
    ends = np.roll(corners, -1, axis=0)
    a, b = corners @ [1, 1j], ends @ [1, 1j]
    sides = [((each - a[:, None]) * np.conj(b - a)[:, None]).imag for each in (a, b)]
    is_near = np.all(np.minimum(corners, ends)[:, None] <= np.maximum(corners, ends), axis=-1)
    straddles = (sides[0] * sides[1] <= 0) & is_near
    meets = np.triu(straddles & straddles.T, 2)
    meets[0, -1] = False  # Neighbours.
    return bool(meets.any())
