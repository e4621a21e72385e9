"""Keeps what Python must read, such as a material's filter, out of a record's leaves.

JAX takes every other record apart as the named tuple that it is.
"""

from collections.abc import Collection
from typing import Any

import jax
import numpy as np

from tf_glrender._core.records import SETTINGS, WITNESS, Record


def _is_setting(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim == 0
    return isinstance(value, int | str)


def _register(kind: Any, settings: Collection[str]) -> None:
    def flatten(record: Any) -> tuple[list[tuple[Any, Any]], Any]:
        fields = dict(sorted(record[0].items())) if isinstance(record, Record) else record._asdict()
        if type(fields.get(WITNESS)) is int:
            fields[WITNESS] = float(fields[WITNESS])  # jax.grad refuses an int.
        fixed = {
            name: (np.asarray(x).item(), getattr(x, "dtype", None))
            for name, x in fields.items()
            if name in settings and _is_setting(x)
        }
        names = tuple(name for name in fields if name not in fixed)
        children = [(jax.tree_util.GetAttrKey(name), fields[name]) for name in names]
        return children, (names, tuple(fixed.items()))

    def unflatten(structure: Any, children: Any) -> Any:
        names, fixed = structure
        fields = dict(zip(names, children, strict=True))
        fields |= {name: x if dtype is None else np.array(x, dtype) for name, (x, dtype) in fixed}
        return kind(fields) if issubclass(kind, Record) else kind(**fields)

    jax.tree_util.register_pytree_with_keys(kind, flatten, unflatten)


for _kind, _settings in SETTINGS.items():
    _register(_kind, _settings)
