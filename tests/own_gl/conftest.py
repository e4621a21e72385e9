import pytest


@pytest.fixture
def _on_each_engine(engine, monkeypatch):
    """Has "auto" take the engine, as it takes `compute` where GL cannot start."""
    monkeypatch.setattr("tf_glrender._own_gl.program.gl_starts", lambda: engine == "gl")
