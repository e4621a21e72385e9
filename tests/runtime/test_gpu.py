"""What only a card can show: ordering on TensorFlow's stream, and memory over a long run."""

import ctypes

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.processes import in_new_process
from support.scenes import BIG, GOOD, ONE

pytestmark = [pytest.mark.gpu, pytest.mark.every_mode]


def free_gpu_bytes():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return free.value


def test_no_frame_is_stale_behind_slow_work(mode, engine):
    def step(matrix, shift):
        for _ in range(4):
            matrix = matrix @ matrix
        # The shift is ready only after the products, which leave the identity as it is.
        offset = shift * matrix[0, 0] * tf.constant([1.0, 0, 0, 0])
        fragments = glr.rasterize(BIG + offset, ONE, (4, 256), engine=engine)
        return tf.reduce_sum(tf.cast(fragments.raw_triangle_id[-1] != 0, tf.float32))

    if mode != "eager":
        step = tf.function(step, jit_compile=mode == "xla")
    matrix = tf.eye(4096)
    shifts = [tf.identity(tf.constant(columns / 128)) for columns in range(200)]
    uncovered = [step(matrix, shift) for shift in shifts]  # Nothing here waits for the GPU.
    np.testing.assert_array_equal(tf.stack(uncovered), np.arange(200))


def check_soak():
    mesh, camera = scenes.octahedron(), scenes.camera()._replace(view=scenes.views(8))

    def loss(vertices):
        shifted = mesh._replace(vertices=vertices)
        return glr.render_mesh(shifted, camera, (512, 512), engine="gl")["color"]

    step = tf.function(scenes.gradients(loss), jit_compile=True)
    vertices = tf.constant(mesh.vertices)
    wanted = step(vertices)[0].numpy()
    first, free = glr.stats(), free_gpu_bytes()
    for _ in range(10_000):
        (gradient,) = step(vertices)
    scenes.assert_close(gradient, wanted, 1e-3)
    assert glr.stats() == first | {"gl_draws": 10_001, "host_copy_bytes": 0, "registrations": 2}
    assert free - free_gpu_bytes() <= 4 << 20


def test_ten_thousand_steps_register_nothing_and_keep_memory_flat():
    in_new_process(check_soak)


def test_eviction_returns_the_memory():
    def cycle():
        for side in range(1000, 1024):
            glr.rasterize(GOOD, ONE, (side, 1024), engine="gl")
        glr.release()
        return free_gpu_bytes()

    cycle()
    assert cycle() - cycle() <= 8 << 20  # One cycle's targets take 190 MiB.


def check_full_card(engine):
    try:
        ids = glr.rasterize([BIG] * 64, ONE, (1080, 1080), engine=engine).raw_triangle_id
        assert not np.any(ids)
    except tf.errors.ResourceExhaustedError as error:
        assert "set_memory_growth" in error.message  # noqa: PT017
    loop = glr.Polygons([[[0, 0], [4, 4], [4, 0], [0, 4]]])  # Its kernel needs a deep stack.
    assert np.sum(glr.draw(loop, (8, 8))) == pytest.approx(8)
    assert np.sum(glr.rasterize(GOOD, ONE, (8, 8), engine=engine).triangle_id == 0) == 15


def test_beside_an_allocator_that_holds_the_whole_card(engine):
    in_new_process(check_full_card, engine, TF_FORCE_GPU_ALLOW_GROWTH="false")


def check_bad_indices():
    def after(call):
        call().numpy()
        glr.rasterize(GOOD, ONE, (2, 2))

    wild = tf.identity(tf.constant([[0, 1, 2], [0, 1, 7]], tf.uint32))
    good = glr.rasterize(GOOD, [[0, 1, 2]] * 2, (8, 8))
    beside = glr.rasterize(GOOD, [[-1] * 3, [0, 1, 2]], (8, 8))
    for _ in range(3):
        after(lambda: glr.rasterize(GOOD, wild, (8, 8)).depth)
        after(lambda: glr.interpolate(GOOD, beside, wild))
        loop = glr.Polygons(GOOD[None, :, :2], lengths=tf.constant([5]), channel=tf.constant([6]))
        after(lambda loop=loop: glr.draw(loop, (8, 8), channels=2))
    np.testing.assert_array_equal(glr.rasterize(GOOD, wild, (8, 8)).triangle_id, good.triangle_id)


def test_indices_on_the_card_that_are_skipped_get_one_warning_each():
    lines = [x for x in in_new_process(check_bad_indices).splitlines() if "tf_glrender: warn" in x]
    wanted = [("rasterize", 7), ("interpolate", 7), ("draw", 5), ("draw", 6)]
    for line, (function, value) in zip(lines, wanted, strict=True):
        assert f"{function}: " in line
        assert f"got {value}," in line


def check_a_hidden_card():
    from tf_glrender._core.library import native

    try:
        assert native.egl_device_for(native.HOST).is_software
    except RuntimeError as error:
        assert "CUDA_VISIBLE_DEVICES hides" in str(error)  # noqa: PT017


def test_cpu_tensors_stay_off_a_hidden_card():
    in_new_process(check_a_hidden_card, CUDA_VISIBLE_DEVICES="")
