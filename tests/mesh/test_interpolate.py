import numpy as np
import pytest

import tf_glrender as glr
from mesh import reference
from support.scenes import BIG, GOOD, ONE, assert_close, gradients, soup

SIZE = (19, 23)


@pytest.fixture
def scene():
    positions, triangles = soup(7, count=5)
    attributes = np.random.default_rng(0).normal(size=(15, 2)).astype(np.float32)
    clear = reference.is_clear_cut(positions, triangles, SIZE)[..., None]
    return positions, triangles, attributes, clear.astype(np.float32)


def test_matches_the_reference(run, engine, scene):
    positions, triangles, attributes, clear = scene
    image = run(
        lambda p, a: glr.interpolate(a, glr.rasterize(p, triangles, SIZE, engine=engine)),
        positions,
        attributes,
    )
    hits = reference.rasterize(positions, triangles, SIZE)
    assert (hits.triangle_id < 0).any()
    assert_close(image * clear, reference.interpolate(attributes, triangles, hits) * clear)


@pytest.mark.parametrize("channels", [1, 2, 7, 64])
def test_channels(run, engine, channels):
    values = np.arange(channels, dtype=np.float32) - 2.5
    image = run(
        lambda p, a: glr.interpolate(a, glr.rasterize(p, ONE, (8, 8), engine=engine)),
        BIG,
        np.tile(values, (3, 1)),
    )
    assert_close(image, np.broadcast_to(values, (8, 8, channels)), 1e-6)


def test_attributes_with_indices_of_their_own(run, engine, scene):
    positions, triangles, _, _ = scene
    per_face = np.arange(5, dtype=np.int32)[:, None].repeat(3, 1)

    def function(positions, values, indices):
        fragments = glr.rasterize(positions, triangles, SIZE, engine=engine)
        return glr.interpolate(values, fragments, indices)[..., 0], fragments.triangle_id

    image, ids = run(function, positions, np.arange(1.0, 6)[:, None], per_face)
    assert_close(image, ids + 1, 1e-6)


def test_gradients_match_finite_differences(run, engine, scene):
    positions, triangles, attributes, clear = scene
    weights = clear * np.random.default_rng(1).normal(size=(*SIZE, 2)).astype(np.float32)
    ids = reference.visible_triangles(positions, triangles, SIZE)

    def loss(p, a):
        return glr.interpolate(a, glr.rasterize(p, triangles, SIZE, engine=engine)) * weights

    def reference_loss(p, a):
        hits = reference.resolve(p, triangles, ids)
        return np.sum(reference.interpolate(a, triangles, hits) * weights)

    of_positions, of_attributes = run(gradients(loss), positions, attributes)
    differences = reference.finite_differences
    assert_close(of_positions, differences(lambda p: reference_loss(p, attributes), positions))
    assert_close(of_attributes, differences(lambda a: reference_loss(positions, a), attributes))


@pytest.mark.parametrize("shared", [0, 1], ids=["positions", "attributes"])
def test_a_shared_input_acts_like_its_copies(run, engine, shared):
    positions, triangles = soup(8, batch=(3,))
    tiled = [positions, np.random.default_rng(0).normal(size=(3, 36, 2)).astype(np.float32)]
    tiled[shared] = tiled[shared][:1].repeat(3, 0)
    sharing = [tensor[0] if i == shared else tensor for i, tensor in enumerate(tiled)]

    def squares(p, a):
        return glr.interpolate(a, glr.rasterize(p, triangles, SIZE, engine=engine)) ** 2

    assert_close(run(squares, *sharing), run(squares, *tiled))
    actual, wanted = run(gradients(squares), *sharing), run(gradients(squares), *tiled)
    assert_close(actual[shared], wanted[shared].sum(0))
    assert_close(actual[1 - shared], wanted[1 - shared])


def test_a_nan_attribute_of_a_hidden_triangle_stays_hidden(run, engine):
    attributes = np.array([[1], [2], [3], [np.nan]], np.float32)
    positions = np.vstack([GOOD, [5, 5, 0, 1]]).astype(np.float32)
    triangles = np.array([[3, 3, 0], [0, 1, 2]], np.int32)

    def image(p, a):
        return glr.interpolate(a, glr.rasterize(p, triangles, (8, 8), engine=engine))

    assert np.isfinite(run(image, positions, attributes)).all()
    of_positions, of_attributes = run(gradients(image), positions, attributes)
    assert np.isfinite(of_positions).all()
    assert of_attributes.sum() == pytest.approx(15)
