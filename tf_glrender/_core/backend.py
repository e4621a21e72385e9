"""The framework that the package works with."""

from typing import cast

from tf_glrender._core.library import backend_module
from tf_glrender._core.protocol import Backend, Tensor

__all__ = ["Tensor", "backend"]

backend = cast(Backend, backend_module("backend"))
