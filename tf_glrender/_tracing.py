"""How public functions behave while TensorFlow traces them."""

from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

_Function = TypeVar("_Function", bound=Callable[..., object])


def without_autograph(function: _Function) -> _Function:
    """Keep AutoGraph from rewriting a function, and all it calls. None branches on a tensor."""
    return tf.autograph.experimental.do_not_convert(function)
