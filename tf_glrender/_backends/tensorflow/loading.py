"""Has TensorFlow load the native library, which registers the ops as it loads."""

import functools
from pathlib import Path
from typing import Any

import tensorflow as tf


@functools.cache
def load(path: Path) -> Any:
    """Return the ops' wrappers, which TensorFlow makes only if it is the first to open the file."""
    return tf.load_op_library(str(path))
