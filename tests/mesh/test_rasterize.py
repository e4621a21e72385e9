"""Which triangle each pixel shows, and where on it."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support.scenes import BIG, GOOD, ONE, assert_close, clip, gradients, soup


@pytest.fixture
def draw(run, engine):
    def call(positions, triangles, size=(8, 8), **options):
        def function(positions, triangles):
            fragments = glr.rasterize(positions, triangles, size, engine=engine, **options)
            return reference.Hits(fragments.triangle_id, fragments.barycentrics, fragments.depth)

        draws = glr.stats()["gl_draws"]
        hits = run(function, positions, triangles)
        assert (glr.stats()["gl_draws"] > draws) == (engine == "gl" and hits.depth.size > 0)
        return hits

    return call


@pytest.fixture
def position_gradient(run, engine):
    def call(positions, triangles):
        def loss(positions):
            fragments = glr.rasterize(positions, triangles, (8, 8), engine=engine)
            return fragments.barycentrics * [1, 2, 4] + fragments.depth[..., None]

        return run(gradients(loss), positions)[0]

    return call


def assert_matches_reference(hits, positions, triangles, cull="none"):
    size = hits.depth.shape
    wanted = reference.rasterize(positions, triangles, size, cull)
    clear = reference.is_clear_cut(positions, triangles, size, cull)
    assert clear.mean() > 0.9
    np.testing.assert_array_equal(hits.triangle_id[clear], wanted.triangle_id[clear])
    assert_close(hits.barycentrics[clear], wanted.barycentrics[clear])
    assert_close(hits.depth[clear], wanted.depth[clear])


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize("cull", ["none", "back", "front"])
def test_matches_the_reference(draw, cull, behind):
    positions, triangles = soup(1, batch=(3,), behind=behind)
    hits = draw(positions, triangles, (37, 52), cull=cull)
    for image in range(3):
        one = reference.Hits(*(field[image] for field in hits))
        assert_matches_reference(one, positions[image], triangles, cull)


@pytest.mark.parametrize(
    ("near", "depths"), [(2, [8, 8 / 3]), (1, [8, 8 / 3, 8 / 5, 8 / 7])], ids=["2", "1"]
)
def test_near_plane(run, engine, near, depths):
    floor = np.array([[-100, -1, -10], [100, -1, -10], [0, -1, 1]], np.float32)
    camera = glr.Camera(np.eye(4), glr.cameras.perspective(np.pi / 2, 1, near, 100))

    def render(vertices):
        mesh = glr.Mesh(vertices, ONE)
        return glr.render_mesh(mesh, camera, (8, 8), outputs="depth", engine=engine)["depth"]

    wanted = np.zeros((8, 8, 1))
    wanted[4 : 4 + len(depths)] = np.reshape(depths, (-1, 1, 1))
    np.testing.assert_allclose(run(render, floor), wanted, rtol=1e-4)


def test_the_near_and_far_planes_are_inside(draw):
    layers = np.stack([clip(BIG[:, :2], z) for z in (-1.001, -1, 1, 1.001)])
    assert (draw(layers, ONE).triangle_id == 0).sum((1, 2)).tolist() == [0, 64, 64, 0]


def test_negative_w(draw, position_gradient):
    positions = np.array([[1, 1, 0, -1], [-1, 1, 0, -1], [0, -1, 0, -1]], np.float32)
    assert (draw(positions, ONE).triangle_id == -1).all()
    assert (position_gradient(positions, ONE) == 0).all()


def test_shared_edge(draw):
    quad = clip([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for halves in ([(0, 1, 2), (0, 2, 3)], [(0, 1, 3), (1, 2, 3)]):
        pairs = np.array(list(itertools.product(*map(itertools.permutations, halves))), np.int32)
        assert (draw(quad, pairs).triangle_id >= 0).all()
        alone = draw(quad, pairs.reshape(-1, 1, 3)).triangle_id.reshape(-1, 2, 8, 8)
        assert ((alone == 0).sum(1) == 1).all()


def test_top_left_rule(draw):
    # Every vertex lies on a pixel centre, so many edges pass through centres exactly.
    centres = np.random.default_rng(0).integers(0, 8, (200, 3, 2)) / 4 - 7 / 8
    positions = np.stack([clip(points) for points in centres])
    wanted = [reference.visible_triangles(image, ONE, (8, 8)) for image in positions]
    np.testing.assert_array_equal(draw(positions, ONE).triangle_id, wanted)


@pytest.mark.parametrize("size", [(5, 7), (1, 1), (3, 13)])
def test_odd_sizes(draw, size):
    hits = draw(BIG, ONE, size)
    np.testing.assert_array_equal(hits.triangle_id, np.zeros(size, np.int32), strict=True)
    if size == (5, 7):
        assert_close(hits.barycentrics[0, 0], [18 / 35, 1 / 28, 9 / 20], 1e-6)


def test_large_ids(draw):
    triangles = np.zeros((2**24 + 2, 3), np.int32)
    triangles[-1] = ONE
    assert (draw(BIG, triangles).triangle_id == 16777217).all()


def test_depth_order(draw):
    orders = np.array(list(itertools.permutations([-0.5, 0.1, 0.6])))
    positions = np.array([np.concatenate([clip(BIG[:, :2], z) for z in zs]) for zs in orders])
    hits = draw(positions, np.arange(9, dtype=np.int32).reshape(3, 3))
    assert (hits.triangle_id == orders.argmin(1)[:, None, None]).all()
    assert (hits.depth == -0.5).all()


def test_the_lowest_index_wins_at_equal_depth(draw):
    triangles = np.array([[-1, -1, -1], *[[0, 1, 2]] * 500], np.int32)
    assert (draw(BIG, triangles).triangle_id == 1).all()


@pytest.mark.parametrize(
    ("vertex", "face"),
    [
        ([0.5, 0.5, -0.5, 1], [3, 3, 1]),
        ([np.nan, 0.5, -0.5, 1], [3, 1, 2]),
        ([0.5, 0.5, np.nan, 1], [3, 1, 2]),
        ([0.5, np.inf, -0.5, 1], [3, 1, 2]),
        ([0.9, 0.9, -0.5, 1], [3, -1, 2]),
    ],
    ids=["equal vertices", "nan", "nan depth", "infinite", "padding"],
)
def test_degenerate(draw, position_gradient, vertex, face):
    positions = np.vstack([GOOD, vertex]).astype(np.float32)
    triangles = np.array([[0, 1, 2], face], np.int32)
    hits = draw(positions, triangles)
    assert (hits.triangle_id == 0).sum() == 15
    np.testing.assert_equal(hits, draw(GOOD, ONE))
    wanted = np.vstack([position_gradient(GOOD, ONE), np.zeros(4)])
    assert_close(position_gradient(positions, triangles), wanted, 1e-5)


@pytest.mark.parametrize("vertices", [3, 0])
def test_nothing_to_draw(draw, position_gradient, vertices):
    none = np.zeros((0, 3), np.int32)
    draw(BIG, ONE)  # Leaves pixels in the cached target.
    hits = draw(GOOD[:vertices], none)
    np.testing.assert_equal(hits, (np.full((8, 8), -1), np.zeros((8, 8, 3)), np.ones((8, 8))))
    np.testing.assert_array_equal(position_gradient(GOOD[:vertices], none), np.zeros((vertices, 4)))


def test_a_padded_image_in_a_batch(draw):
    hits = draw(GOOD, np.stack([ONE, np.full_like(ONE, -1), ONE]))
    assert (hits.triangle_id == 0).sum((1, 2)).tolist() == [15, 0, 15]


@pytest.mark.every_mode
def test_an_empty_batch(draw):
    assert draw(np.zeros((0, 3, 4), np.float32), ONE).barycentrics.shape == (0, 8, 8, 3)


def test_a_batch_of_one_is_shared(draw):
    positions, triangles = soup(2)
    subsets = triangles.reshape(3, 4, 3)
    wanted = [draw(positions, subset).triangle_id for subset in subsets]
    np.testing.assert_array_equal(draw(positions[None], subsets).triangle_id, wanted)
    assert draw(positions, triangles[None]).depth.shape == (1, 8, 8)


def test_more_images_than_gl_has_layers(draw):
    triangles = np.where(np.arange(5000)[:, None, None] % 7 == 0, ONE, -1).astype(np.int32)
    pixels = (draw(GOOD, triangles).triangle_id == 0).sum((1, 2))
    np.testing.assert_array_equal(pixels, 15 * (np.arange(5000) % 7 == 0))


@pytest.mark.parametrize(
    ("floats", "integers"),
    [(tf.float64, tf.int64), (tf.float16, tf.uint8), (tf.bfloat16, tf.int16)],
)
@pytest.mark.every_mode
def test_other_types_are_cast(draw, floats, integers):
    hits = draw(BIG.astype(floats.as_numpy_dtype), ONE.astype(integers.as_numpy_dtype))
    assert hits.barycentrics.dtype == np.float32
    np.testing.assert_equal(hits, draw(BIG, ONE))


def test_lists_and_variables_are_inputs(engine):
    for positions in (GOOD.tolist(), tf.Variable(GOOD)):
        fragments = glr.rasterize(positions, [[0, 1, 2]], [8, 8], engine=engine)
        assert (fragments.triangle_id.numpy() == 0).sum() == 15


def test_slivers_keep_their_weights_on_the_triangle(draw):
    rng = np.random.default_rng(3)
    ends = rng.uniform(-1, 1, (4000, 2, 2))
    middles = ends.mean(1, keepdims=True) + rng.normal(0, 1e-4, (4000, 1, 2))
    positions = clip(np.concatenate([ends, middles], 1).reshape(-1, 2))
    hits = draw(positions, np.arange(12000, dtype=np.int32).reshape(-1, 3), (64, 64))
    weights = hits.barycentrics[hits.triangle_id >= 0]
    assert len(weights) > 20
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize("behind", [False, True])
def test_the_gradient_matches_finite_differences(run, engine, behind):
    positions, triangles = soup(4, count=5, behind=behind)
    size = (21, 18)
    ids = reference.visible_triangles(positions, triangles, size)
    weights = np.random.default_rng(0).normal(size=(*size, 4)).astype(np.float32)
    weights *= reference.is_clear_cut(positions, triangles, size)[..., None]

    def loss(fragments):
        return tf.concat([fragments.barycentrics, fragments.depth[..., None]], -1) * weights

    (actual,) = run(
        gradients(lambda p: loss(glr.rasterize(p, triangles, size, engine=engine))), positions
    )

    def reference_loss(positions):
        hits = reference.resolve(positions, triangles, ids)
        return np.sum(np.dstack([hits.barycentrics, hits.depth]) * weights)

    assert_close(actual, reference.finite_differences(reference_loss, positions))


def test_shared_positions_get_the_sum_of_the_gradients(position_gradient):
    positions, triangles = soup(5)
    subsets = triangles.reshape(3, 4, 3)
    wanted = sum(position_gradient(positions, subset) for subset in subsets)
    assert_close(position_gradient(positions, subsets), wanted)
    assert_close(position_gradient(positions[None], subsets), wanted[None])
