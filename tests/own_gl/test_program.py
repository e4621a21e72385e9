"""`Program`: geometry and the fixed stages."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.scenes import BIG, GOOD, ONE, clip

pytestmark = [pytest.mark.every_mode, pytest.mark.usefixtures("_on_each_engine")]

VERTEX = """
    in vec4 position, tint;
    out vec4 shade;
    void main() { shade = tint; gl_Position = position; }"""
COLORS = glr.Program(VERTEX, "in vec4 shade; out vec4 color; void main() { color = shade; }")
IDS = glr.Program(
    VERTEX,
    "in vec4 shade; out vec4 color; out int id;void main() { color = shade; id = gl_PrimitiveID; }",
)


def draw(positions, size=(8, 8), tint=(1, 1, 1, 1), **options):
    tint = np.broadcast_to(np.float32(tint), (len(positions), 4))
    return COLORS(size, {"position": positions, "tint": tint}, **options)["color"].numpy()


@pytest.mark.parametrize("cull", ["none", "back", "front"])
def test_it_draws_what_the_reference_does(run, cull):
    positions, triangles = scenes.soup(3, batch=(2,))
    tints, size = np.random.default_rng(0).uniform(size=(36, 4)), (23, 31)

    def render(positions, triangles):
        attributes = {"position": positions, "tint": tints}
        return IDS(size, attributes, triangles, cull=cull, background={"id": -1})

    images = run(render, positions, triangles)
    for image in range(2):
        hits = reference.rasterize(positions[image], triangles, size, cull)
        clear = reference.is_clear_cut(positions[image], triangles, size, cull)
        np.testing.assert_array_equal(images["id"][image, ..., 0][clear], hits.triangle_id[clear])
        wanted = reference.interpolate(tints, triangles, hits)
        np.testing.assert_allclose(images["color"][image][clear], wanted[clear], atol=0.02)


def test_an_edge_through_centres_follows_the_top_left_rule():
    square = clip([(-0.625, -0.625), (0.625, -0.625), (-0.625, 0.625), (0.625, 0.625)])
    wanted = np.zeros((8, 8))
    wanted[1:6, 1:6] = 1
    np.testing.assert_array_equal(
        draw(square, primitive="triangle_strip", blend="add")[..., 0], wanted
    )


def test_each_image_has_its_own_triangles_and_padding_keeps_the_ids():
    triangles = [[[-1, 1, 2], [0, 1, 2]], [[0, 1, 2], [0, -1, 2]], [[-1, -1, -1]] * 2]
    ids = IDS((8, 8), {"position": GOOD, "tint": GOOD}, triangles, background={"id": -1})["id"]
    assert [[np.sum(image == n) for n in (0, 1)] for image in ids] == [[0, 15], [15, 0], [0, 0]]


def test_an_index_past_the_last_vertex(on_gpu):
    if on_gpu:
        assert draw(GOOD, triangles=tf.constant([[0, 1, 3], [0, 1, 2]]))[..., 0].sum() == 15
    else:
        with pytest.raises(tf.errors.InvalidArgumentError, match="index the 3 vertices, got 3"):
            draw(GOOD, triangles=tf.constant([[0, 1, 3]]))


@pytest.mark.parametrize("options", [{"triangles": []}, {"lines": np.zeros((0, 2), int)}, {}])
def test_nothing_to_draw_gives_the_background(options):
    image = draw(GOOD if options else np.zeros((0, 4)), background=(1, 2, 3, 4), **options)
    np.testing.assert_array_equal(image, np.tile([1, 2, 3, 4], (8, 8, 1)))


def test_depth_test():
    layers = np.concatenate([np.add(BIG, [0, 0, z, 0]) for z in (0.5, -0.5, -0.5, 0)])
    tints = np.repeat([1, 2, 3, 4], 3)[:, None]
    assert np.all(draw(layers, tint=tints) == pytest.approx(2))
    assert np.all(draw(layers, tint=tints, depth_test=False) == pytest.approx(4))
    assert np.all(draw(layers, tint=tints, depth_test=True, blend="add") == pytest.approx(3))


@pytest.mark.parametrize(
    ("blend", "combine"),
    [
        ("over", lambda below, x: below + x[3] * (np.array([*x[:3], 1]) - below)),
        ("premultiplied", lambda below, x: x + (1 - x[3]) * below),
        ("add", np.add),
        ("max", np.maximum),
        ("min", np.minimum),
    ],
)
def test_blending_is_not_clamped(blend, combine):
    below, first, second = np.array([[0.5, 2, -1, 0.25], [3, -2, 0.5, 0.5], [-1, 4, 0.25, 0.75]])
    tints = np.repeat([first, second], 3, 0)
    image = draw(np.concatenate([BIG, BIG]), tint=tints, blend=blend, background=below)
    np.testing.assert_allclose(image[3, 4], combine(combine(below, first), second), atol=1e-5)


def test_four_samples_measure_area():
    attributes = {
        "position": np.stack([GOOD, 0.5 * GOOD + [0, 0, 0, 0.5]]),
        "tint": np.ones((3, 4)),
    }
    images = IDS((32, 32), attributes, ONE, samples=4, background={"id": -1})
    coverage = images["color"].numpy()[..., 0]
    assert set(np.round(4 * coverage, 4).ravel()) == {0, 1, 2, 3, 4}
    np.testing.assert_allclose(coverage.sum((1, 2)), [268.8, 67.2], rtol=0.02)
    assert np.all(images["id"].numpy()[coverage == 1] == 0)


def test_lines():
    corners = clip([(-0.75, 0.625), (0.75, 0.625), (-0.375, -1), (-0.375, 0)])
    wanted = np.zeros((8, 8))
    wanted[1, 1:7] = wanted[4:, 2] = 1
    np.testing.assert_array_equal(draw(corners, lines=[[0, 1], [-1, 0], [2, 3]])[..., 0], wanted)
    np.testing.assert_array_equal(draw(corners, primitive="lines")[..., 0], wanted)
    assert draw(corners, primitive="line_strip")[..., 0].sum() > wanted.sum() + 3


def test_points():
    image = draw(clip([(-0.875, 0.875), (0.125, -0.375)]), primitive="points")[..., 0]
    assert np.argwhere(image).tolist() == [[0, 0], [5, 4]]
    sprites = glr.Program(
        "void main() { gl_PointSize = 2.0; gl_Position = vec4(gl_VertexID - 0.5, 0, 0, 1); }",
        "out vec2 at; void main() { at = gl_PointCoord; }",
    )
    image = sprites((2, 4), vertex_count=2, primitive="points")["at"]
    np.testing.assert_allclose(image[..., 0], [[0.25, 0.75] * 2] * 2, atol=1e-5)
    np.testing.assert_allclose(image[..., 1], [[0.25] * 4, [0.75] * 4], atol=1e-5)


def test_attributes_of_every_type_and_a_uniform_of_both_stages():
    program = glr.Program(
        """uniform float both, first; uniform sampler2D t;
        layout(location = 3) in vec4 position; in float f; in ivec2 i; in uint u;
        flat out vec4 seen;
        void main() {
          seen = vec4(f * first, i.y, u, both) + texture(t, vec2(0)).r;
          gl_Position = position;
        }""",
        """uniform float second; uniform float both;
        flat in vec4 seen; out vec4 color; void main() { color = seen * both + second; }""",
    )
    attributes = {
        "position": BIG[:, :2],
        "f": np.full(3, 51, np.uint8),
        "i": [[0, -3]] * 3,
        "u": [[7]] * 3,
    }
    uniforms = {"both": [1, 2], "first": 10, "second": 0.5}
    image = program((1, 1), attributes, None, uniforms, {"t": np.ones((1, 1, 1))})["color"]
    np.testing.assert_allclose(
        image[:, 0, 0], [[3.5, -1.5, 8.5, 2.5], [6.5, -3.5, 16.5, 6.5]], rtol=1e-6
    )


def test_it_leaves_the_other_ops_alone():
    def others():
        boxes = glr.draw(glr.Boxes([[4, 4, 5, 3, 0.3]], opacity=0.5), (8, 8), engine="gl")
        return boxes, glr.rasterize(GOOD, ONE, (8, 8), engine="gl").depth

    before, alone = others(), draw(GOOD)
    draw(GOOD, triangles=ONE, blend="min", depth_test=True, cull="front", samples=4)
    np.testing.assert_equal(
        tf.nest.map_structure(np.array, others()), tf.nest.map_structure(np.array, before)
    )
    np.testing.assert_array_equal(draw(GOOD), alone)
