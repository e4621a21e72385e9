"""A vector drawing, as groups that `draw` takes."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from tf_glrender._core.sizes import as_size
from tf_glrender._files.svg import stacking
from tf_glrender._files.svg.packing import Ids, pack
from tf_glrender._files.svg.reading.budget import TooLargeError
from tf_glrender._shapes.groups import Paths, Sheet


@dataclasses.dataclass(frozen=True, eq=False)
class Drawing:
    """What `load_svg` returns.

    Attributes:
        shapes: `Paths` of NumPy arrays in painting order, which paint premultiplied RGBA, and a
            `Sheet` wherever a clip, a mask or a shared opacity needs one.
        box: (left, top, width, height) of the page, in the shapes' coordinates; [B,4] in a batch.
        ids: for each id in the file, the places of the shapes that its element draws. The place
            (group, index) is `shapes[group].points[index]`. Each sheet around the group puts its
            own index in front, and a batch puts the drawing's before the last.
    """

    shapes: list[Paths | Sheet]
    box: Any
    ids: Ids = dataclasses.field(default_factory=dict)

    def fit(self, size: Sequence[int]) -> np.ndarray:
        """Return the transform that centres the page in (height, width), as large as fits.

        It is [2,3], or [B,2,3] for a batch.
        """
        pixels = np.array(as_size("fit: size", size))[::-1]
        corner, extent = np.split(np.asarray(self.box, float), 2, axis=-1)
        scale = np.min(pixels / np.maximum(extent, 1e-30), axis=-1, keepdims=True)
        shift = pixels / 2 - scale * (corner + extent / 2)
        return np.concatenate([scale[..., None] * np.eye(2), shift[..., None]], axis=-1)

    @staticmethod
    def stack(
        drawings: Iterable["Drawing"],
        *,
        count: int | None = None,
        length: int | None = None,
        stops: int | None = None,
    ) -> "Drawing":
        """Return a batch of drawings, which one `draw` paints.

        Without sheets, its `shapes` are one `Paths` whose fields and types are always the same, so
        one trace of a `tf.function` serves every batch of that padded shape.

        Args:
            drawings: as `load_svg` returns them.
            count, length, stops: pad each group to this many shapes, points in a shape, and stops
                in a gradient. By default, to just enough.
        """
        return Drawing(*stacking.stack(list(drawings), count=count, length=length, stops=stops))


def read_svg(file: str | os.PathLike[str] | IO[Any]) -> Drawing:
    from tf_glrender._files.svg.reading import page  # Most programs never need a CSS parser.

    name, contents = _read(file)
    ids: Ids = {}
    try:
        with np.errstate(all="ignore"):  # What overflows is not finite, and so draws nothing.
            items, box, lost = page.read(contents)
            shapes = pack(items, ids)
    except (TooLargeError, RecursionError) as error:
        cause = error if isinstance(error, TooLargeError) else "its parts are nested too deep"
        raise ValueError(f"load_svg: {name} is refused: {cause}; simplify or split it") from None
    except (ValueError, ArithmeticError) as error:
        raise ValueError(
            f"load_svg: {name} is not a valid SVG file: {error}; export it as plain SVG"
        ) from error
    if lost:
        message = f"load_svg: {name} has what cannot be drawn: {', '.join(sorted(lost))}"
        warnings.warn(message, stacklevel=3)
    return Drawing(shapes, box, ids)


def _read(file: Any) -> tuple[str, bytes | str]:
    """Return how messages name the file, and its contents."""
    if hasattr(file, "read"):
        name = getattr(file, "name", None)
        return f"'{name}'" if isinstance(name, str) else "the open file", file.read()
    if not isinstance(file, str | os.PathLike) or str(file).lstrip().startswith("<"):
        kind = "markup" if isinstance(file, str) else type(file).__name__
        raise TypeError(
            f"load_svg: path must be a path or an open file, got {kind}; wrap a file's contents in "
            "io.StringIO or io.BytesIO"
        )
    return f"'{file}'", Path(file).read_bytes()
