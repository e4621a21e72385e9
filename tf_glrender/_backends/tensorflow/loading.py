"""Has TensorFlow load the native library, which registers the ops as it loads."""

from pathlib import Path

import tensorflow as tf

raw_ops = tf.load_op_library(str(Path(__file__).parents[2] / "libtf_glrender_loader.so"))
