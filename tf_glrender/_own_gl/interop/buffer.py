"""A GL buffer that CUDA libraries can write into."""

import contextlib
import math
import operator
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_glrender._core.entry import for_tensorflow
from tf_glrender._core.library import native
from tf_glrender._own_gl.interop.devices import find_device, reporting
from tf_glrender._own_gl.interop.handles import as_stream

_DLPACK_CUDA = 2
_DLPACK_TYPES = {"i": 0, "u": 1, "f": 2}
_MOST_BYTES = 2**40


class Buffer:
    """A GL buffer of the user GL thread, filled with zeros and registered with CUDA once.

        with buffer.map(stream) as array:
            kernel[blocks, threads, stream](array)
        image = render()  # A gl_function whose code binds buffer.name.

    It is freed by `close`, at the end of a `with buffer:` block, or when nothing refers to it.

    Args:
        shape: of the array that `map` gives.
        dtype: an integer or floating type of NumPy or TensorFlow.
        device: such as "GPU:0" or "CPU:0"; by default, where TensorFlow would now run an op.
    """

    @for_tensorflow
    def __init__(self, shape: int | Sequence[int], dtype: Any, device: Any = None) -> None:
        self._shape = _as_shape(shape)
        self._dtype = _as_dtype(dtype)
        if self.nbytes > _MOST_BYTES:
            raise ValueError(
                f"Buffer: shape {self._shape} is over {_MOST_BYTES >> 30} GiB; split it"
            )
        self._device = find_device("Buffer", device)
        self._in_use = threading.Lock()
        self._is_closed = False
        with reporting("Buffer"):
            self._native = native.SharedBuffer(self._device.ordinal, self.nbytes)

    @property
    def name(self) -> int:
        """GL's name for it, in `interop.run` and `gl_function` code on its device."""
        if self._is_closed:
            raise ValueError("Buffer.name: the buffer is closed; make a new one")
        if self._in_use.locked():
            raise ValueError("Buffer.name: GL may not use a mapped buffer; end `with map()` first")
        return self._native.name

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def device(self) -> str:
        return self._device.name

    @contextlib.contextmanager
    def map(self, stream: Any = None) -> Iterator[Any]:
        """Lend the buffer's contents for a `with` block, during which GL must not use it.

        On a GPU the block gets an array in the primary context, with `__cuda_array_interface__`
        and DLPack. Nothing is copied and nothing waits: work that the block queues on `stream`
        follows GL's earlier work, and precedes its later work. On the CPU the block gets a NumPy
        copy, which is written back. Afterwards the array refuses to be used, or on the CPU to be
        written. Views that other libraries made of it cannot tell, and must be dropped.

        Args:
            stream: of Numba, CuPy, cuda-python or PyTorch; by default, CUDA's default stream.
        """
        handle = as_stream("Buffer.map: stream", stream)
        with (
            self._alone("Buffer.map"),
            self._map_on_gpu(handle) if self._device.is_gpu else self._map_on_host() as array,
        ):
            yield array

    def close(self) -> None:
        """Free it now. Closing it again does nothing."""
        with self._alone("Buffer.close"), reporting("Buffer.close"):
            self._native.close()
            self._is_closed = True

    def __enter__(self) -> "Buffer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _alone(self, function: str) -> Iterator[None]:
        if not self._in_use.acquire(blocking=False):
            raise ValueError(f"{function}: the buffer is mapped; end that `with` block first")
        try:
            yield
        finally:
            self._in_use.release()

    @contextlib.contextmanager
    def _map_on_gpu(self, stream: int) -> Iterator["CudaArray"]:
        with reporting("Buffer.map"):
            array = CudaArray(self, self._native.map(stream), stream)
        try:
            yield array
        finally:
            array._address = None
            with reporting("Buffer.map"):
                self._native.unmap(stream)

    @contextlib.contextmanager
    def _map_on_host(self) -> Iterator[np.ndarray[Any, Any]]:
        # A view of GL's own memory would dangle afterwards.
        memory = np.empty(self._shape, self._dtype)
        array = memory.view()
        with reporting("Buffer.map"):
            self._native.read(memory.ctypes.data)
        try:
            yield array
        finally:
            array.flags.writeable = memory.flags.writeable = False
            with reporting("Buffer.map"):
                self._native.write(memory.ctypes.data)


class CudaArray:
    """A mapped Buffer, for `cupy.asarray`, a Numba kernel or any `from_dlpack`."""

    def __init__(self, buffer: Buffer, address: int, stream: int) -> None:
        self.shape, self.dtype = buffer.shape, buffer.dtype
        self._buffer = buffer
        self._address: int | None = address
        self._stream = stream

    def _live_address(self) -> int:
        if self._address is None:
            raise ValueError("this array's Buffer is no longer mapped; use it inside `with map()`")
        return self._address

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self._live_address(), False),
            "strides": None,
            "stream": self._stream,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._buffer._device.ordinal

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> object:
        address, ordinal = self._live_address(), self._buffer._device.ordinal
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a mapped Buffer is shared as it is; copy it after from_dlpack")
        if stream != -1 and (consumer := as_stream("stream", stream)) != self._stream:
            with reporting("Buffer.map"):
                native.order_streams(ordinal, self._stream, consumer)
        code, bits = _DLPACK_TYPES[self.dtype.kind], 8 * self.dtype.itemsize
        return native.to_dlpack(address, ordinal, self.shape, code, bits, self._buffer)


def _as_shape(shape: Any) -> tuple[int, ...]:
    try:
        extents = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise TypeError(f"Buffer: shape must be ints, got {shape!r}") from None
    if min(extents, default=1) < 1:
        raise ValueError(f"Buffer: shape must be at least 1 along each axis, got {shape!r}")
    return extents


def _as_dtype(dtype: Any) -> np.dtype[Any]:
    with contextlib.suppress(TypeError):
        found = np.dtype(dtype.as_numpy_dtype if isinstance(dtype, tf.DType) else dtype)
        if (
            dtype is not None
            and found.kind in _DLPACK_TYPES
            and found.isnative
            and found.itemsize <= 8
        ):
            return found
    raise TypeError(f"Buffer: dtype must be an integer or floating type, got {dtype!r}")
