"""Loads the native code. Importing it registers every op, which saved models rely on."""

from pathlib import Path

import tensorflow as tf

_PATH = Path(__file__).parent.with_name("libtf_glrender.so")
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
