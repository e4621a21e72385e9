"""Loads the native code. Beside TensorFlow that registers every op, which saved models rely on."""

import importlib.util
import sys
from pathlib import Path

from tf_glrender._core.frameworks import DEFAULT, part_of

PATH = Path(__file__).parent.with_name("libtf_glrender.so")
if not PATH.exists():
    raise ImportError(
        f"{PATH} is missing. This is a source folder that has not been built: run "
        "`pip install -e .` in it, or start Python from another folder"
    )

# TensorFlow must load the library itself, before the module that links to it.
if DEFAULT == "tensorflow" or sys.modules.get("tensorflow"):
    part_of("tensorflow", "loading")

from tf_glrender import _native as native  # noqa: E402

# PyTorch imports Triton late, as for its first optimizer.
if (_triton := importlib.util.find_spec("triton")) and _triton.origin:
    native.shield_from_mesa_later(str(Path(_triton.origin).parent / "_C/libtriton.so"))

__all__ = ["native"]
