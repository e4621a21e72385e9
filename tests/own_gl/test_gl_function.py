"""`gl_function` and `interop.run`: users' PyOpenGL code on the user GL thread."""

import ctypes
import threading
import time

import numpy as np
import pytest
import tensorflow as tf
from OpenGL import EGL, GL

import tf_glrender as glr
from support.processes import in_new_process, python
from support.scenes import GOOD, ONE

CORNER = np.float32([[-1, 1], [0.1, 1], [-1, -0.1]])  # The top-left 3 pixels of 4 x 4.
WANTED = np.zeros((4, 4, 4), np.float32)
WANTED[[0, 0, 1], [0, 1, 0]] = 1

not_xla = pytest.mark.parametrize("mode", ["eager", "function"])


def triangles(points):
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, points)
    GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
    GL.glVertexPointer(2, GL.GL_FLOAT, 0, None)
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, points.shape[0])


def contents(buffer):
    array = np.empty(buffer.shape, buffer.dtype)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    assert (
        GL.glGetBufferParameteriv(GL.GL_ARRAY_BUFFER, GL.GL_BUFFER_SIZE)
        == array.nbytes
        == buffer.nbytes
    )
    GL.glGetBufferSubData(
        GL.GL_ARRAY_BUFFER, 0, array.nbytes, array.ctypes.data_as(ctypes.c_void_p)
    )
    return array


def fill(color):
    GL.glClearBufferfv(GL.GL_COLOR, 0, contents(color))


def assert_it_works():
    np.testing.assert_array_equal(glr.gl_function(triangles, (4, 4))(CORNER), WANTED)


@not_xla
def test_the_top_row_is_row_0_and_each_call_starts_cleared(run):
    render = glr.gl_function(triangles, (4, 4))
    run(render, -CORNER)
    np.testing.assert_array_equal(run(render, CORNER), WANTED)


@not_xla
def test_tensors_arrive_as_buffers_of_their_exact_size(run):
    seen = []
    render = glr.gl_function(lambda *buffers: seen.extend(map(contents, buffers)), (1, 1))
    arrays = [
        np.arange(6).reshape(1, 2, 3),
        np.uint8([1, 2, 3]),
        np.float64(0.5),
        np.float16([2]),
        np.zeros((0, 2)),
        np.array([True]),
    ]
    run(render, *arrays)
    assert [x.dtype.name for x in seen] == ["int32", "uint8", *["float32"] * 3, "uint8"]
    for found, given in zip(seen, arrays, strict=True):
        np.testing.assert_array_equal(found, given.astype(found.dtype), strict=True)


@pytest.mark.parametrize("budget", [None, 1500])
@pytest.mark.parametrize(
    ("dtype", "planar"), [("float32", False), ("float16", True), ("uint8", True)]
)
def test_a_batch_of_unknown_size(dtype, planar, budget):
    def draw(color, points):
        GL.glColor4fv(contents(color))
        triangles(points)

    glr.set_cache_budget(budget)
    render = glr.gl_function(draw, (4, 4), batched=True, dtype=dtype, planar=planar)
    step = tf.function(
        render, input_signature=[tf.TensorSpec([None, 4]), tf.TensorSpec([1, None, 2])]
    )
    colors = np.arange(20, dtype=np.float32).reshape(5, 4) / 255
    images = step(colors, CORNER[None]).numpy()
    wanted = WANTED * colors[:, None, None] * (255 if dtype == "uint8" else 1)
    assert images.dtype == dtype
    np.testing.assert_allclose(
        images, wanted.transpose(0, 3, 1, 2) if planar else wanted, rtol=1e-3
    )
    assert step(colors[:0], CORNER[None]).shape == (0, 4, 4, 4)


def test_code_without_tensors_runs_on_every_call():
    calls = []
    render = glr.gl_function(lambda: calls.append(threading.get_ident()), (2, 2))
    step = tf.function(lambda: render() + render())
    step(), step()
    assert calls == [glr.interop.run(threading.get_ident)] * 4
    assert calls[0] != threading.get_ident()


@pytest.mark.host
def test_in_a_parallel_dataset():
    colors = np.arange(80, dtype=np.float32).reshape(20, 4)
    data = tf.data.Dataset.from_tensor_slices(colors).map(glr.gl_function(fill, (1, 1)), 4)
    np.testing.assert_array_equal(np.stack(list(data))[:, 0, 0], colors)


def test_objects_and_thread_locals_last():
    local = threading.local()

    def set_up():
        local.list = GL.glGenLists(1)
        GL.glNewList(local.list, GL.GL_COMPILE)
        GL.glRectf(-1, 0, 0, 1)
        GL.glEndList()
        return GL.glGetString(GL.GL_VERSION)

    assert glr.interop.run(set_up).startswith(b"4.")
    assert np.sum(glr.gl_function(lambda: GL.glCallList(local.list), (4, 4))()[:2, :2]) == 16


