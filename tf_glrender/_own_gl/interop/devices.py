"""Between TensorFlow's devices, tensors and errors, and those of the native code."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tensorflow as tf

from tf_glrender._core.library import native

_ERRORS = {
    tf.errors.RESOURCE_EXHAUSTED: tf.errors.ResourceExhaustedError,
    tf.errors.FAILED_PRECONDITION: tf.errors.FailedPreconditionError,
}
_ordinals: dict[str, int] = {}


class Device(NamedTuple):
    name: str
    ordinal: int  # CUDA's, which differs from TensorFlow's number where that hides or splits cards.

    @property
    def is_gpu(self) -> bool:
        return self.ordinal != native.HOST


@contextlib.contextmanager
def reporting(function: str) -> Iterator[None]:
    """Raise native errors as the ops do."""
    try:
        yield
    except (ValueError, RuntimeError) as error:
        if not hasattr(error, "error_code"):
            raise
        if isinstance(error, ValueError):
            raise ValueError(f"{function}: {error}") from None
        kind = _ERRORS.get(error.error_code, tf.errors.InternalError)
        raise kind(None, None, f"{function}: {error}") from None


def address_of(tensor: tf.Tensor) -> int:
    """Return where an eager tensor lies. It waits for its device."""
    return native.address_in_dlpack(tf.experimental.dlpack.to_dlpack(tensor))


def find_device(function: str, device: Any) -> Device:
    """Return the named device, or for None the one where TensorFlow would now run an op."""
    name = device.name if isinstance(device, tf.config.LogicalDevice) else device
    expected = f"{function}: device must be one of TensorFlow's, such as 'GPU:0', got {device!r}"
    if not isinstance(name, str | None):
        raise TypeError(expected)
    try:
        wanted = tf.DeviceSpec.from_string(name or "")
        with tf.init_scope(), tf.device(name) if name else contextlib.nullcontext():
            probe = tf.raw_ops.Empty(shape=[1], dtype=tf.float32)
    except (ValueError, RuntimeError, tf.errors.InvalidArgumentError):
        raise ValueError(expected) from None
    # TensorFlow quietly takes another device for one that it lacks.
    found = tf.DeviceSpec.from_string(probe.device)
    if found.make_merged_spec(wanted) != found:
        names = [each.name for each in tf.config.list_logical_devices()]
        raise ValueError(f"{expected}; it has {names}")
    if probe.device not in _ordinals:
        with reporting(function):
            is_gpu = found.device_type == "GPU"
            _ordinals[probe.device] = (
                native.ordinal_of(address_of(probe)) if is_gpu else native.HOST
            )
    return Device(probe.device, _ordinals[probe.device])
