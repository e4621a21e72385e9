"""`interop.Buffer`, with each library that has streams."""

import ctypes
import gc
import types
import weakref

import numpy as np
import pytest
import tensorflow as tf
from OpenGL import GL

import tf_glrender as glr
from tf_glrender._core.library import native
from tf_glrender._own_gl.interop.buffer import CudaArray
from tf_glrender._own_gl.interop.devices import Device
from tf_glrender._own_gl.interop.handles import as_stream

COUNT = 1 << 16


def read_with_gl(buffer):
    array = np.empty(buffer.shape, buffer.dtype)
    pointer = array.ctypes.data_as(ctypes.c_void_p)
    glr.interop.run(
        lambda: GL.glGetNamedBufferSubData(buffer.name, 0, buffer.nbytes, pointer), buffer.device
    )
    return array


def write_with_gl(buffer, array):
    glr.interop.run(
        lambda: GL.glNamedBufferSubData(buffer.name, 0, buffer.nbytes, array), buffer.device
    )


@pytest.mark.host
@pytest.mark.parametrize("dtype", [np.uint8, "float16", tf.float32, np.int64])
def test_numpy_and_gl_take_turns(dtype):
    buffer = glr.interop.Buffer((3, 5), dtype, "CPU:0")
    with buffer.map() as array:
        assert isinstance(array, np.ndarray)
        assert not array.any()
        array[1] = 7
    np.testing.assert_array_equal(read_with_gl(buffer), [[0] * 5, [7] * 5, [0] * 5])
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 1
    write_with_gl(buffer, np.full((3, 5), 9, buffer.dtype))
    with buffer.map() as array:
        assert np.all(array == 9)


def test_misuse_raises_and_an_exception_unmaps():
    buffer = glr.interop.Buffer(4, np.float32)
    with buffer.map():
        for misuse in (buffer.close, buffer.map().__enter__, lambda: buffer.name):
            with pytest.raises(ValueError, match="mapped"):
                misuse()
    with pytest.raises(KeyError), buffer.map():
        raise KeyError
    assert not read_with_gl(buffer).any()
    buffer.close()
    buffer.close()
    for misuse in (buffer.map().__enter__, lambda: buffer.name):
        with pytest.raises(ValueError, match="closed"):
            misuse()


def test_it_is_freed_when_closed_or_dropped(on_gpu):
    gc.collect()
    glr.interop.run(int)
    before = glr.stats()
    with glr.interop.Buffer(4, np.float32) as closed:
        dropped = glr.interop.Buffer(4, np.float32)
        names = [closed.name, dropped.name]
        assert glr.interop.run(lambda: [GL.glIsBuffer(name) for name in names]) == [True, True]
    del dropped
    assert glr.interop.run(lambda: [GL.glIsBuffer(name) for name in names]) == [False, False]
    for counter in ("registrations", "unregistrations"):
        assert glr.stats()[counter] - before[counter] == 2 * on_gpu


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((0, "uint8"), ValueError, "at least 1"),
        (((2.5,), "uint8"), TypeError, "shape must be ints"),
        (((2**30, 2**30), "uint8"), ValueError, "over 1024 GiB"),
        ((2**39, "uint8"), tf.errors.ResourceExhaustedError, "set_memory_growth"),
        ((1, str), TypeError, "integer or floating"),
        ((1, "uint8", 0), TypeError, "device must be"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=f"Buffer: .*{message}"):
        glr.interop.Buffer(*arguments)


def test_the_forms_of_streams():
    from cuda.bindings import driver, runtime

    like = types.SimpleNamespace
    forms = [77, driver.CUstream(77), runtime.cudaStream_t(77), like(ptr=77), like(cuda_stream=77)]
    forms += [like(handle=ctypes.c_void_p(77)), like(handle=driver.CUstream(77))]
    assert {as_stream("", each) for each in [*forms, like(__cuda_stream__=lambda: (0, 77))]} == {77}
    assert {as_stream("", each) for each in (None, 0, 2, like(handle=None))} == {1}
    for wrong in ("77", 7.0, True, -1):
        with pytest.raises(TypeError, match="must be a stream"):
            as_stream("stream", wrong)


def test_a_dlpack_capsule_holds_its_buffer_until_it_is_dropped():
    class Owner:
        shape, dtype, _device = (2, 3), np.dtype("float32"), Device("", 0)

    owner = Owner()
    alive = weakref.ref(owner)
    capsule = CudaArray(owner, 4096, 1).__dlpack__()
    del owner
    assert native.address_in_dlpack(capsule) == 4096
    assert alive()
    del capsule
    assert not alive()


SLOW_FILL = """extern "C" __global__ void fill(float* values, float value) {
  for (long long start = clock64(); clock64() - start < 2000000;) {}
  values[blockIdx.x * blockDim.x + threadIdx.x] += value;
}"""


def with_cupy():
    cupy = pytest.importorskip("cupy")
    stream, kernel = cupy.cuda.Stream(non_blocking=True), cupy.RawKernel(SLOW_FILL, "fill")

    def add(array, value):
        with stream:
            view = cupy.asarray(array) if value % 2 else cupy.from_dlpack(array)
            kernel((COUNT // 256,), (256,), (view, np.float32(value)))

    return stream, add


def with_numba():
    cuda = pytest.importorskip("numba.cuda")

    @cuda.jit
    def kernel(values, value):
        cuda.nanosleep(1_000_000)
        values[cuda.grid(1)] += value

    stream = cuda.stream()
    return stream, lambda array, value: kernel[COUNT // 256, 256, stream](array, value)


def with_cuda_python():
    from cuda.bindings import driver

    _, stream = glr.interop.run(lambda: driver.cuStreamCreate(1))
    cupy = pytest.importorskip("cupy")
    kernel = cupy.RawKernel(SLOW_FILL, "fill")

    def add(array, value):
        with cupy.cuda.ExternalStream(int(stream)):
            address = np.uint64(array.__cuda_array_interface__["data"][0])
            kernel((COUNT // 256,), (256,), (address, np.float32(value)))

    return stream, add


def with_torch():
    torch = pytest.importorskip("torch")
    stream = torch.cuda.Stream()

    def add(array, value):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(2_000_000)
            torch.from_dlpack(array).add_(value)

    return stream, add


@pytest.mark.gpu
@pytest.mark.parametrize("library", [with_cupy, with_numba, with_cuda_python, with_torch])
def test_a_slow_kernel_is_ordered_between_gls_work(library):
    stream, add = library()
    buffer = glr.interop.Buffer(COUNT, np.float32)
    registrations = glr.stats()["registrations"]
    for step in range(50):
        write_with_gl(buffer, np.full(COUNT, 1000 * step, np.float32))
        with buffer.map(stream) as array:
            add(array, step)
        np.testing.assert_array_equal(read_with_gl(buffer), 1001 * step)
    assert glr.stats()["registrations"] == registrations
    for use in (lambda: array.__cuda_array_interface__, array.__dlpack__):
        with pytest.raises(ValueError, match="no longer mapped"):
            use()


@pytest.mark.gpu
def test_a_stream_of_another_context_is_refused():
    from cuda.bindings import driver

    buffer = glr.interop.Buffer(4, np.float32)
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    _, stream = driver.cuStreamCreate(0)
    try:
        with pytest.raises(ValueError, match="must belong to the primary context"):
            buffer.map(stream).__enter__()
    finally:
        assert cuda.cuCtxDestroy_v2(context) == 0
    with buffer.map() as array:
        assert array.shape == (4,)
