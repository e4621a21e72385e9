"""edge_gradients and antialias, against closed forms and a heavily supersampled image."""

import functools
import math

import numpy as np
import pytest
import shapely
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.scenes import GOOD, ONE, assert_close, clip, gradients

both_functions = pytest.mark.parametrize("edges", [glr.edge_gradients, glr.antialias])


@pytest.fixture
def shade(engine):
    def call(edges, positions, triangles, size, colors=None, **options):
        fragments = glr.rasterize(positions, triangles, size, engine=engine, **options)
        colors = np.ones((positions.shape[-2], 1)) if colors is None else colors
        return edges(glr.interpolate(colors, fragments), fragments)

    return call


def orthographic(vertices):
    return tf.concat([vertices * (1, 1, -0.5), tf.ones_like(vertices[:, :1])], -1)


def to_pixels(positions, size):
    return (positions[:, :2] / positions[:, 3:] * (1, -1) + 1) / 2 * size[::-1]


def test_the_image_and_its_own_gradient_pass_unchanged(run, engine):
    def function(positions, image):
        return glr.edge_gradients(image, glr.rasterize(positions, ONE, (8, 8), engine=engine))

    image = scenes.waves((8, 8), 5)
    np.testing.assert_array_equal(run(function, GOOD, image), image)
    np.testing.assert_array_equal(
        run(gradients(lambda p, x: function(p, x) * image), GOOD, image)[1], image
    )


@both_functions
def test_a_triangle_matches_the_integral_along_its_outline(run, shade, edges):
    size, positions = (200, 240), GOOD * np.float32([[1], [2], [0.7]])
    corners, wanted = to_pixels(positions, size), np.zeros((3, 2))
    along = np.linspace(0, 1, 2001)[:, None]
    for i, j in [(0, 1), (1, 2), (2, 0)]:
        x, y = ((1 - along) * corners[i] + along * corners[j]).T[..., None]
        outward = (corners[j] - corners[i])[::-1] * (-1, 1)
        wanted[[i, j]] += np.mean([1 - along, along] * (2 + np.sin(x / 50 + y / 70)), 1) * outward
    y, x = np.indices(size)[..., None] + 0.5
    weights = np.float32(2 + np.sin(x / 50 + y / 70))
    (actual,) = run(gradients(lambda p: shade(edges, p, ONE, size) * weights), positions)
    of_xy = wanted * (size[1] / 2, -size[0] / 2) / positions[:, 3:]
    assert_close(actual[:, :2], of_xy, 0.02)
    assert_close(actual[:, 3], -np.sum(of_xy * GOOD[:, :2], -1), 0.02)
    np.testing.assert_allclose(actual[:, 2], 0, atol=0.1)


@both_functions
@pytest.mark.parametrize("count", [80, 5000, 300_000])
def test_the_area_of_a_sphere_grows_with_its_scale(shade, edges, count):
    vertices, triangles = scenes.sphere(count)
    assert len(triangles) == count
    area = shapely.MultiPoint(64 * vertices[:, :2]).convex_hull.area
    function = gradients(lambda s: shade(edges, orthographic(s * vertices), triangles, (128, 128)))
    assert float(function(tf.constant(0.9))[0]) == pytest.approx(2 * 0.9 * area, rel=0.02)


@pytest.mark.parametrize("cull", ["none", "back", "front"])
def test_a_fine_sphere_that_spins_keeps_its_outline(shade, cull):
    """The surface at the outermost centres does move: at several pixels a radian."""
    vertices, triangles = scenes.sphere(100_000)

    def moment(angle):
        turned = vertices + angle * np.cross(np.float32([0, 1, 0]), vertices)
        mask = shade(glr.edge_gradients, orthographic(0.9 * turned), triangles, (64, 64), cull=cull)
        return mask[..., 0] * (np.arange(64, dtype=np.float32) - 31.5) / tf.reduce_sum(mask)

    assert abs(gradients(moment)(tf.constant(0.0))[0]) < 0.1


