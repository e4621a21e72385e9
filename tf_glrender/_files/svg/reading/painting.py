"""From a shape's geometry and style to its fill and its stroke."""

from collections.abc import Callable

import numpy as np

from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.chains import Chain
from tf_glrender._files.svg.figures import Figure, Item, Paint, Stroke
from tf_glrender._files.svg.reading import values
from tf_glrender._files.svg.reading.dashes import dashed
from tf_glrender._files.svg.reading.document import DIAGONAL, Context, Document
from tf_glrender._files.svg.reading.source import Element


def painted(
    document: Document,
    element: Element,
    context: Context,
    chain: Chain,
    paint: Callable[[str], Paint | None],
    markers: list[Item],
) -> list[Item]:
    """Return them in the painting order. `chain` is in the element's coordinates."""
    style = context.style
    whole = Figure(chain.moved(context.matrix), fill_rule=style["fill-rule"], ids=context.ids)
    fill, ink = (
        x and x.faded(style[f"{k}-opacity"]) for k in ("fill", "stroke") for x in [paint(k)]
    )
    parts: dict[str, list[Item]] = {"markers": markers}
    if fill and fill.opacity > 0 and element.tag != "line":
        parts["fill"] = [whole._replace(fill=fill)]
    width = document.pixels(style["stroke-width"], context, DIAGONAL)
    if ink and ink.opacity > 0 and width > 0:
        is_fixed = style["vector-effect"] == "non-scaling-stroke"
        pen = matrices.IDENTITY if is_fixed else context.matrix
        cap, join = style["stroke-linecap"], style["stroke-linejoin"]
        stroke = Stroke(ink, width, pen[:2, :2], cap, join, style["stroke-miterlimit"])
        pattern = [document.pixels(each, context, DIAGONAL) for each in style["stroke-dasharray"]]
        order = [name for name in style["paint-order"] if name == "stroke" or parts.get(name)]
        if 0 < sum(pattern) < np.inf:
            dashes = dashed(
                whole.chain if is_fixed else chain,
                pattern,
                document.pixels(style["stroke-dashoffset"], context, DIAGONAL),
                0 if cap == "butt" else width / 500,
                document.attribute(element, "pathLength", values.number),
                document.budget,
            )
            if dashes:
                parts["stroke"] = [whole._replace(chain=dashes.moved(pen), stroke=stroke)]
        elif "fill stroke" in " ".join(order):
            parts["fill"] = [whole._replace(fill=fill, stroke=stroke)]
        else:
            parts["stroke"] = [whole._replace(stroke=stroke)]
    return [item for name in style["paint-order"] for item in parts.get(name, ())]
