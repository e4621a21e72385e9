"""`python -m tf_glrender`."""

import os
import sys

from tf_glrender._cli import main

if __name__ == "__main__":
    # A command must be able to share a card with a training run.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    sys.exit(main())
