import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.scenes import BIG, ONE, assert_close, clip, gradients


@pytest.fixture
def peel(engine):
    def call(positions, triangles, size, count, **options):
        layers = [None]
        for _ in range(count):
            layers.append(
                glr.rasterize(
                    positions, triangles, size, behind=layers[-1], engine=engine, **options
                )
            )
        return layers[1:]

    return call


@pytest.mark.parametrize("behind", [False, True])
def test_layers_match_the_sorted_hits_of_each_ray(run, peel, behind):
    positions, triangles = scenes.soup(2, batch=(2,), behind=behind)
    size, count = (20, 24), 4
    layers = run(lambda p: [f[:3] for f in peel(p, triangles, size, count)], positions)
    for image in range(2):
        alone = [reference.rasterize(positions[image], [one], size) for one in triangles]
        depths = np.array([np.where(hits.triangle_id == 0, hits.depth, np.inf) for hits in alone])
        order, depths = np.argsort(depths, 0), np.sort(depths, 0)
        clear = np.all(
            [reference.is_clear_cut(positions[image], [one], size) for one in triangles], 0
        )
        for k, (ids, _, depth) in enumerate(layers):
            wanted = np.where(np.isfinite(depths[k]), order[k], -1)
            assert np.mean(np.int32(ids[image])[clear] == wanted[clear]) > 0.995
            assert np.median(np.abs(depth[image] - np.minimum(depths[k], 1))) < 1e-6
    assert np.any(np.int32(layers[2][0]) >= 0)


def test_equal_depths_peel_by_index_and_then_end(peel):
    positions = np.vstack([clip(BIG[:, :2], z) for z in (0.5, 0.25, 0.5, 1, 0.25, -1)])
    layers = peel(positions, np.arange(18).reshape(6, 3), (5, 7), 8)
    assert [np.unique(f.triangle_id).tolist() for f in layers] == [
        [5],
        [1],
        [4],
        [0],
        [2],
        [3],
        [-1],
        [-1],
    ]


def test_triangles_in_one_slanted_plane_each_come_once(peel):
    corners = np.array([[-3, -2], [4, -3], [0, 5]]) + np.random.default_rng(0).uniform(
        -0.3, 0.3, (6, 3, 2)
    )
    w = 2 + corners @ [0.1, 0.2]
    positions = np.stack(
        [*np.moveaxis(corners, -1, 0) * w, (corners @ [0.13, -0.21] + 0.3) * w, w], -1
    )
    layers = peel(positions.reshape(-1, 4), np.arange(18).reshape(6, 3), (64, 64), 7)
    ids = np.sort([f.triangle_id for f in layers], 0)
    assert np.all(ids == np.arange(-1, 6)[:, None, None])


def test_behind_may_come_from_other_faces_or_another_mesh(engine):
    vertices, triangles = scenes.sphere(800)
    positions = np.insert(vertices * (0.9, 0.9, -0.9), 3, 1, -1)
    draw = lambda **options: glr.rasterize(positions, triangles, (32, 32), engine=engine, **options)  # noqa: E731
    backs = draw(cull="front").triangle_id
    np.testing.assert_array_equal(draw(cull="front", behind=draw(cull="back")).triangle_id, backs)
    wall = glr.rasterize(BIG, ONE, (32, 32), engine=engine)
    np.testing.assert_array_equal(draw(behind=wall).triangle_id[4:-4, 12:20], backs[4:-4, 12:20])


def test_a_peeled_layer_has_the_gradient_of_its_triangles(run, peel):
    back = clip(BIG[:, :2]) + np.float32([[0, 0, 0.5, 0], [0, 0, 0.2, 1], [0, 0, 0.7, 0.5]])
    positions, weights = (
        np.vstack([BIG * (9, 9, 1, 1), back]).astype(np.float32),
        scenes.waves((8, 8), 3),
    )

    def loss(fragments):
        return fragments.barycentrics * weights + fragments.depth[..., None]

    (actual,) = run(
        gradients(lambda p: loss(peel(p, [[0, 1, 2], [3, 4, 5]], (8, 8), 2)[1])), positions
    )
    (wanted,) = gradients(lambda p: loss(peel(p, ONE, (8, 8), 1)[0]))(tf.constant(back))
    assert_close(actual, np.vstack([np.zeros((3, 4)), wanted]))


def test_a_batch_is_peeled_in_slices(peel):
    positions, triangles = scenes.soup(0, batch=(5,))
    whole = peel(positions, triangles, (32, 32), 2)[1].triangle_id
    glr.set_cache_budget(90_000)
    np.testing.assert_array_equal(peel(positions, triangles, (32, 32), 2)[1].triangle_id, whole)


@pytest.mark.every_mode
def test_composite_lays_each_layer_over_the_next(run):
    layers = np.float32(np.random.default_rng(0).uniform(size=(3, 2, 4, 5, 4)))
    through = np.cumprod([np.ones_like(layers[0, ..., 3:]), *(1 - layers[..., 3:])], 0)
    wanted = np.sum(through[:-1] * layers[..., 3:] * layers[..., :3], 0) + through[-1] * (
        0.1,
        0.2,
        0.3,
    )
    assert_close(run(lambda *x: glr.composite(x, background=(0.1, 0.2, 0.3)), *layers), wanted)


@pytest.mark.parametrize("count", [200, 20_000])
def test_the_edges_of_transparent_spheres_match_a_supersampled_image(peel, count):
    vertices, triangles = scenes.sphere(count)
    both = np.vstack([triangles, triangles + len(vertices)])
    colors = np.repeat([[1, 0.2, 0, 0.3], [0, 0.5, 1, 0.6]], len(vertices), 0)
    weights = scenes.waves((96, 96), 3)

    def loss(radii, fineness):
        balls = [
            radii[0] * vertices * (1, 1, 0.3) - (0.2, 0, 0.4),
            radii[1] * vertices * (1, 1, 0.3) + (0.3, 0.1, 0.4),
        ]
        layers = peel(
            tf.pad(tf.concat(balls, 0), [(0, 0), (0, 1)], constant_values=1),
            both,
            (96 * fineness,) * 2,
            4,
        )
        image = glr.composite([glr.interpolate(colors, f) for f in layers], layers, background=0.2)
        return tf.reduce_mean(image * weights.repeat(fineness, 0).repeat(fineness, 1))

    radii = tf.constant([0.7, 0.5])
    wanted = [(loss(radii + d, 6) - loss(radii - d, 6)) / 0.02 for d in 0.01 * tf.eye(2)]
    assert_close(gradients(lambda radii: loss(radii, 1))(radii)[0], wanted, 0.04)
