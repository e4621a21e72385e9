"""Scenes and their instances. test_fused_shading.py compares their shading with the reference."""

import copy
import pickle

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.processes import in_new_process
from support.scenes import assert_close, gradients

SIZE = (28, 32)
OUTPUTS = ("color", "normal", "depth", "position", "triangle_id", "instance_id")
GEM = scenes.octahedron()
BALL = glr.Mesh(*scenes.sphere(60))
CAMERA = glr.Camera(
    glr.cameras.look_at((0, 0, 5), (0, 0, 0)).numpy(),
    glr.cameras.perspective(0.8, 8 / 7, 1, 10).numpy(),
)
SUN = glr.lights.Directional((1, 2, 3))


def poses(*places, scale=0.6):
    matrices = np.tile(np.diag([scale, scale, scale, 1.0]), (len(places), 1, 1))
    matrices[:, :3, 3] = places
    return matrices


ROW = np.float32(poses((-1.3, 0.1, 0), (0, -0.2, 0.3), (1.3, 0.3, 0)))


def render(meshes, instances=None, camera=CAMERA, **options):
    options = {"outputs": OUTPUTS, "lights": SUN} | options
    return glr.render_mesh(glr.Scene(meshes, instances=instances), camera, SIZE, **options)


def assert_same(found, wanted, names=OUTPUTS):
    for name in names:
        assert_close(found[name], wanted[name])


def moved(mesh, matrix):
    return mesh._replace(vertices=mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3])


def test_instances_draw_what_moved_copies_draw(run, engine):
    index = np.int32([[1, 0, 1], [0, -1, 0]])
    found = run(lambda *x: render([GEM, BALL], glr.Instances(*x), engine=engine), index, ROW)
    for image, own in enumerate(index):
        copies = [moved([GEM, BALL][i], ROW[k]) for k, i in enumerate(own) if i >= 0]
        wanted = render(copies, engine=engine)
        assert_same({name: x[image] for name, x in found.items()}, wanted, OUTPUTS[:4])
    assert set(np.unique(found["instance_id"][1])) == {-1, 0, 2}
    of_balls = found["triangle_id"][0][np.isin(found["instance_id"][0], (0, 2))]
    assert of_balls.min() >= 8
    assert of_balls.max() < 68
    assert found["triangle_id"][1].max() < 8


def test_each_image_may_show_another_object(engine):
    meshes = [
        mesh._replace(uv=mesh.vertices[:, :2], texture=scenes.waves(size, 3))
        for mesh, size in [(GEM, (5, 7)), (BALL, (16, 4))]
    ]
    found = render(meshes, glr.Instances([[0], [1]]), engine=engine)["color"]
    assert_close(found, [render(mesh, engine=engine)["color"] for mesh in meshes])


@pytest.mark.parametrize("convert", [np.array, tf.constant], ids=["known", "tensor"])
def test_nested_scenes_count_as_one_object(engine, convert):
    trio = glr.Scene([BALL, GEM], instances=glr.Instances(convert([0, 1, 1]), ROW))
    outer = np.float32(poses((0, 1.2, 0), (0, 0, 0), (0, 0, 0), (0, -1.2, 0), scale=0.8))
    index = convert([1, 0, -1, 1])
    found = render([GEM, glr.Scene([trio])], glr.Instances(index, outer), engine=engine)
    flat = [*(outer[0] @ ROW), outer[1], *(outer[3] @ ROW)]
    wanted = render([GEM, BALL, GEM], glr.Instances([1, 2, 2, 0, 1, 2, 2], flat), engine=engine)
    assert_same(found, wanted, OUTPUTS[:5])
    owners = np.array([0, 0, 0, 1, 3, 3, 3, -1])
    np.testing.assert_array_equal(found["instance_id"], owners[wanted["instance_id"]])


def test_materials_pass_to_nested_scenes_that_have_none():
    left, middle, right = (moved(BALL, matrix) for matrix in ROW)
    items = [glr.Scene([left]), glr.Scene(middle, glr.Material(0.2)), right]
    materials = [glr.Material(value) for value in (0.4, 0.6, 0.8)]
    for scene, given in [(glr.Scene(items, materials), None), (items, materials)]:
        image = glr.render_mesh(scene, CAMERA, SIZE, materials=given)["color"]
        assert_close(image.numpy()[14, [7, 16, 24], 0], [0.4, 0.2, 0.8])


