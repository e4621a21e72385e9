"""`render`: a mesh or splats as a viewer shows them, or an SVG file."""

import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

import tf_glrender as glr
from tf_glrender._cli import splat_viewer, viewer
from tf_glrender._cli.pictures import to_picture
from tf_glrender._files.file_types import MESH_TYPES, SPLAT_TYPES, holds_splats

_SVG_TYPES = ("svg", "svgz")

_Contents = TypeVar("_Contents")


def run(
    file: Path,
    output: Path,
    size: Sequence[int],
    camera: int | None,
    engine: str,
    root: Path | None,
) -> int:
    """Write the picture."""
    types = tuple(dict.fromkeys([*MESH_TYPES, *SPLAT_TYPES, *_SVG_TYPES]))
    if holds_splats(file):
        if camera is not None:
            raise ValueError(f"'{file}' has 0 cameras, got --camera {camera}")
        splats = _load(lambda: glr.io.load_splats(file))
        picture = to_picture(splat_viewer.show(splats, size))
        contents = f"{len(splats.means):,} Gaussians"
    elif file.suffix[1:].lower() not in types:
        raise ValueError(f"the file must end in one of {types}, got '{file}'; convert it")
    elif file.suffix[1:].lower() in _SVG_TYPES:
        picture, contents = _render_svg(_load(lambda: glr.io.load_svg(file)), size, engine)
    else:
        scene = _load(lambda: glr.io.load_scene(file, root=root))
        if camera is not None and camera > len(scene.cameras):
            raise ValueError(f"'{file}' has {len(scene.cameras)} cameras, got --camera {camera}")
        own = None if camera is None else scene.cameras[camera - 1]
        picture = to_picture(viewer.show(scene, size, own, engine))
        contents = f"{viewer.count_triangles(scene):,} triangles"
    picture.save(output)
    print(f"Wrote {output}: {contents} at {size[0]} x {size[1]}.")
    return 0


def _load(reader: Callable[[], _Contents]) -> _Contents:
    """Print each of the reader's warnings as one line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        contents = reader()
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    return contents


def _render_svg(
    drawing: glr.io.Drawing, size: Sequence[int], engine: str
) -> tuple[Image.Image, str]:
    image = glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4, engine=engine)
    color, alpha = np.split(np.asarray(image).reshape(*size, 4), [3], axis=-1)
    picture = to_picture(np.concatenate([color / np.maximum(alpha, 1e-6), alpha], axis=-1))
    return picture, f"{_count_shapes(drawing.shapes):,} shapes"


def _count_shapes(shapes: Sequence[glr.Paths | glr.Sheet]) -> int:
    return sum(
        _count_shapes(each.shapes) if isinstance(each, glr.Sheet) else len(each.points)
        for each in shapes
    )
