"""Runs code in a new Python process, and builds the fake drivers that such a process may load."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]


def python(*words, **environment):
    """Run Python outside the checkout, so that it finds the package where it is installed."""
    path = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=TESTS,
        env=os.environ | {"PYTHONPATH": path} | {k: str(v) for k, v in environment.items()},
        capture_output=True,
        text=True,
        timeout=280,
    )


def in_new_process(function, *arguments, **environment):
    """Call a test module's function with strings. It must return, and Python exit.

    Returns what the process wrote to stderr.
    """
    module = inspect.getmodule(function).__name__
    # The collector would spend two seconds on what the imports make, during them and at exit.
    start = f"import gc, sys; gc.disable(); import {module}; gc.freeze(); gc.enable()"
    code = f"{start}; {module}.{function.__name__}(*sys.argv[1:]); print('returned')"
    finished = python("-c", code, *arguments, **environment)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.endswith("returned\n")
    return finished.stderr


def build_fake(library, source, *flags):
    sources = [TESTS / "fakes" / name for name in (source, "faults.cc")]
    options = ["-std=c++17", "-shared", "-fPIC", f"-I{TESTS.parent}", "-o", library]
    subprocess.run(["c++", *options, *sources, "-ldl", *flags], check=True)
    return library
