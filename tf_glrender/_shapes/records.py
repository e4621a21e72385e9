"""What the records of 2D scenes share: styles that are data, and batches that tf.data makes."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from tf_glrender._core.checks import check_choice
from tf_glrender._core.conversion import is_on_host
from tf_glrender._core.frameworks import dynamo_helper
from tf_glrender._core.records import WITNESS, Record

_Kind = TypeVar("_Kind", bound="FlatRecord")

# A choice is held as its place in its list, which is therefore part of the stored format.
CHOICES: dict[str, Sequence[str]] = {
    "fill_rule": ("nonzero", "evenodd"),
    "units": ("pixels", "scene"),
    "cap": ("butt", "round", "square"),
    "join": ("miter", "round", "bevel"),
    "spread": ("pad", "reflect", "repeat"),
    "kind": ("solid", "linear", "radial"),
}


class FlatRecord(Record):
    """A record whose defaults are held too, so that two of them fit into one dataset.

    A field that is added later must default to None, which is not held.
    """

    _ranks: ClassVar[dict[str, int]] = {}  # Of the fields that may omit axes, without B.
    _settings = (*CHOICES, "channel", "valid", "closed", "stroked", "starts", "lengths")

    @classmethod
    def _holding(cls: type[_Kind], **arguments: Any) -> _Kind:
        held = {
            name: _encode(f"{cls.__name__}: {name}", x, CHOICES[name])
            if name in CHOICES
            else _as_leaf(x)
            for name, x in arguments.items()
            if x is not None and name not in cls._options
        }
        held |= {f"{name}={arguments[name]!r}": () for name in cls._options}
        return tuple.__new__(cls, (held | {WITNESS: 0},))

    def __getattr__(self, name: str) -> Any:
        if name not in self._defaults or name in self._options:
            return super().__getattr__(name)
        value = self._held(name)
        if name in CHOICES and value is not None and dynamo_helper() is None and is_on_host(value):
            names = np.array(CHOICES[name])[value].tolist()
            return tuple(names) if isinstance(names, list) else names
        return value

    def _held(self, name: str) -> Any:
        """Return a field, or None. A choice is its number."""
        value: Any = self[0].get(name)
        if getattr(self[0][WITNESS], "shape", ()) != () and hasattr(value, "shape"):
            while 0 < len(value.shape) <= self._ranks.get(name, 0):
                value = value[:, None]
        return value

    def _all_held(self) -> dict[str, Any]:
        return {name: self._held(name) for name in self._defaults if name not in self._options}


def _as_leaf(value: Any) -> Any:
    """A dataset would take a tuple of numbers apart, and batch each of them."""
    return list(value) if type(value) is tuple and value and is_on_host(value) else value


def _encode(label: str, value: Any, choices: Sequence[str]) -> Any:
    if isinstance(value, str):
        check_choice(label, value, choices)
        return np.array(choices.index(value), np.uint8)
    if hasattr(value, "dtype") and not is_on_host(value):
        if "int" not in str(value.dtype):
            raise TypeError(f"{label} as a tensor must hold integers, its places in {choices}")
        return value
    given = np.asarray(value)
    if given.dtype.kind in "iu" and np.all((given >= 0) & (given < len(choices))):
        return given.astype(np.uint8)
    for choice in set(given.reshape(-1).tolist()):
        check_choice(label, choice, choices)
    return (given.astype(str)[..., None] == choices).argmax(-1).astype(np.uint8)
