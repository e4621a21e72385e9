import json
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.processes import in_new_process
from support.scenes import assert_close

pytestmark = pytest.mark.every_mode

SIZE = (16, 16)
MESH, CAMERA, VIEWS = scenes.octahedron(), scenes.camera(), scenes.views(10)


def render(mesh=MESH, engine="gl", **options):
    return glr.render_mesh(mesh, CAMERA._replace(view=VIEWS), SIZE, engine=engine, **options)


def model_of(mesh, output="color", engine="gl", **options):
    layer = glr.layers.MeshRenderer(mesh, CAMERA, SIZE, output, engine=engine, **options)
    view = keras.Input([4, 4])
    return keras.Model(view, layer({"view": view}))


def test_the_call_replaces_fields(run, engine):
    layer = glr.layers.MeshRenderer(MESH, CAMERA, SIZE, ("color", "depth"), engine=engine)
    vertices = MESH.vertices * 0.5
    fields = ("vertices", "view", "background")
    images = run(lambda *given: layer(dict(zip(fields, given, strict=True))), vertices, VIEWS, 1.0)
    wanted = render(MESH._replace(vertices=vertices), outputs=("color", "depth"), background=1)
    assert images.keys() == wanted.keys()
    for name in images:
        assert_close(images[name], wanted[name])


def test_constants_are_frozen_weights_and_large_ones_not_config():
    big = MESH._replace(vertices=np.zeros((100_000, 3)), colors=None)
    layer = glr.layers.MeshRenderer(big, CAMERA, SIZE)
    assert not layer.trainable_weights
    names = {weight.name for weight in layer.weights}
    assert names == {"vertices", "triangles", "view", "projection", "background"}
    assert len(json.dumps(layer.get_config())) < 2000


@pytest.mark.parametrize("jit", ["auto", True, False])
def test_fit_recovers_colors(jit, on_gpu, engine):
    colors = keras.Variable(np.full((6, 3), 0.5, np.float32))
    model = model_of(MESH._replace(colors=colors), engine=engine)
    model.compile(keras.optimizers.Adam(0.05, beta_1=0.5), "mse", jit_compile=jit)
    assert model.jit_compile == (on_gpu if jit == "auto" else jit)
    pictures, draws = render()["color"], glr.stats()["gl_draws"]
    model.fit(VIEWS, pictures, batch_size=4, epochs=25, verbose=0)  # The last batch is short.
    assert glr.stats()["gl_draws"] - draws == (75 if engine == "gl" else 0)
    np.testing.assert_allclose(colors, MESH.colors, atol=0.03)


def test_fit_trains_a_network_through_a_loss_that_renders(engine):
    def depth_of(offsets):
        mesh = MESH._replace(vertices=MESH.vertices + offsets[:, None])
        return glr.render_mesh(mesh, CAMERA, SIZE, outputs="depth", edges="none", engine=engine)[
            "depth"
        ]

    def loss(wanted, predicted):
        a, b = depth_of(wanted), depth_of(predicted)
        return tf.reduce_mean(tf.where((a > 0) & (b > 0), (a - b) ** 2, 0), axis=(1, 2, 3))

    offsets = np.random.default_rng(0).uniform(-0.1, 0.1, (8, 3)).astype(np.float32)
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(3, kernel_initializer="zeros")])
    model.compile(keras.optimizers.Adam(0.03), loss, jit_compile=True)
    dataset = tf.data.Dataset.from_tensor_slices((offsets, offsets)).batch(8).repeat(100)
    model.fit(dataset, verbose=0, shuffle=False)
    np.testing.assert_allclose(model(offsets), offsets, atol=0.02)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_leaves_geometry_in_float32(policy):
    keras.config.set_dtype_policy(policy)
    try:
        images = model_of(MESH)(VIEWS)
    finally:
        keras.config.set_dtype_policy("float32")
    assert images.dtype == tf.float32
    assert_close(images, render()["color"], 1e-6)


def test_symbolic_outputs_have_their_shapes():
    outputs = model_of(MESH, ("normal", "mask", "triangle_id")).output
    assert {name: (tensor.shape, tensor.dtype) for name, tensor in outputs.items()} == {
        "normal": ((None, 16, 16, 3), "float32"),
        "mask": ((None, 16, 16, 1), "float32"),
        "triangle_id": ((None, 16, 16), "int32"),
    }


