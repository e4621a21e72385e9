"""A future TensorFlow that lacks what the package takes from beyond its public API."""

import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from support.processes import in_new_process

SYMBOLS = {
    "GPU stream": b"eigen_device",
    "determinism": b"OpDeterminismRequired",
    "XLA": b"GetXlaFfiApi",
}
MODULES = {"eager tape": "python.pywrap_tfe", "XLA": "compiler.mlir.stablehlo.stablehlo"}


def check(folder, *missing):
    import keras

    if folder:
        sys.path.insert(0, folder)
    else:
        tf.GradientTape, tf.function  # noqa: B018 TensorFlow itself must still find them.
        sys.modules.update({f"tensorflow.{name}": None for name in MODULES.values()})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        import tf_glrender as glr
        from support import scenes

        def area(boxes):
            return glr.draw(glr.Boxes(boxes), (16, 16), engine="gl")

        for function in (scenes.gradients(area), tf.function(scenes.gradients(area))):
            (gradient,) = function(tf.constant([[8, 8, 9, 4, 0.3]]))
            np.testing.assert_allclose(gradient, [[0, 0, 4, 9, 0]], atol=0.01)
        boxes = keras.Input([1, 5])
        layer = glr.layers.ShapeRenderer({"a": glr.Boxes(None)}, (16, 16))
        model = keras.Model(boxes, layer({"a": {"boxes": boxes}}))
        model.compile()
        assert not layer.supports_jit
        assert np.sum(model.predict(np.array([[[8, 8, 9, 4, 0.3]]]), verbose=0)) == pytest.approx(
            36, 1e-3
        )
    (message,) = (str(w.message) for w in caught if "tf_glrender" in str(w.message))
    assert [name for name in dict(SYMBOLS, **MODULES) if name in message] == list(missing)


def test_without_the_native_symbols(tmp_path):
    import tf_glrender as glr

    # A copy of the package that asks for other names finds none.
    package = shutil.copytree(Path(glr.__file__).parent, tmp_path / "tf_glrender")
    code = (package / "libtf_glrender.so").read_bytes()
    for symbol in SYMBOLS.values():
        assert symbol in code
        code = code.replace(symbol, symbol[::-1])
    (package / "libtf_glrender.so").write_bytes(code)
    in_new_process(check, tmp_path, *list(SYMBOLS)[not tf.test.is_built_with_cuda() :])


def test_without_the_python_modules():
    in_new_process(check, "", "XLA", "eager tape")
