"""Scenes in `MeshRenderer`, and cameras made from Keras's symbolic tensors."""

import keras
import numpy as np
import pytest

import tf_glrender as glr
from support import op_table, scenes
from support.scenes import assert_close

SIZE = (16, 16)
GEM, CAMERA = scenes.octahedron(), scenes.camera()
POSES = op_table.POSES


def make_scene(transforms, inner=POSES[1], image=op_table.BYTES):
    texture = glr.Texture(image, srgb=True, wrap=("clamp", "mirror"), uv=GEM.colors[:, :2])
    pair = glr.Scene(GEM._replace(texture=texture), instances=glr.Instances([0, 0], inner))
    materials = [glr.Material(0.5), glr.Material(emission=0.1)]
    return glr.Scene([GEM, pair], materials, glr.Instances([1, 0], transforms))


def color_of(scene):
    return glr.render_mesh(scene, CAMERA, SIZE, cull="front")["color"]


def reloaded(model, folder):
    model.save(folder / "model.keras")
    return keras.saving.load_model(folder / "model.keras")


def test_a_call_poses_the_instances(tmp_path):
    poses = keras.Input([2, 4, 4])
    layer = glr.layers.MeshRenderer(make_scene(None), CAMERA, SIZE, cull="front")
    model = keras.Model(poses, layer({"instances": {"transforms": poses}}))
    assert "uint8" in {weight.dtype for weight in model.weights}
    for each in (model, reloaded(model, tmp_path), keras.models.clone_model(model)):
        assert_close(each.predict(POSES, verbose=0), color_of(make_scene(POSES)))


def test_a_call_reaches_into_nested_scenes_and_textures():
    layer = glr.layers.MeshRenderer(make_scene(POSES[0]), CAMERA, SIZE, cull="front")
    image = scenes.waves((3, 4), 3)
    found = layer({"mesh_1": {"instances": {"transforms": POSES}, "mesh_0": {"texture": image}}})
    assert_close(found, color_of(make_scene(POSES[0], POSES, image)))


def test_a_pbr_material_and_its_lights_are_fields(tmp_path):
    def arguments(roughness, bumps, sky):
        material = glr.PbrMaterial(
            roughness=roughness, normal_texture=glr.Texture(bumps, wrap="clamp")
        )
        lights = [glr.lights.Environment(sky), glr.lights.Spot((2, 3, 1), (0, 0, 0), 5.0)]
        mesh = GEM._replace(uv=GEM.colors[:, :2])
        return {"mesh": mesh, "materials": material, "lights": lights, "shadows": True}

    bumps, sky = op_table.noise(3, 3, 3), keras.Variable(op_table.noise(2, 4, 3)[0])
    layer = glr.layers.MeshRenderer(camera=CAMERA, size=SIZE, **arguments(0.4, bumps[0, :1], sky))
    given = keras.Input([3, 3, 3])
    model = keras.Model(given, layer({"material_0": {"normal_texture": given}}))
    wanted = glr.render_mesh(camera=CAMERA, size=SIZE, **arguments(0.4, bumps, sky))["color"]
    for each in (model, reloaded(model, tmp_path), keras.models.clone_model(model)):
        assert_close(each.predict(bumps, verbose=0), wanted)
    model.compile(keras.optimizers.Adam(0.05), "mse", jit_compile=True)
    losses = model.fit(bumps, np.zeros_like(wanted), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < 0.9 * losses[0]


def test_poses_and_a_texture_train():
    poses, image = keras.Variable(POSES[0]), keras.Variable(np.full((4, 4, 3), 0.5, np.float32))
    layer = glr.layers.MeshRenderer(make_scene(poses, image=image), CAMERA, SIZE)
    view = keras.Input([4, 4])
    model = keras.Model(view, layer({"view": view}))
    model.compile(keras.optimizers.Adam(0.02), "mse", jit_compile=True)
    losses = model.fit(scenes.views(2), np.zeros((2, *SIZE, 3)), epochs=4, verbose=0).history[
        "loss"
    ]
    assert losses[-1] < 0.9 * losses[0]
    assert np.abs(poses - POSES[0]).max() > 0.01
    assert np.abs(image - 0.5).max() > 0.01


def test_a_scene_with_materials_takes_no_others():
    with pytest.raises(ValueError, match="MeshRenderer: the Scene has materials of its own"):
        glr.layers.MeshRenderer(make_scene(None), CAMERA, SIZE, materials=glr.Material())


K = [[20.0, 0, 8], [0, 20, 8], [0, 0, 1]]
CAMERAS = {
    "look_at": lambda x: glr.cameras.look_at(x, target=(0, 0.1, 0)),
    "perspective": lambda x: glr.cameras.perspective(x[:, 0], 1, 0.5, np.inf),
    "orthographic": lambda x: glr.cameras.orthographic(-1, x[:, 0], -1, 1, 0, 9, dtype="float64"),
    "from_opencv": lambda x: glr.cameras.from_opencv(K, x[..., None], x, SIZE, 1, 9)._asdict(),
}


@pytest.mark.parametrize("function", CAMERAS.values(), ids=CAMERAS)
def test_cameras_take_symbolic_tensors(function, tmp_path):
    values, symbol = np.float32([[0.5, 1, 2], [1, 0, 3]]), keras.Input([3])
    model = keras.Model(symbol, function(symbol))
    for each in (model, reloaded(model, tmp_path)):
        found = each.predict(values, verbose=0)
        keras.tree.map_structure(assert_close, found, function(values))


def test_a_symbol_that_an_older_keras_takes_to_be_sparse():
    eye = keras.KerasTensor((None, 3), sparse=True)
    assert glr.cameras.look_at(eye, (0, 0, 0)).shape == (None, 4, 4)
    view = keras.KerasTensor((None, 4, 4), sparse=True)
    assert glr.layers.MeshRenderer(GEM, CAMERA, SIZE)({"view": view}).shape == (None, *SIZE, 3)


def test_a_model_learns_where_its_camera_stands():
    code = keras.Input([1])
    eye = keras.layers.Dense(
        3, kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(2)
    )(code)
    target = keras.Variable([0.0, 0, 0])
    layer = glr.layers.MeshRenderer(GEM, CAMERA, SIZE)
    model = keras.Model(code, layer({"view": glr.cameras.look_at(eye, target)}))
    camera = CAMERA._replace(view=glr.cameras.look_at([(2.4, 2, 1.7)], (0, 0.1, 0)))
    model.compile(keras.optimizers.Adam(0.02), "mse")
    wanted = glr.render_mesh(GEM, camera, SIZE)["color"]
    losses = [model.train_on_batch(np.ones((1, 1)), wanted) for _ in range(12)]
    assert losses[-1] < 0.8 * losses[0]
    assert np.any(target.numpy())


def test_a_list_of_symbolic_tensors_is_refused_with_a_remedy():
    with pytest.raises(TypeError, match=r"look_at: eye is a list.*keras\.ops\.stack"):
        glr.cameras.look_at((keras.Input([]), 0, 3), (0, 0, 0))
