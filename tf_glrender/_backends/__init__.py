"""One implementation of `_core.protocol.Backend` for each framework, in its module `backend`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf_glrender._backends.jax import backend as jax_backend
    from tf_glrender._backends.tensorflow import backend as tensorflow_backend
    from tf_glrender._backends.torch import backend as torch_backend
    from tf_glrender._core.protocol import Backend

    _: tuple[Backend, ...] = (tensorflow_backend, torch_backend, jax_backend)
