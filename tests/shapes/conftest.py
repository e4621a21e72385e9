import numpy as np
import pytest

from support.scenes import assert_close, gradients


@pytest.fixture
def check(run):
    """Compares the gradient of a weighted sum with central differences, taken as one batch."""

    def call(function, *inputs, step=2e-3, tolerance=0.01):
        shape = function(*inputs).shape
        weights = np.random.default_rng(0).normal(1, 1, shape).astype(np.float32)
        actual = run(gradients(lambda *tensors: function(*tensors) * weights), *inputs)
        for index, value in enumerate(inputs):
            # A transform's first columns move far points far.
            steps = step * (np.array([0.03, 0.03, 1]) if value.shape[-2:] == (2, 3) else 1)
            moves = np.eye(value.size).reshape(-1, *value.shape) * steps
            results = [
                np.float64(function(*inputs[:index], value + sign * moves, *inputs[index + 1 :]))
                for sign in (1, -1)
            ]
            rises = ((results[0] - results[1]) * weights).reshape(*value.shape, -1).sum(-1)
            assert np.any(rises), f"input {index} changes nothing"
            assert_close(actual[index], rises / (2 * steps), tolerance)

    return call