@pytest.mark.parametrize("cull", ["none", "back"])
@pytest.mark.parametrize("shading", ["auto", "smooth", "flat", "creased"])
def test_a_mirrored_object_keeps_its_outside(engine, cull, shading):
    mesh, mirror = GEM._replace(normals=GEM.vertices), np.diag([-1.0, 1, 1, 1])
    options = {"cull": cull, "shading": shading, "engine": engine, "outputs": OUTPUTS[1:3]}
    plain, mirrored = (
        render(mesh, glr.Instances([0], [x]), **options) for x in (np.eye(4), mirror)
    )
    assert_close(mirrored["depth"], plain["depth"][:, ::-1])
    assert_close(mirrored["normal"], plain["normal"][:, ::-1] * [-1, 1, 1])


def test_culling_the_fronts_shows_the_far_side(engine):
    near, far, both = (
        glr.render_mesh(BALL, CAMERA, SIZE, outputs="depth", cull=cull, engine=engine)["depth"]
        for cull in ("back", "front", "none")
    )
    assert near[14, 16, 0] == both[14, 16, 0] < 4.3
    assert far[14, 16, 0] > 5.7


def test_normals_are_square_to_a_sheared_surface():
    shear = np.array([[1.5, 0.7, 0, 0], [0, -0.6, 0.2, 0], [0.3, 0, 1, 0], [0, 0, 0, 1]])
    points, triangles = scenes.grid(1, 1)
    sheet = glr.Mesh(np.c_[points, points @ (0.3, 0.5)], triangles, normals=[[-0.3, -0.5, 1]] * 4)
    a, b, c = moved(sheet, shear).vertices[triangles[0]]
    for shading in ("auto", "smooth", "flat"):
        normal = render(sheet, glr.Instances([0], [shear]), shading=shading)["normal"][14, 16]
        assert_close(normal, -reference.unit(np.cross(b - a, c - a)))


SQUASHED = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]


@pytest.mark.parametrize(
    "linear",
    [
        np.zeros((3, 3)),
        np.diag([1, 1, 0]),
        SQUASHED @ np.diag([1, 1, 0]) @ SQUASHED.T,
        np.full((3, 3), np.nan),
        np.diag([np.inf, 1, 1]),
    ],
)
def test_a_singular_transform_draws_nothing_and_has_zero_gradient(engine, linear):
    def color(index):
        def function(transforms, view, colors):
            placed = glr.Instances(index, transforms, colors)
            return render([GEM], placed, CAMERA._replace(view=view), engine=engine)["color"]

        return function

    transforms = ROW.copy()
    transforms[1, :3, :3] = linear
    inputs = list(map(tf.constant, (transforms, CAMERA.view, np.full((3, 3), 0.5, np.float32))))
    assert_close(color([0, 0, 0])(*inputs), color([0, -1, 0])(*inputs))
    found = gradients(color([0, 0, 0]))(*inputs)
    for pair in zip(found, gradients(color([0, -1, 0]))(*inputs), strict=True):
        assert_close(*pair)
    assert not np.any(found[0][1])
    assert not np.any(found[2][1])


def test_the_gradient_of_nested_transforms_and_colors_matches_finite_differences():
    points, triangles = scenes.grid(2, 2)
    wall = glr.Mesh(np.c_[9 * points, 0.1 * points[:, 0]], triangles, np.c_[points, points[:, 0]])
    wall = wall._replace(normals=np.c_[0.3 * points, np.ones(9)])
    rng = np.random.default_rng(0)
    inputs = [np.eye(4) + rng.uniform(-0.1, 0.1, (1, 4, 4)) for _ in range(2)]
    inputs = np.float32(inputs).tolist() + rng.uniform(0.5, 1, (2, 1, 3)).tolist()

    def loss(outer, inner, outer_color, inner_color):
        nested = glr.Scene(wall, instances=glr.Instances([0], inner, inner_color))
        lamp = glr.lights.Point((1, 0, 3), 5.0)
        placed = glr.Instances([0], outer, outer_color)
        images = render(nested, placed, lights=lamp, outputs=OUTPUTS[:4], edges="none")
        return sum(images.values()) * scenes.waves(SIZE, 3)

    tensors = [tf.constant(x) for x in inputs]
    for place, gradient in enumerate(gradients(loss)(*tensors)):
        step = np.float32(2e-3 * rng.normal(size=gradient.shape))
        above, below = (
            np.float64(loss(*tensors[:place], tensors[place] + s, *tensors[place + 1 :]))
            for s in (step, -step)
        )
        assert np.sum(gradient * step) == pytest.approx(np.sum(above - below) / 2, rel=0.01)


def test_a_poses_gradient_follows_its_outline(engine):
    def area(transforms):
        return render(BALL, glr.Instances([0, 0, 0], transforms), outputs="mask", engine=engine)[
            "mask"
        ]

    (gradient,) = gradients(area)(tf.constant(ROW))
    growth = np.sum(gradient[:, :3, :3] * ROW[:, :3, :3])
    assert growth == pytest.approx(2 * np.sum(area(ROW)), rel=0.08)


