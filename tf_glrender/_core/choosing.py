"""Finds the framework of a call from its arguments, and makes constants of the others' tensors."""

from collections.abc import Callable, Mapping
from typing import Any

from tf_glrender._core.backend import Setting, backend, setting_of
from tf_glrender._core.frameworks import DEFAULT, FRAMEWORKS, TITLES, VARIABLE, part_of
from tf_glrender._core.library import native

_PACKAGES = {name: name for name in FRAMEWORKS} | {"jaxlib": "jax"}

# What a value is, if it is not a framework's tensor. Keras's variables hold one, as their `value`.
_ITEMS, _VALUES, _VARIABLE, _OTHER = "items", "values", "variable", "other"

_kinds: dict[type, str] = {}
_other_types: set[type] = set()
_tensorflows_types: set[type] = set()  # With the others.


def _kind_of(value: Any) -> str:
    return _kinds.get(type(value)) or _learn(value)


def _kind_of_type(kind: type) -> str:
    if not hasattr(kind, "shape"):
        return _OTHER
    packages = [each.__module__.partition(".")[0] for each in kind.__mro__]
    other = _VARIABLE if "keras" in packages and hasattr(kind, "assign") else _OTHER
    return next((_PACKAGES[name] for name in packages if name in _PACKAGES), other)


def _learn(value: Any) -> str:
    if isinstance(value, list | tuple | Mapping):
        kind = _VALUES if isinstance(value, Mapping) else _ITEMS
    else:
        kind = _kind_of_type(type(value))
    if kind is _OTHER:
        _other_types.add(type(value))
    if kind is _OTHER or (_kind_of(value.value) if kind is _VARIABLE else kind) == "tensorflow":
        _tensorflows_types.add(type(value))
    _kinds[type(value)] = kind
    return kind


def stays_in_tensorflow(arguments: Any) -> bool:
    """A quick test, which may say no where `choose` would find that it does."""
    is_there = backend.setting.framework == "tensorflow"
    return is_there and not native.find_leaves(arguments, _tensorflows_types)


def choose(function: str, arguments: Any, framework: str | None = None) -> tuple[Setting, Any]:
    """Return the setting for these nested arguments, and them as it takes them.

    Tensors that are traced or need a gradient decide. Failing those, any that are not the default
    framework's do, since lists alone, as for a camera, give the default's.
    """
    found: dict[str, list[Any]] = {}
    _collect(arguments, found)
    has_variables = found.pop(_VARIABLE, None)
    if not found and framework in (None, backend.setting.framework):
        if backend.setting.device is not None:  # A call within a call stays on its device.
            return backend.setting, arguments
        framework = backend.setting.framework
    if framework is None:
        framework = next(iter(found)) if len(found) == 1 else max(found, key=_claim_in(found))
    if len(found) > (framework in found) or (has_variables and framework != "tensorflow"):
        arguments = _replaced(arguments, _converter(function, framework))
    device = part_of(framework, "backend").device_for(found.get(framework, ()))
    return setting_of(framework, device), arguments


def _claim_in(found: Mapping[str, list[Any]]) -> Callable[[str], tuple[bool, bool]]:
    return lambda name: (any(map(part_of(name, "backend").is_live, found[name])), name != DEFAULT)


def _collect(arguments: Any, found: dict[str, list[Any]]) -> None:
    for value in native.find_leaves(arguments, _other_types):
        kind = _kind_of(value)
        if kind is _VALUES or kind is _ITEMS:  # Only a wrapper of a dict or a list gets here.
            _collect(list(value.values() if kind is _VALUES else value), found)
        elif kind is not _OTHER:
            found.setdefault(kind, []).append(value)
        if kind is _VARIABLE:
            _collect(value.value, found)


def _converter(function: str, framework: str) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        kind = _kind_of(value)
        if kind is _VARIABLE:
            return convert(part_of(_kind_of(value.value), "backend").read_variable(value))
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
        if _kind_of(value) is _OTHER:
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
    kind = _kind_of(value)
    if kind is not _ITEMS and kind is not _VALUES:
        return convert(value)
    old = list(value.values() if kind is _VALUES else value)
    new = [_replaced(item, convert) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if kind is _VALUES:
        return dict(zip(value, new, strict=True))
    if hasattr(value, "_fields"):
        return value.__class__(*new)  # Not the type of a tf.Module's wrapper.
    return tuple(new) if isinstance(value, tuple) else new
