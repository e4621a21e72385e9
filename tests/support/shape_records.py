"""A SavedModel whose function takes and returns every record of a 2D scene.

`python -m support.shape_records FOLDER` writes it there, with what it gives.
"""

import io
import sys
from pathlib import Path

import numpy as np

import tf_glrender as glr
from support import growing_records, op_table

SVG = """<svg viewBox="0 0 12 10"><linearGradient id="g"><stop stop-color="red"/>
<stop offset="1"/></linearGradient><rect x="2" y="1" width="4" height="3" fill="url(#g)"/></svg>"""


def make_shapes(cap="butt"):
    boxes, points, color, width, *_ = (each[0] for each in op_table.IN_A_SCENE)
    stops = glr.io.load_svg(io.StringIO(SVG)).shapes[0].color
    return [
        glr.Polygons(points, color=stops, fill_rule="evenodd"),
        op_table.make_artwork(boxes, points, color, width),
        glr.Polylines(np.float32([[[3, 9], [9, 9]]]), width=width, cap=cap),
    ]


def render(shapes):
    return glr.draw(shapes, op_table.SIZE, channels=4), shapes


def results(model):
    image, returned = model.render(make_shapes())
    return {
        "image": image,
        "image of the returned shapes": render(returned)[0],
        "image with another cap": model.render(make_shapes("square"))[0],
    }


if __name__ == "__main__":
    growing_records.write(Path(sys.argv[1]), render, results)