def test_instances_out_of_view_change_nothing(engine):
    away = 9 * np.vstack([np.eye(3), -np.eye(3)])
    transforms = np.float32(
        [*poses(*away), *ROW, *poses((2.7, -1.3, 0), (0.3, 0.6, 4.1), (0, 0, -5.5))]
    )
    found = render(GEM, glr.Instances([0] * 12, transforms), engine=engine)
    wanted = render([moved(GEM, x) for x in transforms], engine=engine)
    assert_same(found, wanted, (*OUTPUTS[:4], "instance_id"))
    assert set(np.unique(found["instance_id"])) >= {6, 7, 8, 9, 10}


def test_padding_and_hidden_instances_cost_little(engine):
    """Written out, either scene would take a hundred GiB."""
    heavy, rng = glr.Mesh(*scenes.sphere(200_000)), np.random.default_rng(0)
    transforms = np.float32(poses((0, 0, 0), *rng.uniform(20, 90, (19_999, 3))))
    alone = render(heavy, glr.Instances([0], transforms[:1]), engine=engine)
    for index in ([0] * 20_000, [0] + [1] * 19_999):
        assert_same(
            render([heavy, GEM], glr.Instances(tf.constant(index), transforms), engine=engine),
            alone,
        )


def test_more_triangles_than_the_lists_have_room_for():
    """Each is long and thin, so it is neither small nor free of contours."""
    rng, count = np.random.default_rng(0), 30_000
    blade = glr.Mesh(np.float32([[-2, 0, 0], [2, 0, 0], [0, 0.01, 0]]), scenes.ONE)
    transforms = np.float32(poses(*rng.uniform(-1, 1, (count, 3)) * (0.3, 2, 1), scale=1))
    triangles = np.arange(3 * count).reshape(-1, 3)

    def depth(mesh):
        return glr.render_mesh(mesh, CAMERA, (16, 96), outputs="depth", engine="compute")["depth"]

    def placed(matrices):
        return depth(glr.Scene(blade, instances=glr.Instances([0] * count, matrices)))

    def written_out(matrices):
        vertices = blade.vertices + matrices[:, None, :3, 3]
        return depth(glr.Mesh(tf.reshape(vertices, [-1, 3]), triangles))

    assert np.mean(np.isclose(placed(transforms), written_out(transforms))) > 0.995
    found, wanted = (
        gradients(f)(tf.constant(transforms))[0][:, :3, 3] for f in (placed, written_out)
    )
    assert np.abs(found - wanted).sum() < 0.05 * np.abs(wanted).sum()


def test_a_batch_that_takes_several_slices():
    transforms = np.float32(poses(*ROW[:, :3, 3], *np.full((300_000, 3), 50.0)))
    index, views = np.zeros(len(transforms), int), scenes.views(5, 5)

    def color(count):
        def function(matrices, view):
            placed = glr.Instances(index[:count], matrices[:count])
            return render(GEM, placed, CAMERA._replace(view=view), outputs="color")["color"]

        return function

    inputs = tf.constant(transforms), tf.constant(views)
    assert_close(color(None)(*inputs), color(3)(*inputs))
    for pair in zip(gradients(color(None))(*inputs), gradients(color(3))(*inputs), strict=True):
        assert_close(*pair)


@pytest.mark.parametrize("is_nested", [False, True])
def test_instances_may_lie_in_map_coordinates(is_nested):
    far = np.array([4e6, 5e6, -3e6])
    shift = poses(far, scale=1)[0]
    remote = GEM._replace(vertices=GEM.vertices + far)
    placed = glr.Instances(
        [0, 1, 0], [shift @ ROW[0], shift @ ROW[1] @ np.linalg.inv(shift), shift @ ROW[2]]
    )
    scene = glr.Scene([GEM, remote], instances=placed)
    camera = CAMERA._replace(view=CAMERA.view @ np.linalg.inv(shift))
    found = render(scene, glr.Instances([0]) if is_nested else None, camera)
    wanted = render(GEM, glr.Instances([0, 0, 0], ROW))
    assert_same(found, wanted, OUTPUTS[:3])
    covered = wanted["instance_id"].numpy() >= 0
    np.testing.assert_allclose(
        found["position"][covered], wanted["position"][covered] + far, atol=1
    )


@pytest.mark.parametrize(
    ("meshes", "instances"),
    [([], None), ([GEM], glr.Instances(np.zeros(0, int))), ([GEM], glr.Instances([-1, -5]))],
)
def test_an_empty_scene_gives_the_background(engine, meshes, instances):
    images = render(meshes, instances, background=0.5, engine=engine)
    for name, value in zip(OUTPUTS, [0.5, 0, 0, 0, -1, -1], strict=True):
        np.testing.assert_array_equal(np.unique(images[name]), [value])


