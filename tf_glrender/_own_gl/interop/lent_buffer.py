"""A tensor as `gl_function` hands it to drawing code."""

import ctypes
import math
import threading
from typing import Any, NoReturn

import numpy as np

NOT_A_VALUE = (
    "gl_function: draw gets the name of a GL buffer, not the tensor's value; read that with "
    "buffer.numpy()"
)


class BufferName(int):
    """GL's name for a buffer, and what the buffer holds. Using it as a value raises."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int
    was_misused = False  # ctypes replaces the error with one that says only "wrong type".
    _thread: int | None

    def __new__(cls, name: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "BufferName":
        self = super().__new__(cls, name)
        self.shape, self.dtype, self.nbytes = shape, dtype, math.prod(shape) * dtype.itemsize
        self._thread = threading.get_ident()
        return self

    def numpy(self) -> np.ndarray:
        """Return a copy of the values. On a GPU this waits for them."""
        from OpenGL import GL

        if self._thread != threading.get_ident():
            raise RuntimeError("gl_function: a buffer lasts only for its call; read it within draw")
        values = np.empty(self.shape, self.dtype)
        if self.nbytes:
            GL.glGetNamedBufferSubData(self, 0, self.nbytes, ctypes.c_void_p(values.ctypes.data))
        return values

    def expire(self) -> None:
        self._thread = None

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)

    def _refuse(self, *_: Any) -> NoReturn:
        self.was_misused = True
        raise TypeError(NOT_A_VALUE)

    __float__ = __neg__ = __pow__ = __rpow__ = __truediv__ = __rtruediv__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _refuse
