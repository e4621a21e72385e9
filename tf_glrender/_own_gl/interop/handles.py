"""Other libraries' streams and pointers, as ints."""

import ctypes
from typing import Any

LEGACY_STREAM = 1  # CUDA's default stream, as the array protocols name it.
_PER_THREAD_STREAM = 2


def as_address(value: Any) -> int | None:
    """Read an int, a ctypes pointer or a cuda-python handle. Return None for anything else."""
    if isinstance(value, ctypes.c_void_p | ctypes._Pointer):
        return ctypes.cast(value, ctypes.c_void_p).value or 0
    is_binding = type(value).__module__.startswith("cuda.") and hasattr(value, "getPtr")
    if (is_binding and hasattr(value, "__int__")) or (
        hasattr(value, "__index__") and not isinstance(value, bool)
    ):
        return int(value) if 0 <= int(value) < 2**64 else None
    return None


def as_stream(label: str, stream: Any) -> int:
    """Read a stream of Numba, CuPy, cuda-python or PyTorch. None is the default stream."""
    if stream is None:
        return LEGACY_STREAM
    if protocol := getattr(stream, "__cuda_stream__", None):
        handle = (protocol() if callable(protocol) else protocol)[1]
    else:
        names = [name for name in ("ptr", "cuda_stream", "handle") if hasattr(stream, name)]
        handle = getattr(stream, names[0]) if names else stream
    address = 0 if handle is None else as_address(handle)
    if address is None:
        raise TypeError(
            f"{label} must be a stream of Numba, CuPy, cuda-python or PyTorch, got {stream!r}"
        )
    # Another thread does the mapping. The legacy stream is ordered with each thread's own.
    return address if address > _PER_THREAD_STREAM else LEGACY_STREAM
