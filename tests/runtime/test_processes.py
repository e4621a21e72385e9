"""Forks, exits, and GL contexts of other libraries."""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf
from OpenGL import EGL

import tf_glrender as glr
from support import scenes
from support.processes import in_new_process, python
from support.scenes import GOOD, ONE

FLAT = "out float value; void main() { value = 15; }"
RENDERS = [
    lambda: np.sum(glr.rasterize(GOOD, ONE, (8, 8), engine="gl").triangle_id == 0),
    lambda: np.sum(glr.rasterize(GOOD, ONE, (8, 8), engine="compute").triangle_id == 0),
    lambda: np.sum(glr.draw(glr.Boxes([[4, 4, 5, 3, 0]]), (8, 8), engine="gl")),
    lambda: np.sum(glr.shade(FLAT, (1, 1))["value"]),
    lambda: glr.interop.run(lambda: 15),
    lambda: glr.interop.Buffer(15, np.uint8).nbytes,
]


def assert_all_render():
    assert [round(float(render())) for render in RENDERS] == [15] * len(RENDERS)


def test_an_old_pytorch_in_the_process_changes_nothing(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    assert_all_render()


def test_a_foreign_context_stays_current():
    def address(handle):
        return ctypes.cast(handle, ctypes.c_void_p).value

    display = glr.interop.run(EGL.eglGetCurrentDisplay)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    context = EGL.eglCreateContext(display, None, EGL.EGL_NO_CONTEXT, None)
    EGL.eglMakeCurrent(display, None, None, context)
    try:
        assert_all_render()
        assert address(EGL.eglGetCurrentContext()) == address(context) is not None
    finally:
        EGL.eglMakeCurrent(display, None, None, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)


def check_fork():
    assert_all_render()
    buffer = glr.interop.Buffer(4, np.uint8)
    if (child := os.fork()) == 0:
        signal.alarm(5)
        refusals = 0
        for render in [*RENDERS, buffer.map().__enter__, glr.release]:
            try:
                render()
            except (tf.errors.FailedPreconditionError, RuntimeError) as error:
                refusals += 'get_context("spawn")' in str(error)
        del buffer
        os._exit(refusals)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == len(RENDERS) + 2
    assert_all_render()


def test_a_forked_child_is_told_to_spawn_and_the_parent_is_unharmed():
    in_new_process(check_fork)


def live_and_exit(number):
    """Runs in a process of its own, and leaves through Python's usual exit."""
    mesh, camera = scenes.octahedron(), glr.Camera(np.eye(4), np.eye(4))
    layer, inputs = [
        lambda: (glr.layers.MeshRenderer(mesh, camera, (8, 8), engine="gl"), {}),
        lambda: (
            glr.layers.ShapeRenderer({"a": glr.Boxes([[4, 4, 5, 3, 0]])}, (8, 8), engine="gl"),
            {},
        ),
        lambda: (glr.layers.ShaderRenderer(FLAT, (8, 8)), {}),
        lambda: (glr.layers.GLFunction(id, (8, 8)), np.ones((1, 1))),
    ][number % 4]()
    keras.live = layer, layer(inputs)
    if number % 5 == 0:
        keras.mapped = glr.interop.Buffer(4, np.uint8).map()
        keras.mapped.__enter__()
    if number % 3 == 0:
        raise KeyError(number)
    if number % 3 == 1:
        sys.exit(2 + number)


def fork_many(count, at_once):
    """Nothing has run yet, so forking is safe, and spares each process the import."""
    assert threading.active_count() == 1
    gc.freeze()  # Each exit would otherwise sweep all of TensorFlow's objects.
    for first in range(0, count, at_once):
        children = {}
        for number in range(first, min(first + at_once, count)):
            if (child := os.fork()) == 0:
                signal.alarm(120)
                return live_and_exit(number)
            children[number] = child
        for child in children.values():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def test_many_processes_exit_with_live_layers(on_gpu, full):
    count, at_once = 50 if full or on_gpu else 12, 10 if on_gpu else 2
    code = f"from runtime.test_processes import fork_many; fork_many({count}, {at_once})"
    finished = python("-c", code)
    wanted = [(1, 2 + number, 0)[number % 3] for number in range(count)]
    assert list(map(int, finished.stdout.split())) == wanted, finished.stderr
    assert finished.stderr.count("\nKeyError: ") == wanted.count(1)


def check_a_share_of_the_card(seed):
    positions, triangles = scenes.soup(int(seed), 200, batch=(8,))
    step = tf.function(
        lambda x, engine: glr.rasterize(x, triangles, (256, 256), engine=engine).depth
    )
    wanted = {engine: step(positions, engine) for engine in ("gl", "compute")}
    assert np.mean(np.abs(wanted["gl"] - wanted["compute"]) < 1e-4) > 0.999
    for _ in range(200):
        for engine, depth in wanted.items():
            assert tf.reduce_all(step(positions, engine) == depth)
    assert glr.stats()["host_copy_bytes"] == 0


@pytest.mark.gpu
def test_four_processes_share_a_card():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: in_new_process(check_a_share_of_the_card, seed), range(4)))


@pytest.mark.host
def test_an_llvm_that_is_loaded_after_mesa_keeps_its_own_symbols(tmp_path):
    """As Triton's is. This one has a single function, whose name Mesa's LLVM has too."""
    (tmp_path / "triton/_C").mkdir(parents=True)
    (tmp_path / "triton/__init__.py").touch()
    library = tmp_path / "triton/_C/libtriton.so"
    source = "int LLVMIsMultithreaded() { return 7; } int ask() { return LLVMIsMultithreaded(); }"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    code = """import ctypes, sys
sys.path.append(sys.argv[1])
import tf_glrender as glr
glr.draw(glr.Boxes([[1, 1, 1, 1, 0]]), (2, 2), engine="gl")
print(ctypes.CDLL(sys.argv[2]).ask())"""
    assert python("-c", code, tmp_path, library).stdout == "7\n"
