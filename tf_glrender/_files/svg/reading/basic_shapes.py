"""The geometry of each element that is a shape."""

from tf_glrender._files.svg.reading.document import DIAGONAL, Context, Document, X, Y
from tf_glrender._files.svg.reading.path_data import Geometry, Pen, trace
from tf_glrender._files.svg.reading.source import Element

SHAPES = frozenset({"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"})


def geometry_of(document: Document, element: Element, context: Context) -> Geometry | None:
    def pair(x: str, y: str) -> complex:
        return complex(
            *(document.length(element, *each) for each in [(x, context, X), (y, context, Y)])
        )

    def radii() -> complex:
        """One that is missing or negative is the other."""
        rx = document.length(element, "rx", context, X, -1.0)
        ry = document.length(element, "ry", context, Y, -1.0)
        return complex(max(ry, 0) if rx < 0 else rx, max(rx, 0) if ry < 0 else ry)

    pen = Pen()
    if element.tag == "rect":
        _rectangle(pen, pair("x", "y"), pair("width", "height"), radii())
    elif element.tag == "circle":
        _ellipse(pen, pair("cx", "cy"), document.length(element, "r", context, DIAGONAL) * (1 + 1j))
    elif element.tag == "ellipse":
        _ellipse(pen, pair("cx", "cy"), radii())
    elif element.tag == "line":
        pen.move(pair("x1", "y1"))
        pen.line(pair("x2", "y2"))
    elif data := element.get("d" if element.tag == "path" else "points", "").strip():
        if not trace(data if element.tag == "path" else f"M{data}", pen) and data != "none":
            document.lost.add("path data after an error")
        if element.tag == "polygon" and pen.geometry():
            pen.close()
    return pen.geometry()


def _ellipse(pen: Pen, center: complex, radii: complex) -> None:
    if radii.real > 0 and radii.imag > 0:
        pen.move(center + radii.real)
        for spoke in (radii.imag * 1j, -radii.real, -radii.imag * 1j, radii.real):
            pen.arc(radii, 0, False, True, center + spoke)
        pen.close()


def _rectangle(pen: Pen, corner: complex, size: complex, radii: complex) -> None:
    if size.real <= 0 or size.imag <= 0:
        return
    rx, ry = min(radii.real, size.real / 2), min(radii.imag, size.imag / 2)
    rx, ry = (rx, ry) if rx and ry else (0, 0)
    pen.move(corner + rx)
    for apex, before, after in [
        (size.real, -rx, ry * 1j),
        (size, -ry * 1j, -rx),
        (size.imag * 1j, rx, -ry * 1j),
        (0, ry * 1j, rx),
    ]:
        pen.line(corner + apex + before)
        pen.arc(complex(rx, ry), 0, False, True, corner + apex + after)
    pen.close()
