"""`python -m tf_glrender`."""

import sys

from tf_glrender._cli import main

if __name__ == "__main__":
    sys.exit(main())
