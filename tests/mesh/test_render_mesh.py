import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from mesh.reference import unit
from support import scenes
from support.scenes import assert_close, gradients

SIZE = (24, 20)
OUTPUTS = ("color", "normal", "depth", "mask", "triangle_id")
MESH, CAMERA = scenes.octahedron(), scenes.camera()


def clip_positions(vertices, view, projection):
    return np.insert(np.float64(vertices), 3, 1, -1) @ (np.float64(projection) @ view).T


POSITIONS = clip_positions(MESH.vertices, *CAMERA)
IDS = reference.visible_triangles(POSITIONS, MESH.triangles, SIZE)
CLEAR = reference.is_clear_cut(POSITIONS, MESH.triangles, SIZE)
# Where no outline adds its gradient.
AWAY = CLEAR & np.all(
    [np.roll(IDS >= 0, n, axis) == (IDS >= 0) for n in (-1, 1) for axis in (0, 1)], 0
)


def reference_images(vertices, colors, view, projection, background):
    triangles = MESH.triangles
    hits = reference.resolve(clip_positions(vertices, view, projection), triangles, IDS)
    a, b, c = np.float64(vertices)[triangles.T]
    normals = np.zeros((len(vertices), 3))
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals = unit(normals) @ np.linalg.inv(view[:3, :3])
    mask = IDS[..., None] >= 0
    return {
        "color": np.where(mask, reference.interpolate(colors, triangles, hits), background),
        "normal": unit(reference.interpolate(normals, triangles, hits)),
        "depth": -reference.interpolate(vertices @ view[2:3, :3].T + view[2, 3], triangles, hits),
        "mask": mask.astype(float),
        "triangle_id": IDS,
    }


INPUTS = (MESH.vertices, MESH.colors, *CAMERA, np.array([0.1, 0.2, 0.3], np.float32))


@pytest.fixture
def render(engine):
    def call(vertices, colors, view, projection, background, outputs=OUTPUTS):
        mesh, camera = glr.Mesh(vertices, MESH.triangles, colors), glr.Camera(view, projection)
        return glr.render_mesh(
            mesh, camera, SIZE, outputs=outputs, background=background, engine=engine
        )

    return call


def test_every_output_matches_the_reference(run, render):
    images, wanted = run(render, *INPUTS), reference_images(*INPUTS)
    assert images["triangle_id"].dtype == np.int32
    for name in OUTPUTS:
        assert_close(images[name][CLEAR], wanted[name][CLEAR])


@pytest.mark.parametrize("name", ["color", "normal", "depth"])
def test_gradients_match_finite_differences(run, render, name):
    shape = reference_images(*INPUTS)[name].shape
    weights = np.float32(np.random.default_rng(0).normal(size=shape) * AWAY[..., None])
    actual = run(gradients(lambda *inputs: render(*inputs)[name] * weights), *INPUTS)
    for index, gradient in enumerate(actual):

        def loss(value, index=index):
            inputs = [value if i == index else np.float64(x) for i, x in enumerate(INPUTS)]
            return np.sum(reference_images(*inputs)[name] * weights)

        wanted = reference.finite_differences(loss, INPUTS[index])
        if not wanted.any():
            assert gradient is None or not gradient.any()
        else:
            assert_close(gradient, wanted, 1e-3)


@pytest.mark.parametrize("index", range(5))
def test_any_one_input_may_bring_the_batch(run, render, index):
    inputs = [*INPUTS[:4], np.full((*SIZE, 3), 0.5, np.float32)]
    changed = inputs[index] * np.float32(0.9)
    wanted = [render(*inputs), render(*inputs[:index], changed, *inputs[index + 1 :])]
    inputs[index] = np.stack([inputs[index], changed])
    images = run(render, *inputs)
    for name in OUTPUTS:
        assert_close(images[name], np.stack([one[name] for one in wanted]))


@pytest.mark.parametrize("batched", range(3))
def test_many_vertices_add_to_the_cameras_gradient(run, engine, batched):
    vertices, triangles = scenes.sphere(3000)
    inputs = [vertices, *CAMERA]
    inputs[batched] = np.float32([inputs[batched], 0.9 * inputs[batched]])
    weights = scenes.waves(SIZE, 1)

    def whole(vertices, *camera):
        mesh, options = glr.Mesh(vertices, triangles), {"edges": "none", "engine": engine}
        images = glr.render_mesh(mesh, glr.Camera(*camera), SIZE, outputs="depth", **options)
        return images["depth"] * weights

    def from_primitives(vertices, view, projection):
        points = tf.concat([vertices, tf.ones_like(vertices[..., :1])], -1)
        in_view = tf.reduce_sum(view[..., None, :, :] * points[..., None, :], -1)
        positions = tf.reduce_sum(projection[..., None, :, :] * in_view[..., None, :], -1)
        fragments = glr.rasterize(positions, triangles, SIZE, engine=engine)
        return glr.interpolate(-in_view[..., 2:3], fragments) * weights

    wanted = gradients(from_primitives)(*map(tf.constant, inputs))
    for pair in zip(run(gradients(whole), *inputs), wanted, strict=True):
        assert_close(*pair, 1e-3)


