"""The fields of one scene's records, as NumPy arrays, shape by shape."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.backend import backend
from tf_glrender._core.conversion import as_tensor, is_list
from tf_glrender._core.records import fields_of
from tf_glrender._files.svg import matrices
from tf_glrender._files.svg.figures import Place
from tf_glrender._shapes.records import CHOICES

Shape = tuple[int | None, ...]

_COLORS = ("value", "color", "outline", "colors", "background")


class Setting(NamedTuple):
    """What holds for all the shapes of a list."""

    label: str  # How a message about them starts.
    channels: int | None  # None in a clip, where paint is ignored.
    matrix: np.ndarray = matrices.IDENTITY
    ids: Mapping[Place, tuple[str, ...]] = {}
    place: Place = ()
    in_mask: bool = False


def to_numpy(label: str, value: Any) -> np.ndarray:
    """Colours of uint8 count from 0 to 1."""
    if is_list(value) and not all(isinstance(each, int | float | str) for each in value):
        rows = [to_numpy(label, each) for each in value]
        if len({row.shape for row in rows}) > 1:
            raise TypeError(f"{label} has rows of several lengths; pad them, or make it ragged")
        return np.array(rows)
    if not isinstance(value, np.ndarray | np.generic | int | float | str | list | tuple):
        value = backend.known_value(as_tensor(label, backend.pad_ragged(value)[0]))
        if value is None:
            raise TypeError(f"{label} has no value while tracing; call this outside tf.function")
    array = np.asarray(value)
    return array / 255 if array.dtype == np.uint8 and label.endswith(_COLORS) else array


def read_array(label: str, value: Any, shape: Shape) -> np.ndarray:
    """Return it in this shape, in which None is any extent. An extent of 1 is shared."""
    array = given = to_numpy(label, value)
    if array.ndim == len(shape) + 1 and len(array) != 1:
        raise ValueError(
            f"{label} has shape {list(array.shape)}, which is a batch of {len(array)}; give one "
            "scene, by taking one index of each field that has a batch axis"
        )
    array = array[0] if array.ndim == len(shape) + 1 else array
    array = array.reshape((1,) * (len(shape) - array.ndim) + array.shape)
    wanted = [
        own if extent is None else extent for extent, own in zip(shape, array.shape, strict=False)
    ]
    try:
        return np.broadcast_to(array, wanted)
    except ValueError:
        shown = ", ".join("any" if extent is None else str(extent) for extent in shape)
        raise ValueError(f"{label} must have shape [{shown}], got {list(given.shape)}") from None


def read_transform(label: str, value: Any) -> np.ndarray:
    if value is None:
        return matrices.IDENTITY
    if not np.isfinite(rows := read_array(label, value, (2, 3))).all():
        raise ValueError(f"{label} must be finite, got {rows.tolist()}")
    return np.vstack([rows, [0, 0, 1]])


class Fields:
    """Of a group, or of a gradient for `count` shapes."""

    def __init__(self, label: str, record: Any, count: int | None = None) -> None:
        self.label = label
        self._given = fields_of(record)
        self._arrays: dict[tuple[str, Shape], np.ndarray] = {}
        if count is not None:
            self.count = count
            return
        name, shape = ("boxes", (None, 5)) if self.has("boxes") else ("points", (None, None, 2))
        geometry, present = backend.pad_ragged(self._given[name], 5 if name == "boxes" else 2)
        self._geometry = read_array(label + name, geometry, shape).astype(float)
        self.count, self._length = self._geometry.shape[:2]
        if present is not None:
            present = read_array(label + name, present, shape[:-1]).reshape(
                self._geometry.shape[:-1]
            )
            self._given["lengths"] = present * 5 if name == "boxes" else present.sum(-1)

    def has(self, name: str) -> bool:
        return self._given.get(name) is not None

    def shapes(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the index of each valid shape, and its box or its points."""
        for index, rows in enumerate(self._geometry):
            if self.row("valid", index):
                length = self.row("lengths", index, default=self._length)
                if not 0 <= length <= self._length:
                    raise ValueError(
                        f"{self.label}lengths must be from 0 to the {self._length} points, got "
                        f"{length}; pad the points to the longest"
                    )
                yield index, rows[: int(length)]

    def array(self, name: str, shape: Shape = ()) -> np.ndarray:
        """[N], and then `shape`."""
        if (name, shape) not in self._arrays:
            array = read_array(self.label + name, self._given[name], (self.count, *shape))
            self._arrays[name, shape] = array
        return self._arrays[name, shape]

    def row(self, name: str, index: int, shape: Shape = (), default: Any = None) -> Any:
        return self.array(name, shape)[index] if self.has(name) else default

    def along(self, name: str, index: int, length: int) -> np.ndarray:
        """Return a field that has a number for each point, or else zeros."""
        return self.row(name, index, (self._length,), np.zeros(length))[:length]

    def choice(self, name: str, index: int) -> str:
        value = self.row(name, index, default=0)
        return str(value) if isinstance(value, str) else CHOICES[name][value]