@both_functions
def test_split_vertices_leave_no_seam(run, shade, edges):
    points, triangles = scenes.grid(1, 1)

    def square(triangles, points):
        def function(side):
            pixels = 4.1 + side * (points + 1) / 2
            return shade(
                edges,
                orthographic(tf.pad((pixels / 32 - 1) * (1, -1), [(0, 0), (0, 1)])),
                triangles,
                (64, 64),
            )

        return run(function, 52.0), run(gradients(function), 52.0)[0]

    (image, gradient), (split_image, split_gradient) = (
        square(triangles, points),
        square(*scenes.split(triangles, points)),
    )
    np.testing.assert_array_equal(split_image, image)
    np.testing.assert_allclose(image[5:56, 5:56], 1, atol=1e-6)
    assert split_gradient == pytest.approx(gradient, rel=1e-5)
    assert gradient == pytest.approx(104, rel=0.02)


@both_functions
@pytest.mark.parametrize(
    ("degrees", "side"), [(0, 16), (90, 16), (20, 64), (45, 64), (135, 64), (290, 64)]
)
def test_an_intersection_at_any_slant(run, shade, edges, degrees, side):
    normal = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    white = clip(scenes.BIG[:, :2])
    white[:, 2] = white[:, :2] @ normal / 2

    def function(t):
        positions = tf.concat([white, scenes.BIG + t * np.float32([0, 0, 1, 0])], 0)
        return shade(
            edges, positions, [[0, 1, 2], [3, 4, 5]], (side, side), [[1.0]] * 3 + [[0.0]] * 3
        )

    line = shapely.LineString([0.1 * normal + s * normal[::-1] * (1, -1) for s in (-9, 9)])
    length = line.intersection(shapely.box(-1, -1, 1, 1)).length
    assert run(gradients(function), 0.05)[0] == pytest.approx(2 * length * side**2 / 4, rel=0.025)


def cube():
    vertices = np.float32([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return 0.55 * vertices, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])


def spheres(count, apart):
    vertices, triangles = scenes.sphere(count)
    centres = np.float32([[-0.15, 0.1, apart], [0.25, -0.1, -apart]])
    return [
        glr.Mesh(0.5 * vertices + centre, triangles, 0.2 * vertices + tint)
        for centre, tint in zip(centres, np.eye(3), strict=False)
    ]


def ramp():
    """It starts behind the camera."""
    vertices = np.float32([[-0.3, -0.4, 6], [2.2, 0.5, 6], [-0.2, -0.1, -5], [-1.9, -0.9, -4]])
    return glr.Mesh(vertices, [[0, 1, 2], [0, 2, 3]], np.eye(4, 3))


def loose_triangles():
    rng = np.random.default_rng(3)
    vertices = rng.uniform(-1.2, 1.2, (2, 9, 3))
    return [
        glr.Mesh(np.float32(v), np.arange(9).reshape(3, 3), rng.uniform(size=(9, 3)))
        for v in vertices
    ]


# The meshes, of which the first one moves; the near and far planes; the options.
SCENES = {
    "triangles": (loose_triangles(), (1, 9), {"shading": "flat"}),
    "through the near and far planes": ([ramp()], (2.5, 5), {"shading": "flat"}),
    "a flat-shaded cube": (
        [glr.Mesh(*cube())],
        (1, 9),
        {"shading": "flat", "lights": glr.lights.Directional((1, 2, 3))},
    ),
    "coarse spheres": (spheres(200, 0.7), (1, 9), {}),
    "fine spheres": (spheres(60_000, 0.7), (1, 9), {}),
    "fine spheres that intersect": (spheres(60_000, 0.1), (1, 9), {}),
    "a fine sphere cut open": (spheres(60_000, 0.7)[:1], (3.05, 9), {}),
}


