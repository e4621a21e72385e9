"""Runs code in a new Python process, and builds the fake drivers that such a process may load."""

import functools
import inspect
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

TESTS = Path(__file__).parents[1]

_SECONDS = 280
_starting = threading.Lock()


def _environment(changes):
    path = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path} | {name: str(x) for name, x in changes.items()}


def bare_python(*words, **environment):
    """Run a Python that has imported nothing. Outside the checkout, it finds what is installed."""
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command,
        cwd=TESTS,
        env=_environment(environment),
        capture_output=True,
        text=True,
        timeout=_SECONDS,
    )


@functools.cache
def _launcher():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-m", "support.launcher", str(theirs.fileno())]
        process = subprocess.Popen(
            command,
            cwd=TESTS,
            env=_environment({}),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
    return ours, process


def python(*words, **environment):
    """The same, with more variables, in a process that has imported TensorFlow and not used it."""
    words = list(map(str, words))
    request = {"words": words, "environment": _environment(environment), "seconds": _SECONDS}
    with _starting:
        launcher, _ = _launcher()
    ours, theirs = socket.socketpair()
    with ours, tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        with theirs:
            descriptors = [each.fileno() for each in (theirs, stdout, stderr)]
            socket.send_fds(launcher, [json.dumps(request).encode()], descriptors)
        code = int(ours.recv(16))
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, code, stdout.read(), stderr.read())


def in_new_process(function, *arguments, **environment):
    """Call a test module's function with strings. It must return, and Python exit.

    Returns what the process wrote to stderr.
    """
    module = inspect.getmodule(function).__name__
    code = f"import sys, {module}; {module}.{function.__name__}(*sys.argv[1:]); print('returned')"
    finished = python("-c", code, *arguments, **environment)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.endswith("returned\n")
    return finished.stderr


def build_fake(library, source, *flags):
    sources = [TESTS / "fakes" / name for name in (source, "faults.cc")]
    options = ["-std=c++17", "-shared", "-fPIC", f"-I{TESTS.parent}", "-o", library]
    subprocess.run(["c++", *options, *sources, "-ldl", *flags], check=True)
    return library
