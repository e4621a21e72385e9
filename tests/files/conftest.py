"""No test here may reach the network."""

import socket
import urllib.request

import pytest

import tf_glrender as glr
from files.samples import MTL, png


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Calls are counted as well as refused, since a reader may swallow the refusal."""
    calls = []

    def refuse(*arguments, **_):
        calls.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(urllib.request, "urlopen", refuse)
    yield
    assert calls == []


@pytest.fixture
def save(tmp_path):
    def call(name, content):
        path = tmp_path / "model" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    call("a.mtl", MTL)
    call("skin.png", png())
    return call


@pytest.fixture
def load(save):
    def call(name, content):
        return (glr.io.load_svg if "svg" in name.lower() else glr.io.load_mesh)(save(name, content))

    return call
