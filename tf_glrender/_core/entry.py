"""What every public function does on entry."""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tf_glrender._core.backend import backend

_Function = TypeVar("_Function", bound=Callable[..., object])

_first_user: int | None = None  # The process that first called into the package.


def entry_point(function: _Function) -> _Function:
    """Refuse a forked process, and keep a tracer from rewriting the function and all it calls.

    None of them branches on a tensor. The check comes before any TensorFlow op, which would wait
    for ever on threads that the fork left behind.
    """

    plain = backend.as_plain_python(function)

    @functools.wraps(plain)
    def checked(*arguments: Any, **named: Any) -> Any:
        global _first_user
        process = os.getpid()
        _first_user = _first_user or process
        if _first_user != process:
            raise backend.error(
                "precondition",
                f"{function.__qualname__}: this process was forked after its parent had rendered, "
                "and neither TensorFlow nor GL survives a fork; start workers with "
                'multiprocessing.get_context("spawn")',
            )
        return (plain if backend.is_tracing() else function)(*arguments, **named)

    return cast(_Function, checked)
