import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support.scenes import ONE, assert_close, gradients
from tf_glrender.cameras import from_opencv, look_at, orthographic, perspective


def project(matrix, points):
    result = np.insert(np.asarray(points, float), 3, 1, -1) @ np.asarray(matrix).T
    return result[..., :3] / result[..., 3:]


def test_look_at_faces_down_negative_z_with_y_up(run):
    view = run(look_at, [5.0, 2, 3], [1.0, 2, 3])
    points = [[5, 2, 3], [1, 2, 3], [5, 3, 3], [5, 2, 2]]
    assert_close(project(view, points), [[0, 0, 0], [0, 0, -4], [0, 1, 0], [1, 0, 0]])


def test_perspective_maps_the_frustum_to_the_cube(run):
    matrix = run(perspective, np.pi / 2, 2.0, 0.5, 10.0)
    assert_close(project(matrix, [[-1, -0.5, -0.5], [20, 10, -10]]), [[-1, -1, -1], [1, 1, 1]])


def test_the_far_plane_may_be_infinite():
    depths = project(perspective(1, 1, 2, np.inf), [[0, 0, -2], [0, 0, -1e9]])[:, 2]
    assert_close(depths, [-1, 1])


def test_orthographic_maps_the_box_to_the_cube(run):
    matrix = run(orthographic, 1.0, 3.0, -2.0, 6.0, -1.0, 4.0)
    assert_close(project(matrix, [[1, -2, 1], [3, 6, -4]]), [[-1, -1, -1], [1, 1, 1]])


@pytest.mark.every_mode
def test_any_argument_may_have_a_batch(run):
    eyes = np.array([[1, 2, 3], [-3, 0, 1]], np.float32)
    assert_close(run(look_at, eyes, [0.0, 1, 0]), [look_at(eye, (0, 1, 0)) for eye in eyes])
    matrices = run(perspective, 1.0, 1.0, 1.0, [5.0, 9.0])
    assert_close(matrices, [perspective(1, 1, 1, far) for far in (5, 9)])


def test_from_opencv_draws_each_point_at_the_pinhole_models_pixel(run, engine):
    intrinsics = np.array([[40, 1.5, 13.2], [0, 36, 9.7], [0, 0, 1]], np.float32)
    rotation = np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]], np.float32)
    translation = np.array([0.2, -0.1, 5], np.float32)
    vertices = np.array([[-2, -1, 0], [2, -1, 0.5], [0, 2, 0]], np.float32)

    def render(*pose):
        camera = from_opencv(*pose, (20, 30), 1, 10)
        mesh = glr.Mesh(vertices, ONE, colors=vertices)
        return glr.render_mesh(mesh, camera, (20, 30), outputs=("color", "depth"), engine=engine)

    images = run(render, intrinsics, rotation, translation)
    rows, columns = np.nonzero(images["depth"][..., 0])
    assert len(rows) > 100
    seen = (images["color"][rows, columns] @ rotation.T + translation) @ intrinsics.T
    np.testing.assert_allclose(seen[:, :2] / seen[:, 2:], np.stack([columns, rows], -1), atol=1e-2)
    assert_close(images["depth"][rows, columns], seen[:, 2:])


@pytest.mark.every_mode
def test_the_gradient_of_look_at_matches_finite_differences(run):
    weights = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)
    eye = np.array([1, 2, 3], np.float32)

    def loss(eye):
        return tf.reduce_sum(look_at(eye, (0.2, 0, 0)) * weights)

    wanted = reference.finite_differences(loss, eye, step=1e-2)
    assert_close(run(gradients(loss), eye)[0], wanted, 1e-3)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (look_at, [(0, 5, 0), (0, 0, 0), (0, 0, 0)], "up must not be zero"),
        (look_at, [(1, 1, 1), (1, 1, 1)], "eye and target must differ"),
        (look_at, [(1, 1), (0, 0, 0)], r"eye must have shape \[B, 3\], got \[2\]"),
        (perspective, [45, 1, 1, 10], "got 45.*radians"),
        (perspective, [1, 0, 1, 10], "aspect must be positive"),
        (perspective, [1, 1, 0, 10], "0 < near < far"),
        (orthographic, [1, 1, 0, 1, 0, 1], "must not be flat"),
        (from_opencv, [np.eye(4), np.eye(3), (0, 0, 1), (8, 8), 1, 2], "K must have shape"),
    ],
)
def test_mistakes_are_named(function, arguments, message):
    with pytest.raises(ValueError, match=f"{function.__name__}: .*{message}"):
        function(*arguments)


INTRINSICS = np.array([[50.0, 0, 15], [0, 52, 12], [0, 0, 1]])


def view_of(rotation, translation):
    return glr.cameras.from_opencv(INTRINSICS, rotation, translation, (24, 32), 0.1, 9).view


@pytest.mark.parametrize("angle", [0, 1e-6, 1e-3, 1, np.pi, 5])
def test_from_opencv_takes_rvec_and_tvec(angle):
    cv2 = pytest.importorskip("cv2")
    rng = np.random.default_rng(0)
    rvec, tvec = rng.normal(size=(2, 3, 3, 1))
    rvec *= angle / np.linalg.norm(rvec, axis=1, keepdims=True)
    wanted = view_of([cv2.Rodrigues(each)[0] for each in rvec], tvec[..., 0])
    np.testing.assert_allclose(view_of(rvec, tvec), wanted, atol=1e-6)
    np.testing.assert_allclose(view_of(tuple(rvec), tuple(tvec)), wanted, atol=1e-6)
    for alone in (rvec[0], rvec[0, :, 0]):
        np.testing.assert_allclose(view_of(alone, tvec[0]), wanted[0], atol=1e-6)

    vector = tf.constant(rvec[0, :, 0])
    with tf.GradientTape() as tape:
        tape.watch(vector)
        rotation = view_of(vector, tvec[0])[:3, :3] * [[1], [-1], [-1]]
        total = tf.reduce_sum(rotation * np.arange(9.0).reshape(3, 3) ** 2)
    slopes = cv2.Rodrigues(rvec[0])[1] @ np.arange(9.0) ** 2
    np.testing.assert_allclose(tape.gradient(total, vector), slopes, atol=1e-3)


def test_a_batch_of_rvec_needs_its_last_axis():
    with pytest.raises(ValueError, match=r"rvec\[\.\.\., None\]"):
        view_of(np.zeros((2, 3)), np.zeros(3))