def check_saved_files(folder):
    wanted = render(outputs=("color", "mask"), background=(0.1, 0.2, 0.3))
    model = keras.models.load_model(Path(folder, "model.keras"))
    exported = tf.saved_model.load(Path(folder, "exported"))
    for images in (model.predict(VIEWS, verbose=0), exported.serve(VIEWS)):
        assert_close(images["color"], wanted["color"])
        assert_close(images["mask"], wanted["mask"])
    assert [weight.shape for weight in model.trainable_weights] == [(6, 3)]
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(model(VIEWS)["color"])
    (gradient,) = tape.gradient(total, model.trainable_weights)
    assert_close(np.sum(gradient), 3 * np.sum(wanted["mask"]))


def test_keras_file_and_saved_model_load_in_a_new_process(tmp_path, engine):
    mesh = MESH._replace(colors=keras.Variable(MESH.colors))
    model = model_of(mesh, ("color", "mask"), engine, background=(0.1, 0.2, 0.3))
    model.save(tmp_path / "model.keras")
    model(VIEWS)
    model.export(tmp_path / "exported", verbose=False)
    in_new_process(check_saved_files, tmp_path)


def test_a_frozen_model_keeps_its_weights_and_thaws_only_its_variables(tmp_path):
    model = model_of(MESH._replace(colors=keras.Variable(MESH.colors)))
    model.trainable = False
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert not loaded.trainable_weights
    assert_close(loaded(VIEWS), render()["color"])
    loaded.trainable = True
    assert [weight.name for weight in loaded.trainable_weights] == ["colors"]


def test_mistakes_are_named():
    with pytest.raises(TypeError, match=r"vertices is a tf\.Variable.*use a keras\.Variable"):
        glr.layers.MeshRenderer(MESH._replace(vertices=tf.Variable(MESH.vertices)), CAMERA, SIZE)
    with pytest.raises(ValueError, match="output must be one or more of"):
        glr.layers.MeshRenderer(MESH, CAMERA, SIZE, "colour")
    layer = glr.layers.MeshRenderer(MESH, None, SIZE)
    with pytest.raises(TypeError, match="call it with a dict"):
        layer(VIEWS)
    with pytest.raises(ValueError, match=r"the fields are .* got \['views'\]"):
        layer({"views": VIEWS})
    with pytest.raises(ValueError, match=r"\['projection'\] must be given"):
        layer({"view": VIEWS})


def test_lists_of_meshes_lights_and_materials_are_replaced_trained_and_saved(tmp_path, engine):
    textured = MESH._replace(
        vertices=MESH.vertices + 0.5, uv=MESH.vertices[:, :2], texture=np.uint8([[[9], [200]]])
    )
    materials = [
        glr.Material(specular=0.2),
        glr.Material(filter="nearest", wrap="clamp", two_sided=True),
    ]
    options = {
        "materials": materials,
        "samples": 4,
        "shading": "creased",
        "crease_angle": 1.5,
        "edges": "antialias",
    }
    color = keras.Variable(np.float32([0.9, 0.8, 0.7]))
    lights = [glr.lights.Ambient(0.2), glr.lights.Directional(None, color)]
    layer = glr.layers.MeshRenderer(
        [MESH, textured._replace(colors=None)],
        CAMERA,
        SIZE,
        lights=lights,
        engine=engine,
        **options,
    )
    view = keras.Input([4, 4])
    model = keras.Model(view, layer({"view": view, "light_1": {"direction": view[:, 2, :3]}}))
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")

    lights[1] = lights[1]._replace(direction=VIEWS[:, 2, :3])
    assert_close(
        loaded.predict(VIEWS, verbose=0),
        render([MESH, textured._replace(colors=None)], lights=lights, **options)["color"],
    )
    assert [weight.shape for weight in loaded.trainable_weights] == [(3,)]
    assert_close(
        layer(
            {
                "light_1": {"direction": np.array([0, 0, 1.0])},
                "mesh_0": {"vertices": np.zeros((6, 3))},
            }
        )[..., 0],
        glr.render_mesh(
            textured._replace(colors=None),
            CAMERA,
            SIZE,
            lights=[lights[0], glr.lights.Directional((0, 0, 1), color)],
            engine=engine,
            **options | {"materials": materials[1]},
        )["color"][..., 0],
    )