def test_a_mesh_without_colors_is_white_on_black(engine):
    images = glr.render_mesh(MESH._replace(colors=None), CAMERA, SIZE, engine=engine)
    assert list(images) == ["color"]
    assert_close(images["color"].numpy()[CLEAR], (IDS[CLEAR] >= 0)[:, None].repeat(3, 1) * 1.0)


def test_uint8_colors_count_from_zero_to_one(engine):
    mesh = MESH._replace(colors=np.full((6, 1), 51, np.uint8))
    image = glr.render_mesh(mesh, CAMERA, SIZE, background=np.uint8(255), engine=engine)["color"]
    assert_close(image.numpy()[CLEAR, 0], np.where(IDS[CLEAR] >= 0, 0.2, 1))


def test_a_meshs_own_normals_follow_a_stretched_and_mirrored_view(engine):
    mesh = MESH._replace(normals=np.tile([1.0, 1, 0], (6, 1)))
    view = np.array([[-2, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -4], [0, 0, 0, 1]])
    images = glr.render_mesh(
        mesh, CAMERA._replace(view=view), SIZE, outputs="normal", engine=engine
    )
    assert_close(images["normal"][12, 10], unit(np.array([-0.5, 1, 0])))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_normals_do_not_depend_on_the_units(render, scale):
    view = CAMERA.view @ np.diag([1 / scale] * 3 + [1])
    normal = render(MESH.vertices * scale, MESH.colors, view, *INPUTS[3:])["normal"]
    assert_close(normal.numpy()[CLEAR], reference_images(*INPUTS)["normal"][CLEAR])


def test_a_nan_vertex_spoils_neither_images_nor_gradients(run, engine):
    def total(triangles):
        def function(vertices, view):
            mesh, camera = glr.Mesh(vertices, triangles), CAMERA._replace(view=view)
            images = glr.render_mesh(mesh, camera, SIZE, outputs=OUTPUTS[:3], engine=engine)
            return sum(images.values())

        return function

    vertices = np.vstack([MESH.vertices, np.full(3, np.nan, np.float32)])
    spoilt, clean = total(np.vstack([MESH.triangles, [0, 2, 6]])), total(MESH.triangles)
    assert_close(run(spoilt, vertices, CAMERA.view), clean(MESH.vertices, CAMERA.view))
    actual = run(gradients(spoilt), vertices, CAMERA.view)
    wanted = run(gradients(clean), MESH.vertices, CAMERA.view)
    assert_close(actual[0], np.vstack([wanted[0], np.zeros(3)]))
    assert_close(actual[1], wanted[1])


@pytest.mark.every_mode
def test_an_empty_mesh_gives_the_background(run, engine):
    def function(vertices):
        mesh = glr.Mesh(vertices, np.zeros((0, 3), int))
        return glr.render_mesh(mesh, CAMERA, SIZE, outputs=OUTPUTS, background=0.5, engine=engine)

    images = run(function, np.zeros((0, 3), np.float32))
    for name, value in zip(OUTPUTS, [0.5, 0, 0, 0, -1], strict=True):
        np.testing.assert_array_equal(np.unique(images[name]), [value])


def test_edges_may_be_smoothed_or_left_alone(engine):
    def mask(edges):
        def function(vertices):
            mesh = MESH._replace(vertices=vertices)
            return glr.render_mesh(mesh, CAMERA, SIZE, outputs="mask", edges=edges, engine=engine)[
                "mask"
            ]

        return function(MESH.vertices), gradients(function)(tf.constant(MESH.vertices))[0]

    (hard, gradient), (soft, soft_gradient), (plain, none) = map(
        mask, ("gradients", "antialias", "none")
    )
    assert_close(
        soft, glr.antialias(hard, glr.rasterize(POSITIONS, MESH.triangles, SIZE, engine=engine))
    )
    assert_close(soft_gradient, gradient, 0.2)
    np.testing.assert_array_equal(plain, hard)
    assert none is None


@pytest.mark.host  # TensorFlow folds the normals of a constant mesh on the CPU.
def test_several_meshes_hide_each_other_and_keep_their_own_textures(run, engine):
    points, triangles = scenes.grid(1, 1)
    padded = np.vstack([triangles, [[-1, 0, 1]]])
    rng = np.random.default_rng(0)

    def meshes(shift, first, second):
        near = glr.Mesh(
            scenes.clip(0.6 * points, 0.3)[:, :3] + shift, padded, uv=points, texture=first
        )
        far = glr.Mesh(
            scenes.clip(points)[:, :3], triangles, points[:, :1], uv=points, texture=second
        )
        return [near, far, MESH._replace(colors=None)]

    def render(meshes):
        camera = CAMERA._replace(view=glr.cameras.look_at((1, 1, 4), (0, 0, 0)))
        return glr.render_mesh(meshes, camera, SIZE, outputs=OUTPUTS, engine=engine)

    inputs = [np.float32(rng.uniform(size=shape)) for shape in [(2, 1, 3), (4, 5, 3), (7, 2, 3)]]
    images = run(lambda *given: render(meshes(*given)), *inputs)
    alone = [render(mesh) for mesh in meshes(*inputs)]
    depths = np.broadcast_arrays(*(np.where(x["mask"], x["depth"], 99) for x in alone))
    nearest = np.argmin(depths, 0)
    assert len(np.unique(nearest[images["mask"] > 0])) == 3
    for name in OUTPUTS[:4]:
        assert_close(images[name], np.choose(nearest, [x[name].numpy() for x in alone]))
    ids = [
        np.where(x["triangle_id"] < 0, -1, x["triangle_id"] + n)
        for x, n in zip(alone, (0, 3, 5), strict=True)
    ]
    np.testing.assert_array_equal(images["triangle_id"], np.choose(nearest[..., 0], ids))


