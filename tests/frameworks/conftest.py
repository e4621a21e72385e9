"""These tests run once with KERAS_BACKEND=torch, and once with jax."""

import numpy as np
import pytest

from frameworks.ways import FRAMEWORK, in_tensorflow

collect_ignore_glob = [f"test_{name}*.py" for name in ("torch", "jax") if name != FRAMEWORK]


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "table.npz"
    in_tensorflow("-m", "frameworks.reference", path)
    return dict(np.load(path))


@pytest.fixture(scope="session")
def put(on_gpu):
    """Turns an array into a tensor on the device under test."""
    if FRAMEWORK == "torch":
        import torch

        return lambda array: torch.tensor(np.asarray(array), device="cuda" if on_gpu else "cpu")
    import jax.numpy as jnp

    return jnp.asarray
