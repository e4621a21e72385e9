import pytest

from tf_glrender._backends.tensorflow import routes


@pytest.fixture
def kernel_calls(monkeypatch):
    """Each op that runs eagerly, with its attributes by name and its results."""
    calls, original = [], routes._Routes.run_kernel

    def record(self, attributes, inputs):
        results = original(self, attributes, inputs)
        named = dict(zip(self._operation.attribute_names, attributes, strict=True))
        calls.append((self._operation.signature.name, named, results))
        return results

    monkeypatch.setattr(routes._Routes, "run_kernel", record)
    return calls
