"""A model that is made from a config draws the same picture, or says that it lacks the weights."""

import json

import keras
import pytest

import tf_glrender as glr
from support import every_op, scenes
from support.scenes import assert_close

INPUTS = {"vertices": every_op.INPUTS["vertices"]}


def from_json(model):
    return keras.models.model_from_json(model.to_json(), {"clear": every_op.clear})


@pytest.mark.parametrize("clone", [keras.models.clone_model, from_json])
def test_a_clone_of_every_layer_draws_the_same(clone):
    model = every_op.make_model()
    with keras.saving.custom_object_scope({"clear": every_op.clear}):
        found = clone(model)(every_op.INPUTS)
    for name, image in model(every_op.INPUTS).items():
        assert_close(found[name], image, 1e-6)


def model_with_a_texture(side):
    mesh = every_op.MESH._replace(texture=scenes.waves((side, side), 3))
    inputs = {"vertices": keras.Input([6, 3], name="vertices")}
    return keras.Model(inputs, glr.layers.MeshRenderer(mesh, scenes.camera(), (8, 8))(inputs))


@pytest.mark.parametrize("way", ["set_weights", "load_weights", "assign", "file"])
def test_large_constants_must_be_copied(tmp_path, way):
    model = model_with_a_texture(300)
    clone = keras.models.clone_model(model)
    assert len(model.to_json()) < 10_000
    for call in (clone, lambda x: clone.predict(x, verbose=0)):
        with pytest.raises(
            ValueError, match=r"lacks the values of \['texture'\].*copy the weights"
        ):
            call(INPUTS)
    if way == "set_weights":
        clone.set_weights(model.get_weights())
    elif way == "load_weights":
        model.save_weights(tmp_path / "a.weights.h5")
        clone.load_weights(tmp_path / "a.weights.h5")
    elif way == "assign":
        for own, given in zip(clone.weights, model.weights, strict=True):
            own.value.assign(given)
    else:
        model.save(tmp_path / "a.keras")
        clone = keras.saving.load_model(tmp_path / "a.keras")
    assert_close(clone.predict(INPUTS, verbose=0), model(INPUTS), 1e-5)


def test_a_config_with_no_values_at_all_is_never_drawn_blank():
    def without_values(entry):
        return {name: value for name, value in entry.items() if name != "bytes"}

    model = model_with_a_texture(4)
    text = json.dumps(json.loads(model.to_json(), object_hook=without_values))
    clone = from_json(keras.models.model_from_json(text))
    with pytest.raises(ValueError, match="copy the weights"):
        clone(INPUTS)
    clone.set_weights(model.get_weights())
    assert_close(clone(INPUTS), model(INPUTS), 1e-6)
