"""The layers, on the back end under test."""

import keras
import numpy as np
import pytest

import tf_glrender as glr
from frameworks.ways import in_tensorflow
from support import op_table, scenes
from support.op_table import CAMERA, SHAPE, SIZE
from support.processes import TESTS

TINT = "uniform vec3 tint; uniform int n; out vec3 c; void main() { c = tint * uv.x * n; }"
VIEWS = scenes.views(4)


def make_model(level):
    """One of each layer, with a weight that starts at this level."""

    def weight(*shape):
        return keras.Variable(np.full(shape, level, "f4"))

    eye = keras.Input([3])
    view = glr.cameras.look_at(eye, (0, 0, 0))
    padded = np.vstack([SHAPE.triangles, [[-1, -1, -1]]])
    mesh = SHAPE._replace(triangles=padded, colors=weight(6, 3))
    splats = glr.Splats.from_points(SHAPE.vertices, level, opacity=0.8, scale=0.3, degree=1)
    boxes = glr.Boxes([[5, 5, 6, 3, 0.4]], color=weight(3))
    shader = glr.layers.ShaderRenderer(TINT, SIZE, uniforms={"tint": weight(3), "n": -1})
    images = [
        glr.layers.MeshRenderer(mesh, CAMERA, SIZE)({"view": view}),
        glr.layers.SplatRenderer(splats, CAMERA, SIZE)({"view": view}),
        glr.layers.ShapeRenderer({"box": boxes}, SIZE)({"background": 0 * eye[:, None, None]}),
        shader({"n": keras.ops.cast(0 * eye[:, 0] - 2, "int32")}),
    ]
    return keras.Model(eye, images)


EYES = np.float32([[1, 1, 3], [-2, 1, 2], [0, -1, -3], [3, 0, 1]])


def test_a_model_learns_and_its_file_gives_the_same_in_tensorflow(tmp_path):
    targets, model = make_model(0.8).predict(EYES, verbose=0), make_model(0.3)
    model.compile(keras.optimizers.Adam(0.05), ["mse"] * 4)
    before = model.predict(EYES, verbose=0)
    model.fit(EYES, targets, batch_size=4, epochs=12, verbose=0)
    after = model.predict(EYES, verbose=0)
    for old, new, target in zip(before, after, targets, strict=True):
        assert np.mean((new - target) ** 2) < 0.8 * np.mean((old - target) ** 2)
    model.save(tmp_path / "model.keras")
    np.savez(tmp_path / "wanted.npz", EYES, *after)
    code = """import sys, keras, numpy as np, tf_glrender
eyes, *wanted = np.load(sys.argv[1] + "/wanted.npz").values()
found = keras.saving.load_model(sys.argv[1] + "/model.keras", compile=False)(eyes)
np.testing.assert_allclose(found, wanted, atol=1e-4)"""
    in_tensorflow("-c", code, tmp_path)


@pytest.mark.parametrize(
    "name", [x.name for x in sorted(TESTS.glob("stored/*")) if x.name.isdecimal()]
)
def test_a_file_from_tensorflow_gives_what_it_gave(name, monkeypatch):
    folder = TESTS / "stored" / name
    monkeypatch.setattr(
        glr.layers.GLFunction, "from_config", lambda x: keras.layers.Identity(name=x["name"])
    )
    model = keras.saving.load_model(folder / "model.keras")
    found = model.predict(dict(np.load(folder / "inputs.npz")), verbose=0)
    if "drawn" in found:  # By GLFunction, which is TensorFlow's alone.
        found["drawn"] = np.load(folder / "model.npz")["drawn"]
    scenes.assert_as_stored(found, folder / "model.npz")


def test_a_clone_without_its_values_raises_until_it_has_them():
    splats = glr.Splats.from_points(SHAPE.vertices, SHAPE.colors, opacity=0.8, scale=0.3)
    view = keras.Input([4, 4])
    model = keras.Model(view, glr.layers.SplatRenderer(splats, CAMERA, SIZE)({"view": view}))
    clone = keras.models.clone_model(model)
    with pytest.raises(Exception, match="copy the weights"):
        clone.predict(VIEWS, verbose=0)
    clone = keras.models.clone_model(model)
    clone.set_weights(model.get_weights())
    scenes.assert_close(clone.predict(VIEWS, verbose=0), model.predict(VIEWS, verbose=0))


def test_the_callback_grows_gaussians_into_their_padding():
    splats = glr.Splats.from_points(SHAPE.vertices, SHAPE.colors, count=12, opacity=0.8, scale=0.3)
    renderer, view = glr.layers.SplatRenderer(splats, CAMERA, SIZE), keras.Input([4, 4])
    model = keras.Model(view, renderer({"view": view}))
    model.compile(keras.optimizers.Adam(0.01), "mae")
    grow = glr.layers.RelocateSplats(renderer, every=2, start=0, growth=0.5)
    model.fit(VIEWS, op_table.noise(*SIZE, 3)[[0, 1, 0, 1]], 1, verbose=0, callbacks=[grow])
    assert np.all(keras.ops.convert_to_numpy(renderer.splats().opacities) > 0.01)


def test_far_places_keep_their_precision_or_are_refused():
    box, shift = [[4.5e6 + 5.3, 5, 6, 3, 0.4]], [[1, 0, -4.5e6], [0, 1, 0]]

    def draw():
        layer = glr.layers.ShapeRenderer({"box": glr.Boxes(box)}, SIZE, transform=shift)
        return keras.ops.convert_to_numpy(layer({"background": np.float32(0)}))

    if keras.backend.backend() == "jax":
        with pytest.raises(ValueError, match="JAX_ENABLE_X64=1"):
            draw()
    else:
        near = glr.draw(glr.Boxes(keras.ops.array([[5.3, 5, 6, 3, 0.4]])), SIZE)
        scenes.assert_close(draw(), keras.ops.convert_to_numpy(near))


def test_gl_function_says_that_it_needs_tensorflow():
    with pytest.raises(RuntimeError, match="KERAS_BACKEND=tensorflow"):
        glr.layers.GLFunction(print, SIZE)
