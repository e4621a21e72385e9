"""Finds the framework of a call from its arguments, and makes constants of the others' tensors."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tf_glrender._core.backend import Setting, backend, setting_of
from tf_glrender._core.frameworks import DEFAULT, FRAMEWORKS, TITLES, VARIABLE, part_of
from tf_glrender._core.records import Record

_PACKAGES = {name: name for name in FRAMEWORKS} | {"jaxlib": "jax"}

# What a type is, if it is not a framework's tensor. Keras's variables hold one, as their `value`.
_ITEMS, _VALUES, _VARIABLE, _OTHER = "items", "values", "variable", "other"


class _Kinds(dict[type, str]):
    def learn(self, value: Any) -> str:
        packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
        framework = next((_PACKAGES[name] for name in packages if name in _PACKAGES), None)
        if isinstance(value, list | tuple | Mapping):
            kind = _VALUES if isinstance(value, Mapping) else _ITEMS
        elif not hasattr(type(value), "shape"):
            kind = _OTHER
        else:
            kind = framework or (_VARIABLE if hasattr(value, "assign") else _OTHER)
        self[type(value)] = kind
        return kind

    def of(self, value: Any) -> str:
        return self.get(type(value)) or self.learn(value)


_kinds = _Kinds()


def choose(function: str, arguments: Any, framework: str | None = None) -> tuple[Setting, Any]:
    """Return the setting for these nested arguments, and them as it takes them.

    Tensors that are traced or need a gradient decide. Failing those, any that are not the default
    framework's do, since lists alone, as for a camera, give the default's.
    """
    found: dict[str, list[Any]] = {}
    _collect(arguments, found)
    has_variables = found.pop(_VARIABLE, None)
    if not found and framework in (None, backend.setting.framework):
        return backend.setting, arguments
    if framework is None:
        framework = next(iter(found)) if len(found) == 1 else max(found, key=_claim_in(found))
    if len(found) > (framework in found) or (has_variables and framework != "tensorflow"):
        arguments = _replaced(arguments, _converter(function, framework))
    device = part_of(framework, "backend").device_for(found.get(framework, ()))
    return setting_of(framework, device), arguments


def _claim_in(found: Mapping[str, list[Any]]) -> Callable[[str], tuple[bool, bool]]:
    return lambda name: (any(map(part_of(name, "backend").is_live, found[name])), name != DEFAULT)


def _collect(values: Iterable[Any], found: dict[str, list[Any]]) -> None:
    for value in values:
        kind = _kinds.get(type(value)) or _kinds.learn(value)
        if kind is _OTHER:
            continue
        if kind is _ITEMS or kind is _VALUES:
            _collect(value if kind is _ITEMS else value.values(), found)
            continue
        found.setdefault(kind, []).append(value)
        if kind is _VARIABLE:
            _collect([value.value], found)


def _converter(function: str, framework: str) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        kind = _kinds.of(value)
        if kind is _VARIABLE:
            return convert(part_of(_kinds.of(value.value), "backend").read_variable(value))
        if kind in (framework, _OTHER):
            return value
        other = part_of(kind, "backend")
        if other.is_live(value):
            raise TypeError(
                f"{function}: a {TITLES[kind]} tensor of shape {list(value.shape)} is traced or "
                f"needs a gradient, but the call is {TITLES[framework]}'s; give it tensors of one "
                f"framework, and set {VARIABLE} to the one that lists and arrays should go to"
            )
        return other.known_value(setting_of(kind, None).call(other.convert, [value], {}))

    return convert


def as_arrays(function: str, arguments: Any) -> Any:
    """Return nested arguments with NumPy arrays in place of their dense tensors and variables."""

    def read(value: Any) -> Any:
        if _kinds.of(value) is _OTHER:
            return value
        setting, (value,) = choose(function, [value])
        return setting.call(_read, (function, value), {})

    return _replaced(arguments, read)


def _read(function: str, value: Any) -> Any:
    if backend.pad_ragged(value)[0] is not value:
        return value
    if (array := backend.known_value(backend.convert(value))) is None:
        raise TypeError(
            f"{function}: a tensor has no value while tracing; call this outside tf.function, "
            "jax.jit and the like"
        )
    return array


def _replaced(value: Any, convert: Callable[[Any], Any]) -> Any:
    """What holds nothing new stays the same object, and so keeps what it has cached."""
    kind = _kinds.of(value)
    if kind is not _ITEMS and kind is not _VALUES:
        return convert(value)
    old = list(value.values() if kind is _VALUES else value)
    new = [_replaced(item, convert) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if kind is _VALUES:
        return dict(zip(value, new, strict=True))
    if isinstance(value, Record) or hasattr(value, "_fields"):
        return type(value)(*new)
    return tuple(new) if isinstance(value, tuple) else new
