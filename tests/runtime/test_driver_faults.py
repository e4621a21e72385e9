"""A driver that is missing or fails. Each test has a process of its own, to load a fake into.

tests/native fails every driver call in turn. These tests follow such errors up into Python.
"""

import ctypes
import os
import shutil

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.processes import build_fake, in_new_process
from support.scenes import GOOD, ONE

EGL_BAD_ALLOC, GL_INVALID_OPERATION, GL_OUT_OF_MEMORY = 0x3003, 0x0502, 0x0505
CUDA_OUT_OF_MEMORY, CUDA_UNKNOWN = 2, 999


def count_pixels(positions):
    return tf.reduce_sum(glr.rasterize(positions, ONE, (8, 8), engine="gl").barycentrics)


def assert_it_draws(function=count_pixels):
    assert np.round(function(tf.constant(GOOD))) == 15


def assert_it_fails(variable, call, code, error, message, function=count_pixels):
    fake = ctypes.CDLL(os.environ[variable])
    glr.release()
    # A shortage must last, because the engine tries again with less.
    times = 1000 if code in (GL_OUT_OF_MEMORY, CUDA_OUT_OF_MEMORY) else 1
    fake.fake_fail(call.encode(), 0, times, code)
    with pytest.raises(error, match=f"rasterize: .*{message}"):
        function(tf.constant(GOOD))
    assert fake.fake_stop_failing() > 0


def assert_it_recovers(variable, *fault):
    call, code, _, message = fault
    compiled = tf.function(count_pixels, jit_compile=True)
    for function in (count_pixels, tf.function(count_pixels)):
        assert_it_fails(variable, *fault, function)
        assert_it_draws(function)
    assert_it_fails(variable, call, code, tf.errors.OpError, message, compiled)
    assert_it_draws(compiled)
    glr.release()
    stats = glr.stats()
    assert stats["live_targets"] == 0
    assert stats["registrations"] == stats["unregistrations"], call


@pytest.fixture(scope="module")
def fake_egl(tmp_path_factory):
    return build_fake(tmp_path_factory.mktemp("fakes") / "libfake_egl.so", "egl.cc")


def check_missing_egl(working_library):
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"libEGL.*apt install libegl1"):
        count_pixels(GOOD)
    shutil.copy(working_library, os.environ["TF_GLRENDER_EGL_LIBRARY"])
    assert_it_draws()


def test_a_missing_libegl_is_named_and_may_be_installed_later(fake_egl, tmp_path):
    in_new_process(check_missing_egl, fake_egl, TF_GLRENDER_EGL_LIBRARY=tmp_path / "libEGL.so")


def check_gl_faults():
    variable, errors = "TF_GLRENDER_EGL_LIBRARY", tf.errors
    starting = "eglQueryDevicesEXT eglGetPlatformDisplayEXT eglInitialize eglCreateContext"
    for call in [*starting.split(), "eglMakeCurrent"]:
        message = f"{call} failed with EGL_BAD_ALLOC.*doctor"
        assert_it_fails(variable, call, EGL_BAD_ALLOC, errors.FailedPreconditionError, message)
        assert glr.stats()["contexts"] == 0
    for fault in [
        ("glTextureStorage3D", GL_OUT_OF_MEMORY, errors.ResourceExhaustedError, "smaller size"),
        ("glDrawElements", GL_INVALID_OPERATION, errors.InternalError, "while drawing.*doctor"),
    ]:
        assert_it_recovers(variable, *fault)
    fake = ctypes.CDLL(os.environ[variable])
    for name, use in {
        "shader": lambda: glr.shade("out float a; void main() { a = 0; }", (1, 1))["a"],
        "gl_function": glr.gl_function(int, (1, 1)),
    }.items():
        fake.fake_fail(b"glTextureStorage3D", 0, 1, GL_INVALID_OPERATION)
        with pytest.raises(errors.InternalError, match=f"{name}: .*doctor"):
            use()
        assert not np.any(use())
    fake.fake_fail(b"eglBindAPI", 0, 1, EGL_BAD_ALLOC)
    with pytest.raises(errors.FailedPreconditionError, match=r"interop\.run: eglBindAPI failed"):
        glr.interop.run(int)
    assert glr.interop.run(int) == 0


def test_failed_egl_and_gl_calls(fake_egl):
    in_new_process(check_gl_faults, TF_GLRENDER_EGL_LIBRARY=fake_egl)


def check_cuda_faults():
    errors = tf.errors
    for fault in [
        ("cuGraphicsGLRegisterImage", CUDA_UNKNOWN, errors.FailedPreconditionError, "share GL"),
        ("cuGraphicsGLRegisterImage", CUDA_OUT_OF_MEMORY, errors.ResourceExhaustedError, "growth"),
        ("cuGraphicsMapResources", CUDA_UNKNOWN, errors.InternalError, "MapResources.*doctor"),
        ("cuGraphicsUnmapResources", CUDA_UNKNOWN, errors.InternalError, "UnmapResources.*doctor"),
        ("cuSurfObjectCreate", CUDA_UNKNOWN, errors.InternalError, "SurfObjectCreate.*doctor"),
    ]:
        assert_it_recovers("TF_GLRENDER_CUDA_LIBRARY", *fault)


@pytest.fixture(scope="module")
def faulty_cuda(tmp_path_factory):
    # The fake finds the functions that it does not replace in a library that it depends on.
    folder = tmp_path_factory.mktemp("fakes")
    name = build_fake(folder / "libcuda.so.1", "faulty_cuda.cc", "-Wl,-soname,libcuda.so.1")
    return build_fake(folder / "libfaulty.so", "faulty_cuda.cc", "-Wl,--no-as-needed", name)


@pytest.mark.gpu
def test_failed_cuda_calls(faulty_cuda):
    in_new_process(check_cuda_faults, TF_GLRENDER_CUDA_LIBRARY=faulty_cuda)


def check_no_interop():
    def ids(engine):
        return glr.rasterize(GOOD, ONE, (8, 8), engine=engine).triangle_id

    wanted = ids("gl")
    glr.release()
    fake = ctypes.CDLL(os.environ["TF_GLRENDER_CUDA_LIBRARY"])
    fake.fake_fail(b"cuGraphicsGLRegisterImage", 0, 1000, CUDA_UNKNOWN)
    for _ in range(3):
        np.testing.assert_array_equal(ids("auto"), wanted)
    with pytest.raises(tf.errors.FailedPreconditionError, match="cannot share GL memory"):
        ids("gl")
    assert glr.stats()["host_copy_bytes"] == 0


@pytest.mark.gpu
def test_no_interop(faulty_cuda):
    log = in_new_process(
        check_no_interop, TF_GLRENDER_CUDA_LIBRARY=faulty_cuda, TF_GLRENDER_AUTO="gl"
    )
    (warning,) = (line for line in log.splitlines() if "tf_glrender: warning" in line)
    assert "cannot share GL memory with CUDA" in warning
