"""Conversions of colours and of video frames."""

from tf_glrender._own_gl.video import nv12_to_rgb
from tf_glrender._textures.srgb import from_srgb, to_srgb

__all__ = ["from_srgb", "nv12_to_rgb", "to_srgb"]
