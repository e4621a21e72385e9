"""`doctor`: what this machine has, what works on it, and the remedy for what does not."""

import functools
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

import tf_glrender as glr
from tf_glrender._cli import probes
from tf_glrender._core.backend import backend
from tf_glrender._core.frameworks import DEFAULT, FRAMEWORKS, TITLES, VARIABLE, is_installed
from tf_glrender._core.library import native

_Found = TypeVar("_Found")

_PROBLEM = ": PROBLEM: "
_WITH_CUDA = {
    "tensorflow": "run `pip install 'tensorflow[and-cuda]'`",
    "torch": "install a build of it for CUDA",
    "jax": "run `pip install 'jax[cuda12]'`",
}


class _Report:
    def __init__(self) -> None:
        self.problems = 0

    def problem(self, subject: str, text: str) -> None:
        self.problems += 1
        print(f"  {subject}{_PROBLEM}{text}")

    def check(self, subject: str, action: Callable[[], str]) -> None:
        try:
            print(f"  {subject}: {action()}")
        except Exception as error:
            if not (isinstance(error, RuntimeError | ValueError) or backend.fault_of(error)):
                raise
            self.problem(subject, probes.cause_of(error))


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
    except RuntimeError as error:  # It matters only if a framework's device needs this one.
        renderer = f"does not start ({str(error).partition(';')[0]})"
    if device.cuda_ordinal is not None:
        return f"{renderer}; CUDA device {device.cuda_ordinal}"
    return f"{renderer}; software" if device.is_software else renderer


def _pair(ordinal: int) -> str:
    return f"drawn on EGL device {native.egl_device_for(ordinal).index}"


def _render(device: probes.Device, engine: str, *, compiled: bool) -> str:
    """Say how the pixels reached the tensor."""
    before = glr.stats()
    probes.draw_a_triangle(device, engine, compiled=compiled)
    after = glr.stats()
    if after["gl_draws"] == before["gl_draws"]:
        return "works"
    read_back = after["host_copy_bytes"] > before["host_copy_bytes"]
    return "works, with a read-back" if read_back else "works, through CUDA interop"


def _check_rendering(report: _Report, *, has_gpu: bool) -> None:
    """With the default framework."""
    title, devices = TITLES[DEFAULT], probes.find_devices()
    print(f"\nRendering with {title} {sys.modules[DEFAULT].__version__}")
    for device in devices:
        for engine in ("gl", "compute", "auto"):
            plain = functools.partial(_render, device, engine, compiled=False)
            report.check(f"{device.name}, {engine}", plain)
        for engine in ("gl", "compute"):
            compiled = functools.partial(_render, device, engine, compiled=True)
            report.check(f"{device.name}, {engine} under {device.compiler}", compiled)
    if has_gpu and not any(device.is_gpu for device in devices):
        report.problem(
            "GPU",
            f"{title} sees no GPU, so everything is drawn for CPU tensors; {_WITH_CUDA[DEFAULT]}",
        )
    elif has_gpu and DEFAULT == "tensorflow" and not native.can_find_tensorflow_stream():
        report.problem(
            "GPU",
            "this TensorFlow hides its stream, so outside XLA each op waits for the whole GPU; "
            "update tf_glrender, or use jit_compile=True",
        )


def check_alone(has_gpu: bool) -> None:
    _check_rendering(_Report(), has_gpu=has_gpu)


def _check_in_a_process(report: _Report, framework: str, *, has_gpu: bool) -> None:
    """Frameworks compete for a card, and one that is broken may crash as it is imported."""
    finished = subprocess.run(
        [sys.executable, "-c", f"from {__name__} import check_alone; check_alone({has_gpu})"],
        env=os.environ | {VARIABLE: framework, "KERAS_BACKEND": ""},
        capture_output=True,
        text=True,
    )
    print(finished.stdout, end="")
    report.problems += finished.stdout.count(_PROBLEM)
    if finished.returncode:
        last = [f"status {finished.returncode}", *finished.stderr.strip().splitlines()][-1]
        report.problem(TITLES[framework], f"its check ended with {last}")


def _choose(ordinal: int) -> str:
    choice = native.choose_engine(ordinal)
    return f"{'gl' if choice.is_gl else 'compute'}, because {choice.reason}"


def run() -> int:
    """Print the report. The status is 1 if it holds a problem."""
    report = _Report()
    print(f"tf_glrender {glr.__version__}, Python {platform.python_version()}")
    for device in _list("EGL devices", native.list_egl_devices):
        print(f"  {device.index}: {_describe(device)}")
    gpus = _list("CUDA devices (needed only for GPU tensors)", native.list_gpus)
    for gpu in gpus:
        print(f"  {gpu.ordinal}: {gpu.name}, compute capability {gpu.architecture / 10}")

    ordinals = {"CPU tensors": native.HOST} | {f"CUDA device {x.ordinal}": x.ordinal for x in gpus}
    print("\nPairing")
    for name, ordinal in ordinals.items():
        report.check(name, functools.partial(_pair, ordinal))

    _check_rendering(report, has_gpu=bool(gpus))
    for framework in FRAMEWORKS:
        if framework != DEFAULT and is_installed(framework):
            _check_in_a_process(report, framework, has_gpu=bool(gpus))

    # After the renders, which show where GL cannot start.
    print('\nWhat engine="auto" picks for meshes')
    for name, ordinal in ordinals.items():
        report.check(name, functools.partial(_choose, ordinal))

    print(f"\nProblems found: {report.problems}." if report.problems else "\nEverything works.")
    return 1 if report.problems else 0
