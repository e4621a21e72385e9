"""Loads the native code. Importing it registers every op, which saved models rely on."""

import importlib
from pathlib import Path
from types import ModuleType

PATH = Path(__file__).parent.with_name("libtf_glrender.so")
if not PATH.exists():
    raise ImportError(
        f"{PATH} is missing. This is a source folder that has not been built: run "
        "`pip install -e .` in it, or start Python from another folder"
    )


def backend_module(part: str, framework: str = "tensorflow") -> ModuleType:
    return importlib.import_module(f"tf_glrender._backends.{framework}.{part}")


# A framework must load the library itself, before the module that links to it.
backend_module("loading").load(PATH)

from tf_glrender import _native as native  # noqa: E402

__all__ = ["PATH", "backend_module", "native"]
