"""The package declares TensorFlow's and XLA's C interfaces itself. The compiler checks them."""

import subprocess
from pathlib import Path

import pytest
import tensorflow as tf

from support.processes import TESTS

SOURCE = Path(__file__).with_name("declarations.cc")


def test_they_match_the_installed_headers(on_gpu):
    include = Path(tf.sysconfig.get_include())
    if on_gpu and not include.is_dir():
        pytest.skip("this TensorFlow has been stripped of its headers")
    folders = [f"-I{TESTS.parent}", f"-isystem{include}"]
    command = ["c++", "-std=c++17", "-fsyntax-only", "-w", *folders, SOURCE]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
