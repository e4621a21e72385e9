"""Takes the columns that both kinds of PLY file have."""

from collections.abc import Sequence

import numpy as np

from tf_glrender._files.links import Links
from tf_glrender._files.ply_elements import Column
from tf_glrender._files.splats.encodings import STORED_HARMONIC_COUNTS, admit, blocks

Table = dict[str, Column]


def count_rows(table: Table) -> int:
    return next((len(column.sizes) for column in table.values()), 0)


def stack(table: Table, names: Sequence[str], dtype: type = np.float32) -> np.ndarray:
    """Return [rows,len(names)]."""
    stacked: np.ndarray = np.empty((count_rows(table), len(names)), dtype)
    _fill(stacked, table, names)
    return stacked


def _fill(target: np.ndarray, table: Table, names: Sequence[str]) -> None:
    for name in names:
        if name not in table:
            raise ValueError(f"it has no property '{name}'")
        if len(table[name].values) != len(target):
            raise ValueError(f"'{name}' does not hold one number for each of {len(target):,} rows")
    for rows in blocks(len(target)):
        for place, name in enumerate(names):
            target[rows, place] = table[name].values[rows]


def higher_harmonics(table: Table, count: int, links: Links) -> np.ndarray:
    """Return [count,K,3] with the table's `f_rest`, and zeros for the first harmonic."""
    found = sum(name.startswith("f_rest_") for name in table)
    if found not in (expected := [3 * (each - 1) for each in STORED_HARMONIC_COUNTS]):
        raise ValueError(f"it has {found} 'f_rest' properties, and not one of {expected}")
    higher = found // 3  # A file has all of red first, then green, then blue.
    kept = admit(count, 1 + higher, links)
    names = [f"f_rest_{color * higher + term}" for term in range(kept - 1) for color in range(3)]
    harmonics = np.zeros((count, kept, 3), np.float32)
    _fill(harmonics.reshape(count, -1)[:, 3:], table, names)
    return harmonics
