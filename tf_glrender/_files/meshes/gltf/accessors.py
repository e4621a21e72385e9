"""Turns a glTF accessor into an array."""

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.meshes.gltf.document import Document, Entry, natural

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_COLUMNS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessor:
    """Rows of numbers. Only those that are asked for are copied, as many primitives may share them.

    Args:
        columns: the widths that its use allows.
        unpacked: its rows, if Draco holds them.
    """

    def __init__(
        self, document: Document, index: int, *columns: int, unpacked: np.ndarray | None = None
    ) -> None:
        self._document, self._index, self._unpacked = document, index, unpacked
        self._entry = entry = document.entry("accessors", index)
        self._dtype = _component_type(entry)
        self._columns = _COLUMNS.get(entry.get("type", ""), 0)
        if self._columns not in columns:
            raise ValueError(
                f"accessor {index} is a {entry.get('type')}, which does not fit its use"
            )
        if unpacked is not None and unpacked.shape[1:] != (self._columns,):
            raise ValueError(f"accessor {index} does not fit its Draco data")
        self.count = natural(entry, "count") if unpacked is None else len(unpacked)

    def check_count(self) -> int:
        """Return the count, once a buffer or a bound has shown that memory may be spent on it."""
        if "bufferView" in self._entry:
            self._stored()
        elif self._unpacked is None:
            self._document.links.budget.spend(Bound.UNBACKED_ROWS, self.count)
        return self.count

    def integers(self, rows: np.ndarray | None = None) -> np.ndarray:
        values = self._select(rows)
        if values.dtype.kind not in "iu":
            raise ValueError(f"accessor {self._index} holds indices that are not integers")
        return values.astype(np.int64)

    def floats(self, rows: np.ndarray | None = None, *, are_shares: bool = False) -> np.ndarray:
        """Return float32. `are_shares` normalizes integers even if the file forgets to say so."""
        values = self._select(rows)
        if values.dtype.kind == "f" or not (are_shares or self._entry.get("normalized")):
            return values.astype(np.float32, copy=False)
        return np.maximum(values / np.iinfo(values.dtype).max, -1).astype(np.float32)

    def _select(self, rows: np.ndarray | None) -> np.ndarray:
        """Return a copy of the given rows, or of all."""
        values = self._stored().copy() if rows is None else self._stored()[rows]
        if values.dtype.kind != "f":  # DracoPy widens 16-bit integers.
            values = values.astype(self._dtype, copy=False)
        if "sparse" in self._entry and len((sparse := self._sparse())[0]):
            places, replacements = sparse
            rows = np.arange(self.count) if rows is None else rows
            found = np.minimum(np.searchsorted(places, rows), len(places) - 1)
            is_replaced = places[found] == rows
            values[is_replaced] = replacements[found[is_replaced]]
        return values

    def _stored(self) -> np.ndarray:
        if self._unpacked is not None:
            return self._unpacked
        if "bufferView" not in self._entry:
            return np.broadcast_to(np.zeros((), self._dtype), (self.count, self._columns))
        return self._strided(self._entry, self._dtype, self.count, self._columns)

    def _sparse(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that are replaced, in order, and their values."""
        if self._index not in self._document.sparse:
            sparse = self._entry["sparse"]
            count, indices = natural(sparse, "count"), sparse["indices"]
            places = self._strided(indices, _component_type(indices), count, 1)[:, 0]
            values = self._strided(sparse["values"], self._dtype, count, self._columns)
            if count and not 0 <= places.min() <= places.max() < self.count:
                raise ValueError(f"accessor {self._index} replaces a row that it does not have")
            order = np.argsort(places, kind="stable")
            self._document.sparse[self._index] = places[order].astype(np.int64), values[order]
        return self._document.sparse[self._index]

    def _strided(self, entry: Entry, dtype: np.dtype, count: int, columns: int) -> np.ndarray:
        view, width = entry["bufferView"], columns * dtype.itemsize
        data, offset = self._document.view(view), natural(entry, "byteOffset", 0)
        stride = natural(self._document.entry("bufferViews", view), "byteStride", 0) or width
        if stride < width or offset + (count - 1) * stride + width > len(data):
            raise ValueError(
                f"the {count:,} rows of accessor {self._index} do not fit in buffer view {view}"
            )
        return np.ndarray((count, columns), dtype, data, offset, (stride, dtype.itemsize))


def _component_type(entry: Entry) -> np.dtype:
    if (code := entry.get("componentType")) not in _TYPES:
        raise ValueError(f"{code!r:.20} is not a 'componentType'")
    return np.dtype(_TYPES[code])