def losses_in(scene, motion, fineness, **more):
    (moving, *others), planes, options = SCENES[scene]
    camera = glr.Camera(
        glr.cameras.look_at((1, 0.7, 3.8), (0, 0, 0)), glr.cameras.perspective(0.6, 1, *planes)
    )
    names, side = ("color", "mask", "depth", "normal"), 192
    meshes = [moving._replace(vertices=moving.vertices * (1 + motion[3]) + motion[:3]), *others]
    images = glr.render_mesh(
        meshes, camera, (side * fineness,) * 2, outputs=names, **options, **more
    )
    weights = scenes.waves((side, side), 3).repeat(fineness, 0).repeat(fineness, 1)
    return [tf.reduce_mean(images[name] * weights) for name in names]


@functools.cache
def supersampled_slopes(scene, fineness, step=0.008):
    return [
        np.subtract(*(losses_in(scene, x, fineness, edges="none") for x in (d, -d))) / (2 * step)
        for d in step * tf.eye(4)
    ]


@pytest.mark.parametrize("engine", ["gl", "compute"])
@pytest.mark.parametrize("scene", SCENES)
def test_every_output_matches_a_supersampled_image(scene, engine, full):
    motion = tf.zeros(4)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(motion)
        coarse = losses_in(scene, motion, 1, engine=engine)
    wanted = supersampled_slopes(scene, 5 if full else 4)
    for loss, slopes in zip(coarse, np.transpose(wanted), strict=True):
        assert_close(tape.gradient(loss, motion), slopes, 0.06)


def test_smooth_colors_add_nothing_inside_a_fine_mesh(shade):
    points, triangles = scenes.grid(70, 90)
    bowl = np.insert(1.1 * points, 2, 0.3 * np.sin(3 * points).prod(-1), -1)
    colors, weights = np.sin(4 * points), scenes.waves((40, 40), 2)

    def gradient(edges):
        function = gradients(lambda p: shade(edges, p, triangles, (40, 40), colors) * weights)
        return function(orthographic(bowl))[0]

    assert_close(gradient(glr.edge_gradients), gradient(lambda image, _: image))


def test_at_equal_depth_the_lowest_index_owns_the_edge(shade):
    positions, triangles = np.vstack([GOOD, scenes.BIG]), [[0, 1, 2], [3, 4, 5]]
    colors = [[1.0]] * 3 + [[0.0]] * 3
    (over,) = gradients(lambda p: shade(glr.edge_gradients, p, triangles, (32, 32), colors))(
        tf.constant(positions)
    )
    (alone,) = gradients(lambda p: shade(glr.edge_gradients, p, ONE, (32, 32)))(tf.constant(GOOD))
    assert_close(over, np.vstack([alone, np.zeros((3, 4))]))


@pytest.mark.parametrize("degrees", [3, 30, 45, 60, 200])
def test_antialias_matches_the_distance_to_a_straight_edge(run, shade, degrees):
    normal = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    start, along = 0.013 * normal, 9 * normal[::-1] * (1, -1)
    positions = clip([start - along, start + along, -9 * normal])
    image = run(lambda p: shade(glr.antialias, p, ONE, (24, 24)), positions)[1:-1, 1:-1, 0]
    y, x = (np.indices((24, 24))[:, 1:-1, 1:-1] + 0.5) / 12 - 1
    inside = 12 * (0.013 - x * normal[0] + y * normal[1]) / np.abs(normal).max()
    np.testing.assert_allclose(image, np.clip(0.5 + inside, 0, 1), atol=2e-3)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_antialias_has_the_gradient_of_its_blend(run, engine, seed):
    size, rng = (20, 24), np.random.default_rng(seed)
    positions, triangles = scenes.soup(seed, 6, behind=seed == 3)
    fragments = glr.rasterize(positions, triangles, size, engine=engine)
    image, weights = np.float32(rng.uniform(size=(2, *size, 2)))
    # The blend has a kink where a boundary reaches a centre.
    weights *= reference.is_clear_cut(positions, triangles, size)[..., None]

    def function(positions, image):
        return glr.antialias(image, fragments._replace(positions=positions)) * weights

    of_positions, of_image = run(gradients(function), positions, image)
    direction = np.float32(rng.normal(size=image.shape))
    change = function(positions, image + 0.1 * direction) - function(positions, image)
    assert np.sum(of_image * direction) == pytest.approx(10 * np.sum(change), rel=2e-3)

    steps = np.float32(1e-4 * np.eye(positions.size).reshape(-1, *positions.shape))
    changes = function(positions + steps, image) - function(positions - steps, image)
    assert_close(of_positions, np.sum(np.float64(changes), (1, 2, 3)).reshape(-1, 4) / 2e-4, 0.02)