def spoil_fixed_state():
    for feature in [
        "BLEND",
        "CULL_FACE",
        "SCISSOR_TEST",
        "STENCIL_TEST",
        "LIGHTING",
        "RASTERIZER_DISCARD",
        "CLIP_PLANE0",
        "ALPHA_TEST",
    ]:
        GL.glEnable(getattr(GL, f"GL_{feature}"))
    GL.glBlendFunc(GL.GL_ZERO, GL.GL_ZERO)
    GL.glColor4f(0, 0, 0, 0)
    GL.glColorMask(False, False, False, False)
    GL.glDepthFunc(GL.GL_NEVER)
    GL.glDepthMask(False)
    GL.glPolygonMode(GL.GL_FRONT_AND_BACK, GL.GL_POINT)
    GL.glClipControl(GL.GL_UPPER_LEFT, GL.GL_ZERO_TO_ONE)
    for mode in (GL.GL_MODELVIEW, GL.GL_PROJECTION):
        GL.glMatrixMode(mode)
        GL.glTranslatef(5, 0, 0)
        GL.glPushMatrix()


def spoil_transfers():
    GL.glPixelStorei(GL.GL_PACK_SKIP_PIXELS, 3)
    GL.glPixelStorei(GL.GL_PACK_SWAP_BYTES, 1)
    GL.glPixelTransferf(GL.GL_RED_SCALE, 0)
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, GL.glGenBuffers(1))
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))


def leave_a_program():
    from OpenGL.GL import shaders

    source = "void main() { gl_FragColor = vec4(0.5); }"
    GL.glUseProgram(shaders.compileProgram(shaders.compileShader(source, GL.GL_FRAGMENT_SHADER)))


def unbalance_the_stacks():
    GL.glPopAttrib()
    spoil_fixed_state()
    GL.glPushClientAttrib(GL.GL_CLIENT_ALL_ATTRIB_BITS)


def leave_things_begun():
    GL.glBeginQuery(GL.GL_SAMPLES_PASSED, int(np.ravel(GL.glGenQueries(1))[0]))
    GL.glNewList(GL.glGenLists(1), GL.GL_COMPILE)


def leave_begin_open():
    begin = ctypes.CFUNCTYPE(None, ctypes.c_uint)(EGL.eglGetProcAddress(b"glBegin"))
    begin(GL.GL_LINES)
    raise KeyError("between glBegin and glEnd")


def release_the_context():
    EGL.eglMakeCurrent(EGL.eglGetCurrentDisplay(), None, None, EGL.EGL_NO_CONTEXT)


@pytest.mark.parametrize(
    "spoil",
    [
        spoil_fixed_state,
        spoil_transfers,
        leave_a_program,
        unbalance_the_stacks,
        leave_things_begun,
        release_the_context,
    ],
)
def test_state_that_is_left_behind_disturbs_nothing(spoil):
    def draw_then_spoil(points):
        triangles(points)
        spoil()

    for _ in range(2):
        np.testing.assert_array_equal(glr.gl_function(draw_then_spoil, (4, 4))(CORNER), WANTED)
        glr.interop.run(spoil)
    assert_it_works()
    assert np.sum(glr.rasterize(GOOD, ONE, (8, 8), engine="gl").triangle_id == 0) == 15


def test_the_code_may_delete_what_it_was_lent():
    def draw(points):
        triangles(points)
        GL.glDeleteBuffers(1, [points])
        GL.glDeleteFramebuffers(1, [GL.glGetIntegerv(GL.GL_DRAW_FRAMEBUFFER_BINDING)])

    np.testing.assert_array_equal(glr.gl_function(draw, (4, 4))(CORNER), WANTED)
    assert_it_works()


def test_an_exception_reaches_the_caller_and_the_next_call_works():
    render = glr.gl_function(leave_begin_open, (2, 2))
    for call in (render, lambda: glr.interop.run(leave_begin_open)):
        with pytest.raises(KeyError, match="between glBegin") as caught:
            call()
        assert caught.traceback[-1].name == "leave_begin_open"
        assert_it_works()
    with pytest.raises(
        tf.errors.UnknownError, match=r"(?s)raised KeyError: 'between.*in leave_begin_open"
    ):
        tf.function(render)()
    with pytest.raises(SystemExit):
        glr.interop.run(lambda: exit(3))
    assert_it_works()


def test_an_unread_gl_error_is_reported():
    def draw():
        ctypes.CFUNCTYPE(None, ctypes.c_uint)(EGL.eglGetProcAddress(b"glEnable"))(1)

    with pytest.raises(tf.errors.InvalidArgumentError, match="left GL error 0x500"):
        glr.gl_function(draw, (2, 2))()
    assert_it_works()