def check_a_bad_index_warns():
    found = render([GEM, BALL], glr.Instances(tf.constant([0, 7, 1]), ROW))
    assert_same(found, render([GEM, BALL], glr.Instances([0, -1, 1], ROW)))
    render(GEM)


def test_an_index_past_the_last_mesh_is_a_bad_index(on_gpu):
    message = "index must index the 2 meshes, got 7"
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        render([GEM, BALL], glr.Instances([0, 7, 1], ROW))
    if on_gpu:
        assert message in in_new_process(check_a_bad_index_warns)
    else:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            check_a_bad_index_warns()


def test_too_many_triangles_are_refused(on_gpu):
    if on_gpu:
        pytest.skip("a GPU would draw them, and warn")
    with pytest.raises(tf.errors.InvalidArgumentError, match="at most 2000000000 triangles"):
        render(glr.Mesh(*scenes.sphere(200_000)), glr.Instances([0] * 10_001))


def nested(depth):
    return glr.Scene(nested(depth - 1)) if depth else GEM


@pytest.mark.parametrize(
    ("scene", "options", "kind", "message"),
    [
        (glr.Scene(GEM, glr.Material()), {"materials": glr.Material()}, ValueError, "of its own"),
        (glr.Scene([GEM] * 3, [glr.Material()] * 2), {}, ValueError, "mesh.materials has 2"),
        (glr.Scene([GEM, 5]), {}, TypeError, r"mesh.meshes\[1\] must be a Mesh"),
        (glr.Scene(GEM, instances=[0]), {}, TypeError, "must be Instances"),
        (glr.Scene(GEM, instances=glr.Instances([0.5])), {}, TypeError, "must hold integers"),
        (glr.Scene(GEM, instances=glr.Instances(0)), {}, ValueError, r"shape \[B, I\]"),
        (glr.Scene(GEM, instances=glr.Instances([0], ROW)), {}, ValueError, "for each instance"),
        (glr.Scene(GEM, instances=glr.Instances([0], ROW[0])), {}, ValueError, "B, I, 4, 4"),
        (glr.Scene(GEM, instances=glr.Instances([0], [ROW[0].T])), {}, ValueError, "transpose"),
        (glr.Scene(GEM, instances=glr.Instances([0], None, [[1, 1]])), {}, ValueError, "channels"),
        (glr.Scene(GEM, None, glr.Instances([[0]] * 2, [ROW[:1]] * 3)), {}, ValueError, "batch"),
        (nested(17), {}, ValueError, "nested 16 deep"),
        (GEM, {"cull": True}, ValueError, "cull must be one of"),
    ],
)
def test_mistakes_are_named(scene, options, kind, message):
    with pytest.raises(kind, match=message):
        glr.render_mesh(scene, CAMERA, SIZE, **options)


def test_the_deepest_scene_is_drawn():
    assert_same(render(nested(15)), render(GEM))


@scenes.both_compilers
def test_a_scene_may_be_an_argument_and_a_result(jit):
    texture = glr.Texture(scenes.waves((4, 4), 3), filter="nearest", uv=GEM.vertices[:, :2])
    scene = glr.Scene(GEM._replace(texture=texture), instances=glr.Instances(np.zeros(3, int), ROW))
    function = tf.function(lambda x: (render(x), x.instances), jit_compile=jit, autograph=False)
    found, instances = function(scene)
    assert_same(found, render(scene))
    assert_close(instances.transforms, ROW)
    function(scene._replace(instances=instances._replace(transforms=2 * ROW)))


@pytest.mark.host
def test_a_dataset_may_hold_records():
    instances = glr.Instances(np.int32([[0, 1, 0], [1, 1, -1]]), np.stack([ROW, ROW]))
    data = tf.data.Dataset.from_tensor_slices((instances,)).batch(2)
    found = data.map(lambda x: render([GEM, BALL], x)).get_single_element()
    assert_same(found, render([GEM, BALL], instances))


def test_records_can_be_copied_and_printed_but_not_changed():
    texture = glr.Texture([[[1.0]]], wrap=("clamp", "zero"))
    assert repr(texture) == "Texture(image=[[[1.0]]], wrap=('clamp', 'zero'))"
    assert pickle.loads(pickle.dumps(texture)) == copy.deepcopy(texture) == texture
    assert texture._replace(srgb=True).wrap == ("clamp", "zero")
    with pytest.raises(AttributeError, match="_replace"):
        texture.srgb = True
    module = tf.Module()
    module.instances = glr.Instances([0], tf.Variable(ROW[:1]))
    assert len(module.trainable_variables) == 1
    assert_same(render(GEM, module.instances), render(GEM, glr.Instances([0], ROW[:1])))
