"""Walks an SVG document, and lists its fills and strokes in painting order."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import svgelements

from tf_glrender._files.svg import markup
from tf_glrender._files.svg.curves import Contour, Ruler, contours_of
from tf_glrender._shapes.records import CHOICES

_PIXELS_PER_INCH = 96
_MOST_DASHES = 20_000
_UNSUPPORTED = {"clip-path": "clips", "mask": "masks", "filter": "filters", "marker": "markers"}
_UNSUPPORTED |= {f"marker-{place}": "markers" for place in ("start", "mid", "end")}
_UNSUPPORTED |= {"mix-blend-mode": "blend modes"}


class Figure(NamedTuple):
    """One shape of `Paths`."""

    contours: list[Contour]
    color: np.ndarray  # RGBA, not premultiplied.
    pen: np.ndarray
    stroked: bool = False
    fill_rule: str = "nonzero"
    width: float = 0.0
    cap: str = "butt"
    join: str = "miter"
    miter_limit: float = 4.0


class Document:
    """A file's `figures`, its page's `box` (left, top, width, height), and what was `lost`."""

    def __init__(self, path: Path) -> None:
        self.lost: set[str] = set()
        self._markup = markup.read(path, self.lost.add)
        root = svgelements.SVG.parse(
            io.BytesIO(self._markup.text), reify=False, ppi=_PIXELS_PER_INCH
        )
        seen = root if root.viewbox is None else root.viewbox
        self._diagonal = math.hypot(seen.width, seen.height) / math.sqrt(2)
        self.figures = list(self._walk(root, font_size=16.0))
        self.box = (0.0, 0.0, float(root.width), float(root.height))
        if self.figures and not self._markup.has_size:
            points = np.concatenate([c.points() for f in self.figures for c in f.contours])
            margin = max(f.width * np.abs(f.pen).max() for f in self.figures)
            (left, top), (width, height) = (
                points.min(0) - margin,
                np.ptp(points, axis=0) + 2 * margin,
            )
            self.box = (left, top, width, height)

    def _walk(self, element: Any, font_size: float) -> Iterator[Figure]:
        own = element.values.get("attributes", {})
        self.lost.update(
            feature
            for name, feature in _UNSUPPORTED.items()
            if own.get(name, "none") not in ("none", "normal")
        )
        font_size = self._length(own.get("font-size"), font_size, font_size, whole=font_size)
        if isinstance(element, svgelements.Shape):
            figures = list(self._paint(element, font_size))
        else:
            children = element if isinstance(element, list) else []
            figures = [figure for child in children for figure in self._walk(child, font_size)]
        opacity = markup.fraction(own.get("opacity"))
        if 0 < opacity < 1 and len(figures) > 1:
            self.lost.add("group opacity (each shape gets it, so overlaps show)")
        return (figure._replace(color=figure.color * [1, 1, 1, opacity]) for figure in figures)

    def _length(
        self, text: str | None, default: float, font_size: float, whole: float | None = None
    ) -> float:
        if not re.match(r"\s*[-+]?\.?\d", text or ""):
            return default
        value = svgelements.Length(text).value(
            ppi=_PIXELS_PER_INCH,
            relative_length=whole or self._diagonal,
            font_size=font_size,
            font_height=font_size / 2,
        )
        return float(value) if isinstance(value, int | float) else default

    def _color(self, values: dict[str, str], name: str) -> np.ndarray:
        text = values.get(name, "none")
        if not (link := re.match(r"""\s*url\(['"]?#?(.*?)['"]?\)(.*)""", text)):
            color = markup.rgba(text)
        elif link[1] in self._markup.gradients:
            self.lost.add("gradients (drawn in their mean colour)")
            color = self._markup.gradients[link[1]]
        else:
            self.lost.add("patterns")
            color = markup.rgba(link[2].strip() or "none")
        return color * [1, 1, 1, markup.fraction(values.get(f"{name}-opacity"))]

    def _paint(self, shape: Any, font_size: float) -> Iterator[Figure]:
        values, m = shape.values, shape.transform
        contours = list(contours_of(shape.segments(transformed=False)))
        if values.get("visibility") in ("hidden", "collapse"):
            return iter(())
        linear, shift = np.array([[m.a, m.c], [m.b, m.d]], float), np.array([m.e, m.f], float)

        def choose(name: str, field: str, default: str) -> str:
            return values[name] if values.get(name) in CHOICES[field] else default

        fill = Figure(contours, self._color(values, "fill"), linear)
        fill = fill._replace(fill_rule=choose("fill-rule", "fill_rule", "nonzero"))
        limit = re.fullmatch(r"\s*(\d+\.?\d*)\s*", values.get("stroke-miterlimit", ""))
        stroke = Figure(
            contours,
            self._color(values, "stroke"),
            np.eye(2) if values.get("vector-effect") == "non-scaling-stroke" else linear,
            stroked=True,
            width=self._length(values.get("stroke-width"), 1, font_size),
            cap=choose("stroke-linecap", "cap", "butt"),
            join=choose("stroke-linejoin", "join", "miter"),
            miter_limit=float(limit[1]) if limit and float(limit[1]) >= 1 else 4.0,
        )
        figures = [fill] if fill.color[3] > 0 else []
        if stroke.color[3] > 0 and stroke.width > 0:
            order = [w for w in values.get("paint-order", "").split() if w in ("fill", "stroke")]
            figures.insert(
                0 if order[:1] == ["stroke"] else 1, self._dash(stroke, values, font_size)
            )
        return (
            figure._replace(
                contours=[c._replace(curves=c.curves @ linear.T + shift) for c in figure.contours]
            )
            for figure in figures
            if figure.contours
        )

    def _dash(self, stroke: Figure, values: dict[str, str], font_size: float) -> Figure:
        words = values.get("stroke-dasharray", "").replace(",", " ").split()
        pattern = np.array(
            [self._length(word, -1, font_size) for word in words] * (1 + len(words) % 2)
        )
        if not pattern.sum() > 0 or pattern.min() < 0:
            return stroke
        rulers = [Ruler(contour) for contour in stroke.contours]
        if sum(ruler.length for ruler in rulers) / pattern.mean() > 2 * _MOST_DASHES:
            self.lost.add(f"more than {_MOST_DASHES:,} dashes in one stroke (drawn solid)")
            return stroke
        offset = self._length(values.get("stroke-dashoffset"), 0, font_size)
        shortest = 0 if stroke.cap == "butt" else stroke.width / 500
        return stroke._replace(
            contours=[d for r in rulers for d in r.dashes(pattern, offset, shortest)]
        )
