"""How the framework under test finds a function's value and gradients, in each way that it has."""

import numpy as np

from support.processes import bare_python
from tf_glrender._core.choosing import as_arrays
from tf_glrender._core.frameworks import DEFAULT as FRAMEWORK


def read(tensors):
    return as_arrays("test", tensors)


def run_python(*words, **environment):
    finished = bare_python(*words, **environment)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return finished.stdout


def in_tensorflow(*words):
    return run_python(*words, KERAS_BACKEND="tensorflow")


if FRAMEWORK == "torch":
    import torch

    Tensor = torch.Tensor

    def differentiated(function, *tensors):
        """Return the result, and the gradients of the sum of its squares."""
        tensors = [tensor.detach().requires_grad_() for tensor in tensors]
        result = function(*tensors)
        return result, *torch.autograd.grad((result**2).sum(), tensors)

    def compiled(function, **options):
        torch.compiler.reset()
        return torch.compile(function, **{"backend": "aot_eager", "fullgraph": True} | options)

    RunError = ValueError

else:
    import jax

    Tensor = jax.Array

    def differentiated(function, *tensors):
        result, pull_back = jax.vjp(function, *tensors)
        return result, *pull_back(2 * result)

    def compiled(function, **_):
        return jax.jit(function)

    RunError = (ValueError, jax.errors.JaxRuntimeError)


def assert_equal(found, wanted, tolerance=1e-5):
    for a, b in zip(read(found), read(wanted), strict=True):
        assert np.abs(b).max() > 0
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * np.abs(b).max())
