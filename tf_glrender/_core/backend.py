"""`backend` is the framework that this thread now works with. Each public call chooses it anew."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol, cast

from tf_glrender._core.frameworks import DEFAULT, part_of
from tf_glrender._core.protocol import Backend, Tensor

__all__ = ["Setting", "Tensor", "backend", "bound", "setting_of", "start"]

_NAMES = {
    name
    for part in Backend.__mro__
    if part.__module__ == Backend.__module__
    for name in (*vars(part), *inspect.get_annotations(part))
    if not name.startswith("_")
}


class Setting:
    """A framework, and the device that new tensors go to. With None, the framework places them."""

    def __init__(self, framework: str, device: Hashable) -> None:
        self.framework, self.device = framework, device
        module = part_of(framework, "backend")
        self.members = {name: getattr(module, name) for name in _NAMES} | {"setting": self}

    def call(
        self, function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        """Call it while `backend` is this."""
        members = vars(backend)
        earlier = members["setting"]
        if earlier.framework != self.framework:
            members.update(self.members)
        members["setting"] = self
        try:
            return members["enter"](function, arguments, named)
        finally:
            if earlier.framework != self.framework:
                members.update(earlier.members)
            members["setting"] = earlier


setting_of = functools.cache(Setting)


def bound(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return it for a framework to call later, or on another thread, in the present setting."""
    setting = backend.setting
    return lambda *arguments: setting.call(function, arguments, {})


_default_members: dict[str, Any] = {}


def start() -> None:
    """Load the default back end. It imports this module, so that cannot happen sooner."""
    _default_members.update(setting_of(DEFAULT, None).members)
    vars(backend).update(_default_members)
    if sys.modules.get("jax"):  # JAX may be given a record before any call.
        part_of("jax", "pytrees")


class _Current(threading.local):
    """It holds a back end's members themselves, since every call looks up dozens."""

    def __init__(self) -> None:  # Runs on each thread.
        vars(self).update(_default_members)


class _CurrentBackend(Backend, Protocol):
    setting: Setting


backend = cast(_CurrentBackend, _Current())
