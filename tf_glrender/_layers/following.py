"""Has Keras follow the default framework, unless the program has chosen for it."""

import os
import sys

from tf_glrender._core.frameworks import DEFAULT

if DEFAULT != "tensorflow" and "keras" not in sys.modules and not os.environ.get("KERAS_BACKEND"):
    os.environ["KERAS_BACKEND"] = DEFAULT
