"""Video frames as tensors: RGBA in an EGLImage, and on a GPU NV12 in CUeglFrames of both types.

A camera or a decoder would supply the frames. Here GL and cuda-python make them.

usage: python examples/video_frames.py OUT.png
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from OpenGL import EGL, GL
from PIL import Image

import tf_glrender as glr

HEIGHT, WIDTH = 360, 642


def colour_bars() -> tuple[np.ndarray, np.ndarray]:
    """Return the planes of an NV12 frame."""
    luma = np.linspace(235, 16, HEIGHT)[:, None, None].repeat(WIDTH, 1)
    hue = np.floor(np.arange(WIDTH // 2) * 16 / WIDTH) * np.pi / 4
    chroma = (128 + 80 * np.stack([np.cos(hue), np.sin(hue)], -1))[None].repeat(HEIGHT // 2, 0)
    return luma.astype(np.uint8), chroma.astype(np.uint8)


def make_egl_image(pixels: np.ndarray) -> Any:
    """Return an EGLImage of a texture that holds [H,W,C]."""

    def produce() -> Any:
        height, width, channels = pixels.shape
        layout = {1: "R", 2: "RG", 4: "RGBA"}[channels]
        bits, kind = {
            1: ("8", GL.GL_UNSIGNED_BYTE),
            2: ("16F", GL.GL_HALF_FLOAT),
            4: ("32F", GL.GL_FLOAT),
        }[pixels.itemsize]
        texture = int(GL.glGenTextures(1))
        GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
        GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, getattr(GL, f"GL_{layout}{bits}"), width, height)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        order = GL.GL_RED if channels == 1 else getattr(GL, f"GL_{layout}")
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, width, height, order, kind, pixels.tobytes())
        where = EGL.eglGetCurrentDisplay(), EGL.eglGetCurrentContext()
        source = ctypes.cast(texture, EGL.EGLClientBuffer)
        image = EGL.eglCreateImage(*where, EGL.EGL_GL_TEXTURE_2D, source, None)
        GL.glFinish()
        return image

    return glr.interop.run(produce)


def make_frame(planes: list[np.ndarray], kind: str, color: str) -> Any:
    """Return a CUeglFrame of type "PITCH" or "ARRAY" that holds uint8 planes [H,W,C]."""
    from cuda.bindings import driver as cuda

    def call(function: Any, *arguments: Any) -> Any:
        status, *results = function(*arguments)
        if status != cuda.CUresult.CUDA_SUCCESS:
            raise RuntimeError(f"{function.__name__} failed with {status}")
        return results

    def upload(plane: np.ndarray) -> Any:
        height, width, channels = plane.shape
        copy = cuda.CUDA_MEMCPY2D()
        copy.srcMemoryType, copy.srcHost = cuda.CUmemorytype.CU_MEMORYTYPE_HOST, plane.ctypes.data
        copy.WidthInBytes, copy.srcPitch, copy.Height = width * channels, width * channels, height
        if kind == "PITCH":
            (memory,) = call(cuda.cuMemAlloc, frame.pitch * height)
            copy.dstMemoryType = cuda.CUmemorytype.CU_MEMORYTYPE_DEVICE
            copy.dstDevice, copy.dstPitch = memory, frame.pitch
        else:
            shape = cuda.CUDA_ARRAY_DESCRIPTOR()
            shape.Height, shape.Width, shape.NumChannels = plane.shape
            shape.Format = frame.cuFormat
            (memory,) = call(cuda.cuArrayCreate, shape)
            copy.dstMemoryType, copy.dstArray = cuda.CUmemorytype.CU_MEMORYTYPE_ARRAY, memory
        call(cuda.cuMemcpy2D, copy)
        call(cuda.cuCtxSynchronize)
        return memory

    frame = cuda.CUeglFrame()
    frame.height, frame.width, frame.numChannels = planes[0].shape
    frame.planeCount = len(planes)
    frame.pitch = (planes[0][0].nbytes // 256 + 1) * 256 if kind == "PITCH" else 0
    frame.frameType = getattr(cuda.CUeglFrameType, f"CU_EGL_FRAME_TYPE_{kind}")
    frame.eglColorFormat = getattr(cuda.CUeglColorFormat, f"CU_EGL_COLOR_FORMAT_{color}")
    frame.cuFormat = cuda.CUarray_format.CU_AD_FORMAT_UNSIGNED_INT8
    # The GPU's primary context is current on the user GL thread.
    memory = glr.interop.run(lambda: [upload(np.ascontiguousarray(plane)) for plane in planes])
    if kind == "PITCH":
        frame.frame.pPitch = [int(each) for each in [*memory, 0, 0][:3]]
    else:
        frame.frame.pArray = [*memory, cuda.CUarray(0), cuda.CUarray(0)][:3]
    return frame


def make_cycle() -> Callable[[], list[tf.Tensor]]:
    """Return a function that reads the same picture from each kind of frame, as RGB from 0 to 1."""
    planes = colour_bars()
    rgb = np.round(255 * glr.image.nv12_to_rgb(*planes).numpy())
    image = make_egl_image(np.dstack([rgb, np.full((HEIGHT, WIDTH), 255)]).astype(np.uint8))
    kinds = ("PITCH", "ARRAY") if tf.config.list_logical_devices("GPU") else ()
    frames = [make_frame(list(planes), kind, "YUV420_SEMIPLANAR") for kind in kinds]
    nv12_to_rgb = tf.function(glr.image.nv12_to_rgb)

    def cycle() -> list[tf.Tensor]:
        rgba = glr.interop.from_egl_image(image)
        decoded = [nv12_to_rgb(*glr.interop.from_egl_frame(frame)) for frame in frames]
        return [tf.cast(rgba, tf.float32)[..., :3] / 255, *decoded]

    return cycle


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Image.fromarray(np.round(255 * np.vstack(make_cycle()())).astype(np.uint8)).save(sys.argv[1])
