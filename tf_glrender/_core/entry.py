"""What every public function does on entry."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tf_glrender._core.backend import backend
from tf_glrender._core.choosing import as_arrays, choose, stays_in_tensorflow
from tf_glrender._core.frameworks import dynamo_helper

_Function = TypeVar("_Function", bound=Callable[..., object])

ADDED_FRAMES = 3  # Between a caller and a function that `reads_values`, for its warnings.

_first_user: int | None = None  # The process that first called into the package.


def entry_point(function: _Function, framework: str | None = None) -> _Function:
    """Refuse a forked process, and run the function in the framework of its arguments, or this one.

    No tracer rewrites the function or what it calls: none of them branches on a tensor. The check
    comes before any framework's op, which would wait for ever on threads that a fork left behind.
    """
    name, may_stay = function.__qualname__, framework in (None, "tensorflow")

    @functools.wraps(function)
    def entered(*arguments: Any, **named: Any) -> Any:
        global _first_user
        if "torch" in sys.modules and (helper := dynamo_helper()) is not None:
            return helper.call(entered, arguments, named)
        process = os.getpid()
        _first_user = _first_user or process
        if _first_user != process:
            raise backend.error(
                "precondition",
                f"{name}: this process was forked after its parent had rendered, and neither a "
                "framework's threads nor GL survive a fork; start workers with "
                'multiprocessing.get_context("spawn")',
            )
        if may_stay and stays_in_tensorflow((arguments, named)):
            return backend.enter(function, arguments, named)
        setting, (arguments, named) = choose(name, (arguments, named), framework)
        return setting.call(function, arguments, named)

    entered.autograph_info__ = None  # type: ignore[attr-defined]  # AutoGraph leaves such alone.
    return cast(_Function, entered)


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
