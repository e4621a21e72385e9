"""The nearest surface shows, however near the next is, and equals go to the lowest index."""

import math

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close, gradients

QUAD = scenes.grid(1, 1)


def camera(near, far):
    return glr.Camera(np.eye(4), glr.cameras.perspective(math.radians(60), 1, near, far))


def sheet(distance, reach, cells=1, shift=0.0):
    """A tilted square, as a mesh. Sheets at different distances are parallel."""
    points, triangles = scenes.grid(cells, cells)
    points = reach * points + shift
    return glr.Mesh(np.float32(np.c_[points, points @ (0.5, 0.6) - distance]), triangles)


@pytest.mark.parametrize(("near", "far"), [(0.01, 1000), (1e-6, 1e9), (1e-4, math.inf), (100, 900)])
@pytest.mark.parametrize("cells", [1, 40])
def test_sheets_a_ten_thousandth_of_their_distance_apart(engine, near, far, cells):
    behind, front = sheet(400.04, 150, cells, shift=1.3), sheet(400, 140)
    alone, *both = (
        glr.render_mesh(meshes, camera(near, far), (24, 24), outputs="triangle_id", engine=engine)[
            "triangle_id"
        ].numpy()
        for meshes in ([front], [front, behind], [behind, front])
    )
    shows = alone >= 0
    assert shows.sum() > 150
    np.testing.assert_array_equal(both[0][shows], alone[shows])
    np.testing.assert_array_equal(both[1][shows], alone[shows] + len(behind.triangles))


def test_floors_that_pass_under_the_camera_are_ordered_up_to_the_horizon(engine):
    floors = [
        glr.Mesh(np.insert(reach * QUAD[0], 1, -height, axis=1), QUAD[1], np.full((4, 1), color))
        for reach, height, color in [(5000, 2.0002, 0.0), (4000, 2, 1.0)]
    ]
    view = glr.cameras.look_at((0, 0, 0), (0.3, 0, -1), (0.2, 1, 0))
    images = glr.render_mesh(
        floors,
        camera(1e-3, 1e5)._replace(view=view),
        (64, 64),
        outputs=("color", "depth"),
        engine=engine,
    )
    is_near = (images["depth"] > 0) & (images["depth"] < 300)
    assert np.mean(is_near) > 0.45
    assert np.min(images["color"][is_near]) > 0.99


def test_a_far_plane_is_never_nearer_than_asked(engine):
    wall = glr.Mesh(np.insert(1e5 * QUAD[0], 2, -2.4e4, axis=1), QUAD[1])
    mask = glr.render_mesh(wall, camera(1e-3, 2.5e4), (4, 4), outputs="mask", engine=engine)["mask"]
    assert np.min(mask) == 1


@pytest.mark.parametrize("edges", ["gradients", "antialias"])
def test_the_edge_between_two_close_sheets_moves_only_with_the_front_one(engine, edges):
    def loss(near):
        def of(front, behind):
            meshes = [
                glr.Mesh(behind, QUAD[1], np.zeros((4, 1))),
                glr.Mesh(front, QUAD[1], np.ones((4, 1))),
            ]
            return glr.render_mesh(
                meshes, camera(near, 1000), (32, 32), edges=edges, engine=engine
            )["color"]

        flat = [np.insert(s * QUAD[0], 2, -z, axis=1) for s, z in [(100, 400), (300, 400.1)]]
        return gradients(of)(*map(tf.constant, flat))

    (front, behind), (wanted, _) = loss(0.01), loss(100)
    assert_close(front, wanted, 1e-2)
    assert np.abs(behind).max() < 1e-3 * np.abs(wanted).max()


@pytest.mark.parametrize("order", [[2, 1, 0], [1, 2, 0], [0, 2, 1]])
@pytest.mark.parametrize(("cells", "distance", "size"), [(16, 3, 96), (2, 3, 256), (2, 0.1, 64)])
def test_a_copy_in_another_corner_order_never_shows(engine, order, cells, distance, size):
    points, triangles = scenes.grid(cells, cells)
    bumps = np.random.default_rng(0).uniform(-0.1, 0.1, len(points))
    vertices = np.tile(np.c_[points, bumps + 0.4 * points[:, 1] - distance], (2, 1))
    both = np.vstack([triangles, triangles[:, order] + len(points)])
    seen = camera(0.01, 10)
    positions = np.insert(vertices, 3, 1, axis=1) @ seen.projection.numpy().T
    for ids in (
        glr.rasterize(positions, both, (size, size), engine=engine).triangle_id,
        glr.render_mesh(
            glr.Mesh(vertices, both), seen, (size, size), outputs="triangle_id", engine=engine
        )["triangle_id"],
    ):
        assert np.mean(ids >= 0) > 0.2
        assert np.max(ids) < len(triangles)


@pytest.mark.parametrize("edges", ["gradients", "antialias", "none"])
def test_depth_normal_and_id_come_from_one_sample(run, engine, edges):
    near = np.float32([[-9, -9, -2], [0.1, -9, -2], [-9, 9, -2], [0.1, 9, -2]])
    far = glr.Mesh(np.insert(9 * QUAD[0], 2, -6, axis=1), QUAD[1], normals=[[1, 0, 0]] * 4)

    def render(near):
        meshes = [glr.Mesh(near, QUAD[1], np.zeros((4, 3)), [[0, 1, 0]] * 4), far]
        outputs = ("color", "depth", "normal", "triangle_id")
        return glr.render_mesh(
            meshes, camera(1, 10), (8, 8), outputs=outputs, samples=16, edges=edges, engine=engine
        )

    images = run(render, near)
    is_near = images["triangle_id"][..., None] < 2
    assert 0.5 < images["color"][4, 4, 0] < 0.8
    assert_close(images["depth"], np.where(is_near, 2, 6), 1e-6)
    assert_close(images["normal"], np.where(is_near, [0, 1, 0], [1, 0, 0]), 1e-6)


def test_the_depth_of_one_sample_keeps_the_gradient_of_its_edges(engine):
    def depth(edge):
        x = tf.stack([-9, edge, -9, edge])
        near = glr.Mesh(tf.stack([x, [-9.0, -9, 9, 9], [-2.0] * 4], axis=-1), QUAD[1])
        far = glr.Mesh(np.insert(9 * QUAD[0], 2, -6, axis=1), QUAD[1])
        return glr.render_mesh(
            [near, far], camera(1, 10), (8, 8), outputs="depth", samples=16, engine=engine
        )["depth"]

    pixels_per_unit = 4 / (2 * math.tan(math.radians(30)))
    for edge in (0.03, 0.1, 0.17, 0.25):
        assert_close(gradients(depth)(tf.constant(edge))[0], (2 - 6) * 8 * pixels_per_unit, 1e-3)