def test_an_index_past_one_mesh_does_not_reach_the_next(engine, on_gpu):
    wild = tf.constant([[0, 2, 10]])
    meshes = [glr.Mesh(MESH.vertices, wild), glr.Mesh(MESH.vertices, np.zeros((0, 3), int))]
    if on_gpu:
        assert not np.any(glr.render_mesh(meshes, CAMERA, SIZE, engine=engine)["color"])
    else:
        with pytest.raises(tf.errors.InvalidArgumentError, match="triangles must index"):
            glr.render_mesh(meshes, CAMERA, SIZE, engine=engine)


@pytest.mark.parametrize(
    ("filter", "wrap"), [("trilinear", "mirror"), ("linear", "zero"), ("nearest", "clamp")]
)
def test_the_material_says_how_the_texture_is_read(engine, filter, wrap):
    rng = np.random.default_rng(0)
    mesh = MESH._replace(
        uv=rng.uniform(-1, 2, (6, 2)), texture=rng.integers(0, 256, (9, 7, 3), np.uint8)
    )
    material = glr.Material(filter=filter, wrap=wrap)
    image = glr.render_mesh(mesh, CAMERA, SIZE, materials=material, engine=engine)["color"]
    fragments = glr.rasterize(POSITIONS, MESH.triangles, SIZE, engine=engine)
    steps = glr.pixel_derivatives(mesh.uv, fragments) if filter == "trilinear" else None
    texels = glr.texture(
        mesh.texture,
        glr.interpolate(mesh.uv, fragments),
        steps,
        filter=filter.removeprefix("tri"),
        wrap=wrap,
    )
    assert_close(image[CLEAR], (texels * glr.interpolate(MESH.colors, fragments))[CLEAR])


@pytest.mark.parametrize(("samples", "rows", "columns"), [(4, 2, 2), (8, 2, 4)])
def test_samples_average_a_finer_image_over_the_background(run, engine, samples, rows, columns):
    def render(vertices, size, **options):
        mesh = MESH._replace(vertices=vertices)
        return glr.render_mesh(mesh, CAMERA, size, outputs=OUTPUTS, engine=engine, **options)

    background = scenes.waves(SIZE, 3)
    images = run(lambda v: render(v, SIZE, samples=samples, background=background), MESH.vertices)
    fine_size = SIZE[0] * rows, SIZE[1] * columns
    fine = render(
        MESH.vertices, fine_size, background=background.repeat(rows, 0).repeat(columns, 1)
    )
    for name in ("color", "mask"):
        assert_close(
            images[name], np.reshape(fine[name], (SIZE[0], rows, SIZE[1], columns, -1)).mean((1, 3))
        )
    for name in ("normal", "depth", "triangle_id"):
        assert_close(images[name], fine[name][1::rows, columns // 2 :: columns])


@scenes.both_compilers
@pytest.mark.host  # The normals of its constant mesh are folded on the CPU.
def test_everything_at_once_with_unknown_shapes(engine, jit):
    def render(vertices, triangles, texture, direction, like):
        mesh = glr.Mesh(vertices, triangles, uv=vertices[..., :2], texture=texture)
        images = glr.render_mesh(
            [mesh, MESH._replace(vertices=MESH.vertices + 0.4)],
            CAMERA,
            tf.shape(like),
            outputs=OUTPUTS,
            lights=glr.lights.Directional(direction),
            materials=[glr.Material(specular=0.3), glr.Material(0.5, two_sided=True)],
            samples=4,
            shading="creased",
            engine=engine,
        )
        assert images["color"].shape[-1] == 3
        return images

    def step(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs[0])
            images = render(*inputs)
        return images, tape.gradient(images["color"], inputs[0])

    specs = [
        tf.TensorSpec([None, None, 3]),
        tf.TensorSpec([None, 3], tf.int32),
        tf.TensorSpec([None, None, 3]),
        tf.TensorSpec([None, 3]),
        tf.TensorSpec([None, None]),
    ]
    inputs = [
        MESH.vertices[None],
        MESH.triangles,
        scenes.waves((5, 6), 3),
        np.float32([[1, 1, 0], [0, 1, -1]]),
        np.zeros(SIZE, np.float32),
    ]
    actual = tf.function(step, specs, jit_compile=jit)(*inputs)
    assert actual[0]["mask"].shape == (2, *SIZE, 1)
    tf.nest.map_structure(assert_close, actual, step(*map(tf.constant, inputs)))
