"""The form of records that models can store, and that can gain fields later.

Frameworks take named tuples apart and put them together again, and a SavedModel holds their fields'
names. So a record is a named tuple of one field, a dict of just what differs from the defaults.
Options stand in its keys, where nothing mistakes them for tensors.
"""

import ast
import functools
import inspect
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from tf_glrender._core.frameworks import dynamo_helper

_Kind = TypeVar("_Kind", bound="Record")

_parse = functools.lru_cache(maxsize=256)(ast.literal_eval)

# A number that some records hold. If it has an axis, all fields were stacked along a new one.
WITNESS = "stacked"

# For some types, the fields that are not data when they hold one plain value. Python reads them.
SETTINGS: dict[type, tuple[str, ...]] = {}


class Record(tuple[dict[str, Any]]):
    """A subclass checks its arguments in `__new__`, and returns `cls._holding(...)` of them all."""

    _options: ClassVar[tuple[str, ...]] = ()  # The arguments that are Python values.
    _settings: ClassVar[tuple[str, ...]] = ()
    _fields: ClassVar[tuple[str]]
    _defaults: ClassVar[dict[str, Any]]  # With None for an argument that is required.
    _required: ClassVar[frozenset[str]]

    def __init_subclass__(cls) -> None:
        if "__new__" not in vars(cls):
            return
        if cls._settings:
            SETTINGS[cls] = cls._settings
        construct = cls.__new__
        _, *parameters = inspect.signature(construct).parameters.values()
        cls._defaults = {x.name: None if x.default is x.empty else x.default for x in parameters}
        cls._required = frozenset(x.name for x in parameters if x.default is x.empty)
        cls._fields = (f"{cls.__name__.lower()}_fields",)
        setattr(cls, cls._fields[0], property(lambda self: self[0]))

        @functools.wraps(construct)
        def construct_or_restore(kind: Any, /, *arguments: Any, **named: Any) -> Any:
            given = (*arguments, *named.values())
            if len(given) == 1 and isinstance(given[0], Mapping):
                return tuple.__new__(kind, given)
            if (helper := dynamo_helper()) is not None:
                return helper.construct(kind, arguments, named)
            return construct(kind, *arguments, **named)

        cls.__new__ = construct_or_restore  # type: ignore[method-assign]

    @classmethod
    def _holding(cls: type[_Kind], **arguments: Any) -> _Kind:
        held: dict[str, Any] = {}
        for name, value in arguments.items():
            is_plain = isinstance(value, int | float | str)
            if value is None or (is_plain and value == cls._defaults[name]):
                continue
            held |= {f"{name}={value!r}": ()} if name in cls._options else {name: value}
        return tuple.__new__(cls, (held,))

    def __getattr__(self, name: str) -> Any:
        if name not in self._defaults:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        if name not in self._options:
            return self[0].get(name, self._defaults[name])
        for key in self[0]:
            if key.startswith(f"{name}="):
                helper, text = dynamo_helper(), key[len(name) + 1 :]
                return _parse(text) if helper is None else helper.parse(text)
        return self._defaults[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"{type(self).__name__} cannot change; use _replace({name}=...)")
        super().__setattr__(name, value)

    def _replace(self: _Kind, **changes: Any) -> _Kind:
        """Return a copy with other values for some fields."""
        return type(self)(**fields_of(self) | changes)

    @classmethod
    def _make(cls: type[_Kind], items: Iterable[Any]) -> _Kind:
        return cls(*items)

    def _asdict(self) -> dict[str, Any]:
        return {self._fields[0]: self[0]}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self[0],)

    def __repr__(self) -> str:
        shown = (key if "=" in key else f"{key}={value!r}" for key, value in self[0].items())
        return f"{type(self).__name__}({', '.join(shown)})"


def fields_of(record: Any) -> dict[str, Any]:
    """Return every field of a record or a named tuple, by the name that users know."""
    if isinstance(record, Record):
        return {name: getattr(record, name) for name in record._defaults}
    return record._asdict()


def defaults_of(record: Any) -> dict[str, Any]:
    """Return those of its fields that have one."""
    if isinstance(record, Record):
        return {name: x for name, x in record._defaults.items() if name not in record._required}
    return record._field_defaults


def restored(value: Any, *kinds: Any) -> Any:
    """Return it as one of these kinds, or None. A SavedModel gives back plain named tuples."""
    if type(value) in kinds:
        return value
    fields = getattr(value, "_fields", None)
    return next((kind(*value) for kind in kinds if kind._fields == fields), None)
