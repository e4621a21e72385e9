"""Conversions of video frames."""

from tf_glrender._own_gl.video import nv12_to_rgb

__all__ = ["nv12_to_rgb"]
