"""What every public function does on entry."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tf_glrender._core.backend import backend
from tf_glrender._core.choosing import as_arrays, choose, stays_in_tensorflow
from tf_glrender._core.frameworks import DEFAULT, dynamo_helper

_Function = TypeVar("_Function", bound=Callable[..., object])

ADDED_FRAMES = 3  # Between a caller and a function that `reads_values`, for its warnings.

_is_used = _is_forked = False  # The second is for a child of a process that had used the package.

# PyTorch's back end sets this, for `repeatable`. It gives the result of a call, or None.
repeat: Callable[[Any, Any, Any], Any] | None = None


def _note_fork() -> None:
    global _is_forked
    _is_forked = _is_used


os.register_at_fork(after_in_child=_note_fork)


def entry_point(
    function: _Function, framework: str | None = None, *, may_repeat: bool = False
) -> _Function:
    """Refuse a forked process, and run the function in the framework of its arguments, or this one.

    No tracer rewrites the function or what it calls: none of them branches on a tensor. The check
    comes before any framework's op, which would wait for ever on threads that a fork left behind.
    """
    name = function.__qualname__
    may_stay = DEFAULT == "tensorflow" and framework in (None, DEFAULT)

    @functools.wraps(function)
    def entered(*arguments: Any, **named: Any) -> Any:
        global _is_used
        if "torch" in sys.modules and (helper := dynamo_helper()) is not None:
            return helper.call(entered, arguments, named)
        _is_used = True
        if _is_forked:
            raise backend.error(
                "precondition",
                f"{name}: this process was forked after its parent had rendered, and neither a "
                "framework's threads nor GL survive a fork; start workers with "
                'multiprocessing.get_context("spawn")',
            )
        if may_stay and stays_in_tensorflow((arguments, named)):
            return backend.enter(function, arguments, named)
        if may_repeat and repeat and (result := repeat(function, arguments, named)) is not None:
            return result
        setting, (arguments, named) = choose(name, (arguments, named), framework)
        return setting.call(function, arguments, named)

    entered.autograph_info__ = None  # type: ignore[attr-defined]  # AutoGraph leaves such alone.
    return cast(_Function, entered)


def repeatable(function: _Function) -> _Function:
    """The same, for one that keeps nothing and warns of nothing, so that a back end may skip it."""
    return entry_point(function, may_repeat=True)


def for_tensorflow(function: _Function) -> _Function:
    """The same, for what only TensorFlow has."""
    return entry_point(function, "tensorflow")


def reads_values(function: _Function) -> _Function:
    """For a function that works on the host: it gets arrays for any framework's dense tensors."""

    @functools.wraps(function)
    def entered(*arguments: Any, **named: Any) -> Any:
        name = function.__qualname__
        setting, (arguments, named) = choose(name, as_arrays(name, (arguments, named)))
        return setting.call(function, arguments, named)

    return cast(_Function, entered)
