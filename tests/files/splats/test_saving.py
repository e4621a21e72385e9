"""What is written comes back through readers that are tested on files of their own."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

import tf_glrender as glr
from files.splats.builders import FIRST_HARMONIC

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def some(count=3, terms=4, **changes):
    random = np.random.default_rng(0)
    fields = {
        "means": random.normal(size=(count, 3)),
        "scales": random.uniform(0.01, 1, (count, 3)),
        "rotations": random.normal(size=(count, 4)),
        "opacities": random.uniform(0.1, 1, count),
        "harmonics": random.uniform(-0.9, 0.9, (count, terms, 3)) if terms else None,
    }
    return glr.Splats(**fields | changes)


@pytest.fixture
def again(tmp_path):
    def call(extension, splats):
        glr.io.save_splats(tmp_path / f"a.{extension}", splats)
        return glr.io.load_splats(tmp_path / f"a.{extension}")

    return call


@pytest.mark.parametrize("harmonics", [1, 4, 9, 16])
def test_ply_keeps_everything(again, harmonics):
    given = some(5000, harmonics)
    for name, array in again("ply", given)[0].items():
        assert_allclose(array, getattr(given, name), 1e-6)


@pytest.mark.parametrize("harmonics", [1, 16])
def test_spz_rounds_to_the_nearest_step(again, harmonics):
    back = again("spz", given := some(5000, harmonics))
    assert_allclose(back.means, given.means, 0, 1e-6)
    assert_allclose(np.log(back.scales), np.log(given.scales), 0, 1 / 31.9)
    assert_allclose(back.opacities, given.opacities, 0, 1 / 509)
    assert_allclose(back.harmonics[:, 0], given.harmonics[:, 0], 0, 1 / 76)
    assert_allclose(back.harmonics[:, 1:], given.harmonics[:, 1:], 0, 1 / 255)
    unit = given.rotations / np.linalg.norm(given.rotations, axis=1, keepdims=True)
    sides = np.sign((unit * back.rotations).sum(axis=1, keepdims=True))
    assert_allclose(back.rotations * sides, unit, 0, 2.5e-3)


@pytest.mark.parametrize("extension", ["ply", "spz"])
@pytest.mark.parametrize("colors", [np.uint8([[255, 51, 0]] * 3), np.float32([[0], [0.2], [1]])])
def test_a_batch_of_one_in_variables_with_colors(again, extension, colors):
    given = some(terms=0, colors=colors)
    back = again(extension, glr.Splats(**{k: tf.Variable(x[None]) for k, x in given[0].items()}))
    expected = colors / 255 if colors.dtype == np.uint8 else np.tile(colors, 3)
    assert_allclose(0.5 + FIRST_HARMONIC * back.harmonics, expected[:, None], 0, 4e-3)
    assert_allclose(back.means, given.means, 0, 1e-6)


def test_the_ends_of_opacities_and_scales(again, tmp_path):
    given = some(opacities=[0, 1, 0.2], scales=[[0, -1, 1]] * 3)
    back = again("ply", given)
    assert np.isfinite(
        np.frombuffer((tmp_path / "a.ply").read_bytes().split(b"end_header\n")[1], "<f4")
    ).all()
    assert_array_equal(back.opacities[:2], [0, 1])
    assert_array_equal(back.scales, [[0, 1, 1]] * 3)
    with pytest.warns(UserWarning, match="scales outside .* in 2 of"):  # Padding does not count.
        back = again("spz", given)
    assert_array_equal(back.opacities[:2], [0, 1])
    assert_allclose(back.scales, [[np.e**-10, 1, 1]] * 3, 1e-6)


@pytest.mark.parametrize("reach", [0.01, 2048, 100_000])
def test_spz_fits_its_steps_to_the_extent(again, reach):
    means = reach * np.array([[1, -1, 1], [-1, 1, -1], [0.3, 0.01, 0]])
    assert_allclose(again("spz", some(means=means)).means, means, 0, 2e-7 * max(reach, 0.25))


@pytest.mark.parametrize(
    ("name", "given", "kept", "message"),
    [
        ("opacities", [-1, 2, 1], [0, 1, 1], "opacities outside 0 to 1 .* in 2 of"),
        ("scales", np.full((3, 3), 1e4), np.exp(95 / 16), "scales outside"),
        ("harmonics", np.full((3, 1, 3), -9), -10 / 3, "colours outside"),
        ("harmonics", np.full((3, 4, 3), 10 / 3), [[[10 / 3] * 3] + [[1] * 3] * 3] * 3, "higher"),
        ("means", np.full((3, 3), 5e6), 5e6, "steps of 1, which exceed most Gaussians"),
    ],
)
def test_spz_warns_and_never_wraps(again, name, given, kept, message):
    with pytest.warns(UserWarning, match=f"save_splats: .*a.spz': .*{message}"):
        assert_allclose(getattr(again("spz", some(**{name: given})), name), kept, 1e-2)


def test_means_beyond_spz(again):
    with pytest.warns(UserWarning, match="means beyond 8,388,607 are clipped"):
        back = again("spz", some(1, means=[[1e9, 1e38, -1e9]], scales=[[9, 9, 9]]))
    assert_array_equal(back.means, [[2**23 - 1, 2**23 - 1, 1 - 2**23]])


def test_gaussians_that_draw_nothing_are_left_out(again):
    given = some(4)
    given.means[0, 1], given.rotations[1], given.harmonics[3, 2, 1] = np.nan, 0, np.inf
    with pytest.warns(UserWarning, match="are left out: 3"):
        assert_allclose(again("ply", given).means, given.means[2:3])


@pytest.mark.parametrize(
    ("name", "splats", "message"),
    [
        ("a.sog", some(), "must end in one of"),
        ("a.ply", some(0), "no finite Gaussians"),
        ("a.ply", some(means=np.ones((2, 3, 3))), "means of shape .* a batch of 2"),
        ("a.ply", some(opacities=1.0), r"opacities must have shape \[N\], got \[\]"),
        ("a.ply", some(scales=np.ones((2, 3))), "scales has 2 rows, but splats.means has 3"),
        ("a.ply", some(terms=5), r"K = 1, 4, 9 or 16, got \[3, 5, 3\]"),
        ("a.ply", some(terms=0, colors=np.ones((3, 4))), "C = 1 or 3"),
    ],
)
def test_a_refusal_leaves_the_old_file(save, name, splats, message):
    path = save(name, "old")
    with pytest.raises(ValueError, match=f"save_splats: .*{message}"):
        glr.io.save_splats(path, splats)
    assert path.read_text() == "old"


def test_what_has_no_gaussians_to_give(tmp_path):
    with pytest.raises(TypeError, match=r"must be a glr\.Splats, got dict"):
        glr.io.save_splats(tmp_path / "a.ply", {})
    traced = tf.function(
        lambda x: glr.io.save_splats(tmp_path / "a.ply", some(means=x)), autograph=False
    )
    with pytest.raises(TypeError, match=r"outside tf\.function"):
        traced(tf.ones((3, 3)))
