"""One implementation of `_core.protocol.Backend` for each framework.

Each has a module `loading`, whose load(path) opens the native library, and a module `backend`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf_glrender._backends.tensorflow import backend as tensorflow_backend
    from tf_glrender._core.protocol import Backend

    _: Backend = tensorflow_backend
