"""Loads the native code. Importing it registers every op, which saved models rely on."""

import warnings
from pathlib import Path

import tensorflow as tf

_PATH = Path(__file__).with_name("libtf_glrender.so")
if not _PATH.exists():
    raise ImportError(
        f"{_PATH} is missing. This is a source folder that has not been built: run "
        "`pip install -e .` in it, or start Python from another folder"
    )

# TensorFlow makes wrappers only for ops that register while it loads the library itself, so this
# must come before the module that links to the library.
raw_ops = tf.load_op_library(str(_PATH))

from tf_glrender import _native as native  # noqa: E402

__all__ = ["native", "raw_ops"]

if _failure := native.registration_failures().tensorflow:
    raise ImportError(f"cannot register the ops with TensorFlow {tf.__version__}: {_failure}")

if tf.test.is_built_with_cuda() and not native.can_find_tensorflow_stream():
    warnings.warn(
        f"tf_glrender cannot find the GPU stream of TensorFlow {tf.__version__}, so outside XLA "
        "each op waits for the whole GPU; update tf_glrender, or use jit_compile=True",
        RuntimeWarning,
        stacklevel=2,
    )
