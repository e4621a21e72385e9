"""glr.meshes, cameras.rotation and the sRGB curve."""

import cv2
import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close, gradients


@pytest.mark.parametrize("uv", [True, False])
@pytest.mark.parametrize("rings", [2, 9, 32])
def test_a_sphere_is_round_closed_and_faces_outward(rings, uv):
    ball = glr.meshes.sphere(rings, 2.0, uv=uv)
    np.testing.assert_allclose(np.linalg.norm(ball.vertices, axis=-1), 2, rtol=1e-6)
    a, b, c = np.moveaxis(ball.vertices[ball.triangles], 1, 0)
    assert (np.sum(np.cross(b - a, c - a) * a, -1) > 0).all()
    places, index = np.unique(ball.vertices, axis=0, return_inverse=True)
    faces = index.reshape(-1)[ball.triangles]
    edges = {(face[i - 1], face[i]) for face in faces for i in range(3)}
    assert edges == {edge[::-1] for edge in edges}
    assert len(places) - len(edges) / 2 + len(faces) == 2
    assert uv or (len(places) == len(ball.vertices) and ball.uv is None)


def test_a_sphere_wears_its_texture_as_a_globe_does():
    camera = glr.Camera(
        glr.cameras.look_at((0, 0, 9), (0, 0, 0)), glr.cameras.orthographic(-1, 1, -1, 1, 1, 20)
    )
    uv = glr.render_mesh(glr.meshes.sphere(), camera, (9, 9), outputs="uv")["uv"].numpy()
    turn = np.arcsin(2 / 3) / np.pi
    assert_close(
        uv[[4, 4, 1], [4, 7, 4]], [(0.5, 0.5), (0.5 + turn / 2, 0.5), (0.5, 0.5 - turn)], 0.01
    )
    ball = glr.meshes.sphere(8)
    assert np.ptp(ball.uv[ball.triangles], axis=1).max() <= 1 / 8


def test_normals_are_unit_and_cross_seams():
    ball = glr.meshes.sphere(24)
    stray = np.concatenate([ball.vertices, [[9, 9, 9]]])
    found = glr.meshes.normals(ball._replace(vertices=np.stack([stray, 3e6 + stray])))
    assert_close(found, [np.concatenate([ball.vertices, [[0, 0, 0]]])] * 2, 0.03)


def laplacian_of(vertices, triangles):
    joined = np.zeros((len(vertices),) * 2)
    joined[triangles, np.roll(triangles, 1, 1)] = joined[np.roll(triangles, 1, 1), triangles] = 1
    return np.eye(len(vertices)) - joined / joined.sum(1, keepdims=True)


def test_the_laplacian_and_its_gradient_are_those_of_the_matrix():
    _, triangles = scenes.grid(4, 5)
    vertices, weights = np.float32(np.random.default_rng(0).normal(size=(2, 2, 30, 3)))
    padded = np.concatenate([triangles, triangles[:3], [[-1, 0, 0]]])
    matrix = laplacian_of(vertices[0], triangles)

    def offsets(vertices):
        return glr.meshes.laplacian(glr.Mesh(vertices, padded))

    assert_close(offsets(vertices), matrix @ vertices)
    assert_close(
        gradients(lambda x: weights * offsets(x))(tf.constant(vertices))[0], matrix.T @ weights
    )


def test_smoothing_opens_no_seam():
    gem = scenes.octahedron()
    triangles, vertices = scenes.split(gem.triangles, gem.vertices)
    vertices = tf.constant(np.concatenate([vertices, [[7, 7, 7]]]), tf.float32)
    found = glr.meshes.laplacian(glr.Mesh(vertices, triangles))
    assert_close(found[:-1], glr.meshes.laplacian(gem).numpy()[gem.triangles.ravel()])
    (slopes,) = gradients(lambda x: glr.meshes.laplacian(glr.Mesh(x, triangles)) ** 2)(vertices)
    assert len(np.unique(slopes[:-1], axis=0)) == 6
    assert not np.any([found[-1], slopes[-1]])


@pytest.mark.parametrize("vector", [(0, 0, 0), (1e-6, 0, 2e-6), (0.3, -1, 0.5), (0, 4, 0)])
def test_rotation_and_its_gradient_are_those_of_opencv(vector):
    wanted, slopes = cv2.Rodrigues(np.float64(vector))
    weights, vector = np.arange(9, dtype=np.float32), tf.constant([vector], tf.float32)
    assert_close(glr.cameras.rotation(vector), [wanted])
    (found,) = gradients(lambda x: glr.cameras.rotation(x) * weights.reshape(3, 3))(vector)
    assert_close(found, [slopes @ weights])


def test_the_srgb_curve_has_its_known_points_and_an_inverse():
    linear, encoded = [0, 0.002, 0.2140411, 1, -0.1], [0, 0.02584, 0.5, 1, -1.292]
    assert_close(glr.image.to_srgb(linear), encoded, 1e-6)
    assert_close(glr.image.from_srgb(encoded), linear, 1e-6)
    assert_close(glr.image.from_srgb(np.uint8([255, 188])), [1, 0.50289])
    for function, slope in (glr.image.to_srgb, 12.92), (glr.image.from_srgb, 1 / 12.92):
        assert_close(gradients(function)(tf.constant([0.0, -1]))[0], [slope] * 2)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_the_srgb_curve_leaves_alpha(channels):
    encode = tf.function(glr.image.to_srgb, [tf.TensorSpec([None] * 3)])
    wanted = [0.5] * (channels - 1) + [0.5 if channels % 2 else 0.2140411]
    assert_close(encode(np.full((1, 1, channels), 0.2140411, np.float32))[0, 0], wanted)