def check_calls_back(threads):
    tf.config.threading.set_inter_op_parallelism_threads(int(threads))
    inner = glr.gl_function(fill, (1, 1))
    count = tf.function(
        lambda x: tf.reduce_sum(glr.rasterize(x, ONE, (8, 8), engine="gl").barycentrics)
    )
    results = []

    def works():
        glr.release()
        glr.set_cache_budget(None)
        with glr.interop.Buffer(1, np.uint8) as buffer, buffer.map():
            results.append(round(float(count.python_function(GOOD))))
        results.append(int(glr.shade("out int a; void main() { a = 15; }", (1, 1))["a"][0, 0, 0]))

    nested = [
        lambda: glr.interop.run(print),
        lambda: inner(tf.ones(4)),
        lambda: tf.function(inner)(tf.ones(4)),
    ]
    for outer in (
        glr.interop.run,
        lambda code: glr.gl_function(code, (1, 1))(),
        lambda code: tf.function(glr.gl_function(code, (1, 1)))(),
    ):
        outer(works)
        for code in nested:
            with pytest.raises(tf.errors.OpError, match="would wait for itself"):
                outer(code)
    assert results == [15] * 6

    def call_a_graph():
        results.append(round(float(count(tf.constant(GOOD)))))

    in_graph = tf.function(glr.gl_function(call_a_graph, (1, 1)))
    if int(threads) == 1:
        with pytest.raises(tf.errors.UnknownError, match=r"call no tf\.function there"):
            in_graph()
        glr.interop.run(call_a_graph)
    else:
        in_graph()
    assert results == [15] * 7
    assert_it_works()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_call_back_into_the_package_works_or_raises(threads):
    in_new_process(check_calls_back, threads)


def test_a_wait_for_another_threads_call_ends_in_an_error():
    errors = []

    def call():
        with pytest.raises(tf.errors.FailedPreconditionError, match="blocked for 20 s") as caught:
            glr.interop.run(print)
        errors.append(caught)

    thread = threading.Thread(target=call)
    glr.interop.run(lambda: (thread.start(), thread.join()))
    assert errors
    assert_it_works()


def test_many_threads_each_get_their_own_image():
    render, results = glr.gl_function(lambda color: (time.sleep(0.001), fill(color)), (1, 1)), {}

    def work(number):
        results[number] = [
            render([number + 0.0, step, 0, 0])[0, 0, :2].numpy().tolist() for step in range(5)
        ]

    threads = [threading.Thread(target=work, args=[number]) for number in range(8)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert results == {n: [[n, step] for step in range(5)] for n in range(8)}


def differentiate(gradient):
    def both(color, other):
        with tf.GradientTape() as tape:
            tape.watch([color, other])
            image = glr.gl_function(lambda color, _: fill(color), (2, 3), gradient=gradient)(
                color, other
            )
            total = tf.reduce_sum(image**2)
        return tape.gradient(total, [color, other])

    return both


@not_xla
def test_gradients(run):
    def gradient(tensors, image, upstream):
        assert [x.shape for x in (*tensors, image)] == [[4], [], [2, 3, 4]]
        return tf.reduce_sum(upstream, [0, 1]), None

    color = np.float32([1, 2, 3, 4])
    np.testing.assert_equal(run(differentiate(gradient), color, 1.0), [12 * color, None])
    with pytest.raises(LookupError, match=r"gl_function cannot differentiate.*pass gradient="):
        run(differentiate(None), color, 1.0)
    with pytest.raises(ValueError, match="must return 2 gradients, got 1"):
        run(differentiate(lambda *_: color), color, 1.0)


def test_xla_and_wrong_arguments_are_refused():
    render = glr.gl_function(fill, (1, 1), batched=True)
    with pytest.raises(ValueError, match="XLA cannot call Python"):
        tf.function(render, jit_compile=True)(tf.ones([1, 4]))
    with pytest.raises(ValueError, match="tensor 0 must have a batch axis"):
        render(1.0)
    with pytest.raises(ValueError, match="tensor 0 has a batch of 2, but tensor 1 has"):
        render([1, 2], [1, 2, 3])
    with pytest.raises(TypeError, match="tensor 0 must hold real numbers"):
        render(["a"])
    with pytest.raises(TypeError, match="draw must be callable"):
        glr.gl_function(None, (1, 1))
    for device in ("GPU:7", "nonsense"):
        with pytest.raises(ValueError, match=f"device must be one of TensorFlow's.*{device}"):
            glr.interop.run(print, device)


def test_python_exits_while_a_daemon_thread_draws():
    code = """if True:
        import atexit, os, threading, time
        def report():
            print(os.path.exists(f"/proc/self/task/{user_thread}"))
        atexit.register(lambda: (time.sleep(0.2), report()))
        import tf_glrender as glr
        buffer = glr.interop.Buffer(4, "float32")
        def loop():
            while True:
                glr.interop.run(lambda: time.sleep(0.01))
        threading.Thread(target=loop, daemon=True).start()
        user_thread = glr.interop.run(threading.get_native_id)
        report()
        raise SystemExit(3)"""
    finished = python("-c", code)
    assert (finished.returncode, finished.stdout) == (3, "True\nFalse\n"), finished.stderr
