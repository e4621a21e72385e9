"""Seeded properties that both engines must have, and the rule by which "auto" picks one."""

import os

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.processes import in_new_process
from support.scenes import GOOD, ONE, soup


def ids_of(positions, triangles, size, engine, **options):
    return glr.rasterize(positions, triangles, size, engine=engine, **options).triangle_id.numpy()


def assert_each_pixel_is_drawn_once(positions, triangles, size, engine):
    front = glr.rasterize(positions, triangles, size, engine=engine)
    assert (front.triangle_id.numpy() >= 0).all()
    assert (ids_of(positions, triangles, size, engine, behind=front) == -1).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_sheet_of_small_and_large_triangles_is_watertight(engine, seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(*((780, 900) if seed % 2 else (20, 200)), 2).tolist())
    cells = rng.integers(2, 40, 2)
    _, triangles = scenes.grid(*cells)
    # Lines lie on pixel centres or borders, and their spacing varies a thousandfold.
    lines = []
    for count, side in zip(cells, size, strict=True):
        steps = np.ceil(rng.dirichlet(np.full(count, 0.3)) * 2 * side) + 1
        lines.append((np.cumsum([0, *steps]) - 1) / side - 1)
    y, x = np.meshgrid(*lines, indexing="ij")
    w = rng.uniform(0.5, 4, (x.size, 1))
    positions = np.stack([x, y, 0.2 * x - 0.1 * y, np.ones_like(x)], -1).reshape(-1, 4) * w
    assert_each_pixel_is_drawn_once(positions, rng.permuted(triangles, axis=1), size, engine)


@pytest.mark.parametrize("seed", range(8))
def test_a_closed_room_is_watertight_from_inside(engine, seed):
    rng = np.random.default_rng(seed)
    # A cube's surface, whose faces share their vertices bit for bit.
    points, faces = scenes.grid(*[(1, 2, 8, 32)[seed % 4]] * 2)
    walls = [np.roll(np.insert(points, 0, s, 1), axis, 1) for axis in range(3) for s in (-1, 1)]
    triangles = np.concatenate([faces + i * len(points) for i in range(6)])
    view = glr.cameras.look_at(rng.uniform(-0.9, 0.9, (4, 3)), rng.normal(size=(4, 3))).numpy()
    to_clip = glr.cameras.perspective(rng.uniform(0.3, 2.5), 1, 0.01, 9).numpy() @ view
    positions = np.insert(np.float64(np.concatenate(walls)), 3, 1, 1) @ to_clip.swapaxes(1, 2)
    ids = ids_of(positions, triangles, (150, 131), engine)
    assert (ids >= 0).all()


@pytest.mark.parametrize("seed", range(8))
def test_clipping_matches_the_reference(engine, seed):
    rng = np.random.default_rng(seed)
    positions, triangles = soup(seed, count=(3, 300)[seed % 2], behind=True)
    positions[rng.random(len(positions)) < 0.1, 3] = 0
    positions[rng.random(len(positions)) < 0.1, :2] *= 300
    positions *= 10.0 ** rng.integers(-3, 4)
    size, cull = (19, 23), ("none", "back", "front")[seed % 3]
    clear = reference.is_clear_cut(positions, triangles, size, cull)
    wanted = reference.visible_triangles(positions, triangles, size, cull)
    assert clear.mean() > 0.7
    actual = ids_of(positions, triangles, size, engine, cull=cull)
    np.testing.assert_array_equal(actual[clear], wanted[clear])


def scattered(count, smallest, largest):
    """Two images of loose triangles, with sizes between these shares of the view."""
    rng = np.random.default_rng(count)
    shape = (2, count, 1, 1)
    reach = np.exp(rng.uniform(np.log(smallest), np.log(largest), shape)) * [1, 1, 0.01]
    corners = rng.uniform(-1, 1, (2, count, 1, 3)) + reach * rng.uniform(-1, 1, (2, count, 3, 3))
    positions = np.insert(corners.reshape(2, -1, 3), 3, 1, -1)
    return np.float32(positions), np.arange(3 * count, dtype=np.int32).reshape(-1, 3)


@pytest.mark.parametrize(
    ("count", "smallest", "largest", "size"),
    [(3000, 0.002, 0.5, (1100, 1000)), (200, 0.1, 3, (300, 500)), (9000, 1, 2, (90, 90))],
    ids=["every size", "few", "more large ones than there is room for"],
)
def test_the_engines_agree_and_compute_repeats_itself(count, smallest, largest, size):
    mesh = (*scattered(count, smallest, largest), size)
    layers = {"gl": None, "compute": None}
    for _ in range(2):
        ids = {name: ids_of(*mesh, name, behind=front) for name, front in layers.items()}
        assert np.mean(ids["compute"] >= 0) > 0.5
        assert np.mean(ids["gl"] == ids["compute"]) >= 0.9995
        for _ in range(3):
            again = ids_of(*mesh, "compute", behind=layers["compute"])
            np.testing.assert_array_equal(again, ids["compute"])
        layers = {name: glr.rasterize(*mesh, engine=name) for name in layers}


def test_more_images_than_one_launch_holds():
    is_drawn = np.arange(70_000) % 7 == 0
    positions = tf.constant(np.where(is_drawn[:, None, None], GOOD, 0))

    def image(positions):
        return glr.rasterize(positions, ONE, (8, 8), engine="compute").barycentrics * [1, 2, 4]

    for function in (image, lambda x: scenes.gradients(image)(x)[0]):
        alone = function(tf.constant(GOOD)).numpy()
        scenes.assert_close(function(positions), np.multiply.outer(is_drawn, alone))


@pytest.mark.parametrize("size", [(32768, 3), (3, 32768)])
def test_compute_draws_the_longest_side(size):
    points, triangles = scenes.grid(20, 20)
    assert_each_pixel_is_drawn_once(scenes.clip(points), triangles, size, "compute")


def count_with_auto():
    """Return the pixels of GOOD, and the GL draws that they took."""
    before = glr.stats()["gl_draws"]
    return np.sum(ids_of(GOOD, ONE, (8, 8), "auto") == 0), glr.stats()["gl_draws"] - before


def test_auto_picks_compute_on_the_cpu_and_on_cards_for_training(on_gpu):
    cards = map(tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU"))
    for_training = [(7, 0), (8, 0), (9, 0), (10, 0), (10, 3)]
    is_gl = on_gpu and next(cards)["compute_capability"] not in for_training
    assert count_with_auto() == (15, is_gl)


def check_auto(draws):
    for _ in range(3):
        assert count_with_auto() == (15, int(draws))


def test_the_environment_may_choose_for_auto():
    assert "tf_glrender: warning" not in in_new_process(check_auto, 1, TF_GLRENDER_AUTO="gl")


def check_a_mistyped_choice():
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be gl or compute, got 'cuda'"):
        count_with_auto()
    del os.environ["TF_GLRENDER_AUTO"]
    assert count_with_auto()[0] == 15


def test_a_mistyped_choice_is_named():
    in_new_process(check_a_mistyped_choice, TF_GLRENDER_AUTO="cuda")


def test_without_gl_auto_warns_once_and_uses_compute(tmp_path):
    log = in_new_process(
        check_auto, 0, TF_GLRENDER_AUTO="gl", TF_GLRENDER_EGL_LIBRARY=tmp_path / "none.so"
    )
    (warning,) = (line for line in log.splitlines() if "tf_glrender: warning" in line)
    assert "apt install libegl1" in warning
