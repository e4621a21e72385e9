import pytest

from tf_glrender._core.backend import backend


@pytest.fixture
def kernel_calls(monkeypatch):
    """Each op that runs, with its attributes by name and its results."""
    calls, original = [], backend.run

    def record(operation, attributes, inputs):
        results = original(operation, attributes, inputs)
        named = dict(zip(operation.attribute_names, attributes, strict=True))
        calls.append((operation.signature.name, named, results))
        return results

    monkeypatch.setattr(backend, "run", record)
    return calls
