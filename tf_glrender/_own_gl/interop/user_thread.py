"""Python on the user GL thread."""

import atexit
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from tf_glrender._core.entry import for_tensorflow
from tf_glrender._core.library import native
from tf_glrender._own_gl.interop.devices import find_device, reporting

_Result = TypeVar("_Result")

atexit.register(native.stop_user_threads)

_this_thread = threading.local()


def is_user_thread() -> bool:
    return getattr(_this_thread, "is_users", False)


class Outcome(Generic[_Result]):
    """Carries a result or an exception back from the user GL thread."""

    result: _Result
    error: BaseException | None = None

    def capture(self, function: Callable[..., _Result], *arguments: Any) -> None:
        _this_thread.is_users = True
        try:
            self.result = function(*arguments)
        except BaseException as error:
            self.error = error

    def raise_error(self) -> None:
        if self.error is not None:
            try:
                raise self.error from self.error.__cause__
            finally:
                self.error = None  # Its traceback holds this object.


@for_tensorflow
def run(function: Callable[[], _Result], device: Any = None) -> _Result:
    """Call `function()` on the user GL thread, and return its result or raise its exception.

    It finds an OpenGL 4.5 compatibility context in its initial state, with no framebuffer. The
    objects that it makes stay, for later calls and for `gl_function` on the same device. The state
    that it sets does not. Calling `run` or a `gl_function` from there raises.

    Args:
        function: PyOpenGL code.
        device: such as "GPU:0" or "CPU:0"; by default, where TensorFlow would now run an op.
    """
    if not callable(function):
        raise TypeError(f"interop.run: function must be callable, got {type(function).__name__}")
    ordinal = find_device("interop.run", device).ordinal
    outcome: Outcome[_Result] = Outcome()
    with reporting("interop.run"):
        native.call_for_user(ordinal, lambda: outcome.capture(function))
    outcome.raise_error()
    return outcome.result
