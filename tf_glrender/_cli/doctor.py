"""`doctor`: what this machine has, what works on it, and the remedy for what does not."""

import functools
import platform
import re
from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

import tf_glrender as glr
from tf_glrender._core.library import native

_Found = TypeVar("_Found")


def cause_of(error: Exception) -> str:
    """Return an error's message without the graph details that TensorFlow wraps around it."""
    message = error.message if isinstance(error, tf.errors.OpError) else str(error)
    ours = re.search(r"(?:rasterize|render_mesh|draw): (.*?)( \[Op:|$)", message, re.MULTILINE)
    return ours[1] if ours else message.strip()


class _Report:
    def __init__(self) -> None:
        self.problems = 0

    def problem(self, subject: str, text: str) -> None:
        self.problems += 1
        print(f"  {subject}: PROBLEM: {text}")

    def check(self, subject: str, action: Callable[[], str]) -> None:
        try:
            print(f"  {subject}: {action()}")
        except (RuntimeError, ValueError, tf.errors.OpError) as error:
            self.problem(subject, cause_of(error))


def _list(title: str, find: Callable[[], list[_Found]]) -> list[_Found]:
    print(f"\n{title}")
    try:
        found = find()
    except RuntimeError as error:
        print(f"  none: {error}")
        return []
    if not found:
        print("  none")
    return found


def _describe(device: native.EglDevice) -> str:
    try:
        renderer = device.probe()
    except RuntimeError as error:  # It matters only if a TensorFlow device needs this one.
        renderer = f"does not start ({str(error).partition(';')[0]})"
    if device.cuda_ordinal is not None:
        return f"{renderer}; CUDA device {device.cuda_ordinal}"
    return f"{renderer}; software" if device.is_software else renderer


def _pair(ordinal: int) -> str:
    return f"drawn on EGL device {native.egl_device_for(ordinal).index}"


def draw_a_triangle(engine: str, *, xla: bool = False) -> None:
    """Raise unless the engine draws the pixels that are known for it, on the current device."""

    def count_pixels(positions: tf.Tensor) -> tf.Tensor:
        fragments = glr.rasterize(positions, [[0, 1, 2]], (8, 8), engine=engine)
        return tf.reduce_sum(fragments.barycentrics)

    positions = tf.constant([[-0.8, -0.6, 0, 1], [0.7, -0.6, 0, 1], [-0.8, 0.8, 0, 1]])
    run = tf.function(count_pixels, jit_compile=True) if xla else count_pixels
    if (pixels := round(float(run(positions)))) != 15:
        raise RuntimeError(f"a test triangle covers {pixels} pixels, not 15; update the driver")


def _render(device: str, engine: str, *, xla: bool) -> str:
    """Say how the pixels reached the tensor."""
    failures = native.registration_failures()
    if failure := xla and (failures.xla_gpu if "GPU" in device else failures.xla_cpu):
        raise RuntimeError(failure)
    before = glr.stats()
    with tf.device(device):
        draw_a_triangle(engine, xla=xla)
    after = glr.stats()
    if after["gl_draws"] == before["gl_draws"]:
        return "works"
    read_back = after["host_copy_bytes"] > before["host_copy_bytes"]
    return "works, with a read-back" if read_back else "works, through CUDA interop"


def _choose(ordinal: int) -> str:
    choice = native.choose_engine(ordinal)
    return f"{'gl' if choice.is_gl else 'compute'}, because {choice.reason}"


def run() -> int:
    """Print the report. The status is 1 if it holds a problem."""
    report = _Report()
    versions = f"TensorFlow {tf.__version__}, Python {platform.python_version()}"
    print(f"tf_glrender {glr.__version__}, {versions}")
    for device in _list("EGL devices", native.list_egl_devices):
        print(f"  {device.index}: {_describe(device)}")
    gpus = _list("CUDA devices (needed only for GPU tensors)", native.list_gpus)
    for gpu in gpus:
        print(f"  {gpu.ordinal}: {gpu.name}, compute capability {gpu.architecture / 10}")

    ordinals = {"CPU tensors": native.HOST} | {f"CUDA device {x.ordinal}": x.ordinal for x in gpus}
    print("\nPairing")
    for name, ordinal in ordinals.items():
        report.check(name, functools.partial(_pair, ordinal))

    print("\nRendering")
    tensorflow_gpus = [f"GPU:{i}" for i in range(len(tf.config.list_logical_devices("GPU")))]
    for name in ("CPU:0", *tensorflow_gpus):
        for engine in ("gl", "compute", "auto"):
            report.check(f"{name}, {engine}", functools.partial(_render, name, engine, xla=False))
        for engine in ("gl", "compute"):
            subject = f"{name}, {engine} under XLA"
            report.check(subject, functools.partial(_render, name, engine, xla=True))
    if gpus and not tensorflow_gpus:
        report.problem(
            "GPU",
            "TensorFlow sees no GPU, so everything is drawn for CPU tensors; run "
            "`pip install 'tensorflow[and-cuda]'`",
        )
    if tensorflow_gpus and not native.can_find_tensorflow_stream():
        report.problem(
            "GPU",
            "this TensorFlow hides its stream, so outside XLA each op waits for the whole GPU; "
            "update tf_glrender, or use jit_compile=True",
        )

    # After the renders, which show where GL cannot start.
    print('\nWhat engine="auto" picks for meshes')
    for name, ordinal in ordinals.items():
        report.check(name, functools.partial(_choose, ordinal))

    print(f"\nProblems found: {report.problems}." if report.problems else "\nEverything works.")
    return 1 if report.problems else 0
