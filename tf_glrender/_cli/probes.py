"""The default framework's devices, and a known picture to try each with."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import tf_glrender as glr
from tf_glrender._core.choosing import as_arrays
from tf_glrender._core.frameworks import DEFAULT
from tf_glrender._core.library import native

_Drawing = Callable[[Any], Any]

_POSITIONS = np.array([[-0.8, -0.6, 0, 1], [0.7, -0.6, 0, 1], [-0.8, 0.8, 0, 1]], np.float32)


class Device(NamedTuple):
    name: str
    is_gpu: bool
    compiler: str
    call: Callable[[_Drawing, bool], Any]  # Calls it on the positions, compiled or not.


def _of_tensorflow() -> list[Device]:
    import tensorflow as tf

    def call(name: str, drawing: _Drawing, compiled: bool) -> Any:
        failures = native.registration_failures()
        if failure := compiled and (failures.xla_gpu if "GPU" in name else failures.xla_cpu):
            raise RuntimeError(failure)
        with tf.device(name):
            run = tf.function(drawing, jit_compile=True, autograph=False) if compiled else drawing
            return run(tf.constant(_POSITIONS))

    names = ["CPU:0", *(f"GPU:{i}" for i in range(len(tf.config.list_logical_devices("GPU"))))]
    return [Device(x, "GPU" in x, "XLA", functools.partial(call, x)) for x in names]


def _of_torch() -> list[Device]:
    import torch

    def call(name: str, drawing: _Drawing, compiled: bool) -> Any:
        # This back end of the compiler needs no other compiler on the machine.
        run = torch.compile(drawing, fullgraph=True, backend="aot_eager") if compiled else drawing
        return run(torch.tensor(_POSITIONS, device=name))

    names = ["cpu", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    return [Device(x, x != "cpu", "torch.compile", functools.partial(call, x)) for x in names]


def _of_jax() -> list[Device]:
    import jax

    def call(device: Any, drawing: _Drawing, compiled: bool) -> Any:
        return (jax.jit(drawing) if compiled else drawing)(jax.device_put(_POSITIONS, device))

    devices = dict.fromkeys([jax.local_devices(backend="cpu")[0], *jax.local_devices()])
    return [Device(str(x), x.platform != "cpu", "jit", functools.partial(call, x)) for x in devices]


def find_devices() -> list[Device]:
    """The CPU comes first."""
    return {"tensorflow": _of_tensorflow, "torch": _of_torch, "jax": _of_jax}[DEFAULT]()


def draw_a_triangle(device: Device, engine: str, *, compiled: bool = False) -> None:
    """Raise unless the engine draws the pixels that are known for it."""

    def drawing(positions: Any) -> Any:
        return glr.rasterize(positions, [[0, 1, 2]], (8, 8), engine=engine).barycentrics

    if (pixels := round(as_arrays("doctor", device.call(drawing, compiled)).sum())) != 15:
        raise RuntimeError(f"a test triangle covers {pixels} pixels, not 15; update the driver")


def cause_of(error: Exception) -> str:
    """Return an error's message without what a framework wraps around it."""
    message = getattr(error, "message", str(error))
    ours = re.search(r"(?:rasterize|render_mesh|draw): (.*?)( \[Op:|$)", message, re.MULTILINE)
    return ours[1] if ours else message.strip()
