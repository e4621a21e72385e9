"""What users have stored or written keeps working: saved files, the ops and the public API."""

import inspect
import json
import re
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import every_op, every_record, growing_records, shape_records, stored_splats
from support.processes import TESTS
from support.scenes import assert_as_stored, both_compilers
from tf_glrender._core.library import native
from tf_glrender._core.records import Record

STORED = sorted(path for path in (TESTS / "stored").iterdir() if path.name.isdecimal())
each_format = pytest.mark.parametrize("folder", STORED, ids=lambda path: path.name)


@each_format
@both_compilers
def test_the_saved_model_gives_what_it_gave(folder, jit):
    model = tf.saved_model.load(folder / "saved_model")
    step = tf.function(lambda inputs: model.step(**inputs), jit_compile=jit, autograph=False)
    inputs = {name: tf.constant(x) for name, x in np.load(folder / "inputs.npz").items()}
    assert_as_stored(step(inputs), folder / "saved_model.npz")


@each_format
def test_the_keras_file_gives_what_it_gave(folder):
    model = keras.saving.load_model(folder / "model.keras", {"clear": every_op.clear})
    assert len(model.trainable_weights) == {"5": 0, "6": 11}.get(folder.name, 1)
    assert_as_stored(
        model.predict(dict(np.load(folder / "inputs.npz")), verbose=0), folder / "model.npz"
    )


@pytest.mark.parametrize("folder", sorted(TESTS.glob("stored/*-records")), ids=lambda p: p.name)
def test_a_saved_function_takes_and_returns_records(folder):
    model = tf.saved_model.load(folder / "saved_model")
    assert_as_stored(every_record.results(model), folder / "saved_model.npz")


def test_a_saved_function_takes_and_returns_a_scene_even_after_its_records_grow(monkeypatch):
    folder = TESTS / "stored/2-scene"
    model = tf.saved_model.load(folder / "saved_model")
    assert_as_stored(growing_records.results(model), folder / "saved_model.npz")

    class Instances(Record):
        _options = ("casts_shadows",)

        def __new__(cls, index, transforms=None, colors=None, labels=None, casts_shadows=True):
            fields = {"index": index, "transforms": transforms, "colors": colors, "labels": labels}
            return cls._holding(**fields, casts_shadows=casts_shadows)

    monkeypatch.setattr(glr, "Instances", Instances)
    assert_as_stored(growing_records.results(model), folder / "saved_model.npz")


def test_a_saved_function_takes_and_returns_groups_paints_and_sheets():
    folder = TESTS / "stored/4-shapes"
    model = tf.saved_model.load(folder / "saved_model")
    assert_as_stored(shape_records.results(model), folder / "saved_model.npz")


def test_a_saved_function_takes_and_returns_splats():
    model = tf.saved_model.load(TESTS / "stored/6/saved_model")
    image, returned = model.render(stored_splats.records())
    wanted = np.load(TESTS / "stored/6/saved_model.npz")["image"][0]
    for each in image, stored_splats.render(returned)[0], model.render(returned)[0]:
        np.testing.assert_allclose(each, wanted, atol=1e-3)


def test_the_sets_together_hold_every_op_and_layer():
    graphs = b"".join((folder / "saved_model/saved_model.pb").read_bytes() for folder in STORED)
    signatures = [declaration.signature() for declaration in native.declarations()]
    for name in (each.name.encode() for each in signatures if not each.is_stateful):
        assert bytes([0x12, len(name)]) + name in graphs  # As the `op` field of a node.
    layers = []
    for folder in STORED:
        with zipfile.ZipFile(folder / "model.keras") as archive:
            layers += json.loads(archive.read("config.json"))["config"]["layers"]
    assert {layer["class_name"] for layer in layers} >= {
        name for name in glr.layers.__all__ if issubclass(getattr(glr.layers, name), keras.Layer)
    }


def test_the_sets_together_hold_every_instruction_of_compiled_shaders():
    graphs = b"".join((folder / "saved_model/saved_model.pb").read_bytes() for folder in STORED)
    names = re.findall(r'{"(\w+)", {Opcode', (TESTS.parent / "cc/own_gl/bytecode.cc").read_text())
    assert len(names) > 50
    assert [name for name in names if f" {name} ".encode() not in graphs] == []


def parameters(function):
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=plain, return_annotation=signature.empty))


def describe(name, thing):
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from describe(f"{name}.{member}", getattr(thing, member))
        return
    yield f"{name}{parameters(thing)}" if callable(thing) else name
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        is_inherited = any(
            hasattr(base, member) for base in (keras.Layer, keras.callbacks.Callback, tuple)
        )
        is_programs_call = thing is glr.Program and member == "__call__"
        if is_programs_call or not (member.startswith("_") or is_inherited):
            yield from describe(f"{name}.{member}", value)


def describe_ops():
    for signature in (declaration.signature() for declaration in native.declarations()):
        for kind, specs in [("input", signature.inputs), ("output", signature.outputs)]:
            tensors = [
                f"{s.name}{'*' * (s.item is not None)} {s.dtype}[{' '.join(s.axes)}]" for s in specs
            ]
            yield f"{signature.name} {kind}s: {', '.join(tensors)}"
        for spec in signature.attributes:
            yield f"{signature.name} attribute {spec.name}: {' '.join(spec.choices)}".strip()


def test_the_signatures_are_the_pinned_ones():
    """A line there may be added, or gain an option with a default. Nothing else may change."""
    found = [*describe("glr", glr), *sorted(describe_ops())]
    assert found == (TESTS / "stored/signatures.txt").read_text().splitlines()
