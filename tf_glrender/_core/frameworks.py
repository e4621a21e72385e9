"""The frameworks that the package serves, and the one that lists and arrays alone go to."""

import functools
import importlib
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

# By the names of their modules, which are Keras's names for them too.
TITLES = {"tensorflow": "TensorFlow", "torch": "PyTorch", "jax": "JAX"}
FRAMEWORKS = tuple(TITLES)

VARIABLE = "TF_GLRENDER_BACKEND"


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


@functools.cache
def part_of(framework: str, part: str) -> ModuleType:
    return importlib.import_module(f"tf_glrender._backends.{framework}.{part}")


def _find_default() -> str:
    if chosen := os.environ.get(VARIABLE):
        if chosen not in FRAMEWORKS:
            raise ImportError(f"{VARIABLE} must be one of {', '.join(FRAMEWORKS)}, got {chosen!r}")
        if not is_installed(chosen):
            raise ImportError(f"{VARIABLE} is {chosen!r}, which is not installed")
        return chosen
    imported = [name for name in FRAMEWORKS if name in sys.modules]
    for name in (os.environ.get("KERAS_BACKEND"), "tensorflow", *imported, *FRAMEWORKS):
        if name in FRAMEWORKS and is_installed(name):
            return name
    raise ImportError("tf_glrender needs TensorFlow, PyTorch or JAX; install one of them")


DEFAULT = _find_default()


def dynamo_helper() -> Any:
    """Return the module that takes over if torch.compile is reading the calling code, or None."""
    compiler: Any = getattr(sys.modules.get("torch"), "compiler", None)
    # An old PyTorch may only be loading the data.
    if not (hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling()):
        return None
    from tf_glrender._backends.torch import compiling  # It cannot follow `part_of`.

    return compiling
