"""Small meshes, and helpers that several test files share."""

import math

import numpy as np
import pytest

import tf_glrender as glr


def clip(points, z=0.0):
    """Clip-space positions with w = 1."""
    return np.array([[x, y, z, 1] for x, y in points], np.float32)


BIG = clip([(-1, -1), (3, -1), (-1, 3)])
GOOD = clip([(-0.8, -0.6), (0.7, -0.6), (-0.8, 0.8)])  # 15 pixels at 8 x 8.
ONE = np.array([[0, 1, 2]], np.int32)


def soup(seed, count=12, batch=(), behind=False):
    """Random overlapping triangles in perspective, which cross the sides of the view.

    With `behind`, they also cross the near and far planes and the camera's own.
    """
    rng = np.random.default_rng(seed)
    shape = (*batch, 3 * count, 1)
    w = rng.uniform(-1 if behind else 0.6, 2, shape)
    xy = rng.uniform(-1.4, 1.4, (*shape[:-1], 2)) * (1 if behind else w)
    z = rng.uniform(-1.5, 1.5, shape) if behind else rng.uniform(-0.9, 0.9, shape) * w
    triangles = rng.permutation(3 * count).reshape(-1, 3).astype(np.int32)
    return np.concatenate([xy, z, w], -1).astype(np.float32), triangles


def octahedron():
    """A closed, lopsided mesh, with its fronts outward."""
    vertices = np.array(
        [[1, 0.1, 0], [-0.9, 0, 0.1], [0, 1.1, 0], [0.1, -0.8, 0], [0, 0, 1], [0, 0.1, -1]]
    )
    triangles = [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5]]
    colors = np.random.default_rng(0).uniform(0.1, 1, (6, 3))
    return glr.Mesh(
        vertices.astype(np.float32),
        np.array([*triangles, [0, 3, 5]], np.int32),
        colors.astype(np.float32),
    )


def views(count, distance=3.5):
    """[count,4,4], from all around."""
    eyes = np.random.default_rng(1).normal(size=(count, 3))
    eyes *= distance / np.linalg.norm(eyes, axis=-1, keepdims=True)
    return np.asarray(glr.cameras.look_at(eyes, (0, 0, 0)))


def camera():
    projection = np.asarray(glr.cameras.perspective(math.radians(40), 1, 1, 10))
    return glr.Camera(views(1)[0], projection)


def random_boxes(seed, *shape):
    """[*shape,5], on and around a canvas of 20 x 30."""
    return np.random.default_rng(seed).uniform((0, 0, 4, 3, -4), (30, 20, 25, 12, 4), (*shape, 5))


both_compilers = pytest.mark.parametrize("jit", [False, True], ids=["function", "xla"])


def gradients(function):
    """Turn a function of tensors into one that gives the gradients of its result's sum."""
    import tensorflow as tf

    def differentiate(*tensors):
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            total = tf.reduce_sum(function(*tensors))
        return tape.gradient(total, list(tensors))

    return differentiate


def assert_close(actual, desired, tolerance=1e-4):
    """Equal in shape, and within a share of the largest value, which must not be zero."""
    assert np.shape(actual) == np.shape(desired)
    scale = np.abs(desired).max()
    assert scale > 0
    np.testing.assert_allclose(actual, desired, rtol=0, atol=tolerance * scale)


def sphere(count):
    """A unit sphere of just `count` triangles, which is even, with a seam of split vertices."""
    rings = max(n for n in range(1, math.isqrt(count // 2) + 1) if count // 2 % n == 0)
    points, triangles = grid(rings, count // (2 * rings))
    around, polar = math.pi * (points[:, 0] + 1), math.pi / 2 * (1 - points[:, 1])
    vertices = [np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)]
    tilt = np.linalg.qr(np.random.default_rng(2).normal(size=(3, 3)))[0]
    return np.float32(np.stack(vertices, -1) @ tilt * np.linalg.det(tilt)), triangles


def grid(rows, columns):
    """The square from -1 to 1 as points [V,2] and counter-clockwise triangles."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows + 1), np.linspace(-1, 1, columns + 1), indexing="ij")
    at = np.arange(x.size, dtype=np.int32).reshape(x.shape)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]
    return np.float32(np.stack([x, y], -1).reshape(-1, 2)), np.stack(
        [a, b, c, a, c, d], -1
    ).reshape(-1, 3)


def split(triangles, *fields):
    """Give each triangle three vertices of its own."""
    own = np.arange(triangles.size, dtype=np.int32).reshape(-1, 3)
    return own, *(field[triangles.reshape(-1)] for field in fields)


def waves(size, channels, seed=0):
    """Smooth weights [H,W,C], for a loss that tells the parts of an image apart."""
    y, x = (np.indices(size) + 0.5)[..., None] / np.reshape(size, (2, 1, 1, 1))
    a, b, phase = np.random.default_rng(seed).uniform(-4, 4, (3, channels))
    return np.float32(0.5 + np.sin(a * x + b * y + phase))


def assert_as_stored(found, path):
    wanted = np.load(path)
    assert set(found) == set(wanted)
    for name, array in wanted.items():
        assert np.abs(array).max() > 0
        assert np.asarray(found[name]).dtype == array.dtype
        tolerance = 1 if array.dtype == np.uint8 else 2e-3 * np.abs(array).max()
        np.testing.assert_allclose(np.float64(found[name]), array, atol=tolerance, err_msg=name)