def test_antialias_stays_within_the_range_of_its_neighbours(engine):
    rng = np.random.default_rng(0)
    positions = np.insert(
        rng.uniform(-1, 1, (4, 900, 1, 3)) + rng.normal(0, 0.05, (4, 900, 3, 3)), 3, 1, -1
    )
    fragments = glr.rasterize(
        positions.reshape(4, -1, 4), np.arange(2700).reshape(-1, 3), (40, 40), engine=engine
    )
    image = np.float32(rng.integers(0, 2, (4, 40, 40, 3)) * 0.7 + 0.1)
    result = glr.antialias(image, fragments).numpy()
    around = [image, *(np.roll(image, n, axis) for n in (-1, 1) for axis in (1, 2))]
    assert np.all((np.min(around, 0) <= result) & (result <= np.max(around, 0)))
    assert np.mean(result != image) > 0.1


@both_functions
@pytest.mark.parametrize("shared", [0, 1])
def test_a_shared_input_gets_the_sum_of_the_gradients(run, engine, edges, shared):
    positions, triangles = scenes.soup(0, batch=(3,))
    inputs = [positions, np.stack([scenes.waves((12, 16), 2, seed) for seed in range(3)])]
    inputs[shared] = inputs[shared][0]

    @gradients
    def function(positions, image):
        return edges(image, glr.rasterize(positions, triangles, (12, 16), engine=engine)) ** 2

    actual = run(function, *inputs)
    inputs[shared] = np.stack([inputs[shared]] * 3)
    wanted = function(*map(tf.constant, inputs))
    assert_close(actual[shared], np.sum(wanted[shared], 0))
    assert_close(actual[1 - shared], wanted[1 - shared])


@both_functions
def test_broken_triangles_get_no_gradient_and_spoil_none(run, shade, edges):
    positions = np.vstack([GOOD, np.float32([[np.nan, 0, 0, 1], [np.inf, 0, 0, 1], [1, 1, 0, -1]])])
    triangles = [[0, 1, 3], [0, 1, 2], [4, 1, 2], [0, 0, 1], [-1, 0, 1], [5, 5, 5]]
    (actual,) = run(gradients(lambda p: shade(edges, p, triangles, (8, 8))), positions)
    (wanted,) = gradients(lambda p: shade(edges, p, ONE, (8, 8)))(tf.constant(GOOD))
    assert_close(actual, np.vstack([wanted, np.zeros((3, 4))]))


@both_functions
@pytest.mark.parametrize(
    ("shape", "count", "size"),
    [((3, 4), 0, (8, 8)), ((0, 3, 4), 1, (8, 8)), ((0, 4), 0, (8, 8)), ((3, 4), 1, (1, 1))],
)
def test_without_edges_the_gradient_is_zero(run, shade, edges, shape, count, size):
    function = gradients(lambda positions: shade(edges, positions, ONE[:count], size))
    (gradient,) = run(function, np.resize(GOOD, shape))
    np.testing.assert_allclose(gradient, np.zeros(shape), atol=1e-6)


@both_functions
def test_wild_positions_give_finite_gradients(shade, edges):
    rng = np.random.default_rng(0)
    positions = rng.normal(size=(64, 30, 4)) * 10.0 ** rng.choice(
        [-12, -3, 0, 0, 0, 0, 3, 12], (64, 30, 4)
    )
    triangles, colors = rng.integers(0, 30, (40, 3)), rng.uniform(size=(30, 2))
    (gradient,) = gradients(lambda p: shade(edges, p, triangles, (15, 17), colors))(
        tf.constant(positions, tf.float32)
    )
    assert np.isfinite(gradient).all()
    assert np.any(gradient)
