"""Which framework a program gets, and what it imports."""

import re

import pytest

from frameworks.ways import FRAMEWORK, run_python
from support.processes import TESTS, bare_python
from tf_glrender._core.frameworks import TITLES

pytestmark = pytest.mark.host

ON_THE_CPU = {"CUDA_VISIBLE_DEVICES": -1, "JAX_PLATFORMS": "cpu", "KERAS_BACKEND": ""}


@pytest.mark.parametrize("default", ["", FRAMEWORK])
def test_two_frameworks_in_one_program(default):
    run_python("-m", "frameworks.mixing", FRAMEWORK, TF_GLRENDER_BACKEND=default, **ON_THE_CPU)


def test_without_tensorflow_or_keras_the_commands_and_the_example_run(tmp_path):
    code = """import runpy, sys
sys.modules |= dict.fromkeys({"tensorflow", "keras", "torch", "jax"} - {sys.argv[1]})
from tf_glrender import *
from tf_glrender._cli import main
assert main(["doctor"]) == 0
assert main(["demo"]) == 1
sys.argv = sys.argv[2:]
sys.path.append(sys.argv[0].rpartition("/")[0])
runpy.run_path(sys.argv[0], run_name="__main__")"""
    example = TESTS.parent / f"examples/fit_with_{FRAMEWORK}.py"
    words = FRAMEWORK, example, "--steps", 40, "-o", tmp_path / "fit.png"
    report = run_python("-c", code, *words, **ON_THE_CPU)
    assert f"Rendering with {TITLES[FRAMEWORK]}" in report
    assert "gl under" in report
    before, after = map(float, re.findall(r"fell from (\S+) to (\S+)\. ", report)[0])
    assert after < before / 3
    assert (tmp_path / "fit.png").exists()


def test_a_default_that_is_not_there_is_named():
    finished = bare_python("-c", "import tf_glrender", TF_GLRENDER_BACKEND="pytorch")
    assert "TF_GLRENDER_BACKEND must be one of tensorflow, torch, jax" in finished.stderr


@pytest.mark.skipif(FRAMEWORK != "torch", reason="it is about PyTorch")
def test_a_pytorch_that_is_too_old_is_named():
    code = "import torch; del torch.Tensor.__dlpack_c_exchange_api__; import tf_glrender"
    finished = bare_python("-c", code, TF_GLRENDER_BACKEND="torch")
    assert "takes tensors of PyTorch 2.11 or later" in finished.stderr
