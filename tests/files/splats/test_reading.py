"""Each format gives the values that its description says."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tf_glrender as glr
from files.splats import builders
from files.splats.builders import FIRST_HARMONIC, GAUSSIAN, ply, rest, sog, spz, without

pytestmark = pytest.mark.filterwarnings("error")

_REAL_MEANS = {
    "guitar.compressed.ply": [
        [0.2255, -1.4639, 0.1901],
        [-6.3972, -5.2753, -5.3889],
        [0.6383, 0.6339, 0.2003, 0.1968],
        0.3889,
        [-0.0877, -0.3131, -0.6796],
    ],
    "playbot": [
        [-0.005, -0.2069, -0.002],
        [-5.1591, -5.1307, -5.1472],
        [0.4218, 0.4168, 0.4141, 0.4253],
        0.8577,
        [0.0329, 0.0373, 0.0314],
    ],
}


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply(load, form):
    splats = load("a.PLY", ply(dict(reversed((GAUSSIAN | rest(9)).items())), form))
    assert_array_equal(splats.means, [[1, 2, 3]])
    assert_allclose(splats.scales, [[1, 2, 0.25]], 1e-6)
    assert_array_equal(splats.rotations, [[4, 3, 2, 1]])
    assert_allclose(splats.opacities, [0.75], 1e-6)
    assert_array_equal(splats.harmonics, [[[0.25, 0.5, -1], [0, 3, 6], [1, 4, 7], [2, 5, 8]]])


def test_a_ply_of_discs_with_bytes_as_colors(load):
    colors = dict(zip(["red", "green", "blue"], np.uint8([255, 51, 0]), strict=True))
    splats = load("a.ply", ply(without(GAUSSIAN, "scale_2", "f_dc") | colors))
    assert_allclose(splats.scales, [[1, 2, 0]], 1e-6)
    assert_allclose(0.5 + FIRST_HARMONIC * splats.harmonics, [[[1, 0.2, 0]]], atol=1e-6)


def test_linear_opacity_wins_and_is_clamped(load):
    with pytest.warns(UserWarning, match=r"a\.ply': opacities above 1 .* in 1 of") as caught:
        splats = load("a.ply", ply(GAUSSIAN | {"opacity_linear": [0.5, 1, 1.5]}))
    assert_array_equal(splats.opacities, [0.5, 1, 1])
    assert caught[0].filename.endswith("conftest.py")


@pytest.mark.parametrize("is_full", [False, True])
def test_compressed_ply(load, is_full):
    chunk = {}
    for name in ["x", "y", "z", "scale_x", "scale_y", "scale_z", *"rgb" * is_full]:
        chunk |= {f"min_{name}": [0, 2], f"max_{name}": [1, 4]}
    words = {
        "packed_position": 2047 << 21 | 341 << 11 | 0,
        "packed_rotation": 1 << 30 | 873 << 20 | 150 << 10 | 584,
        "packed_scale": 0 << 21 | 1023 << 11 | 2047,
        "packed_color": 0xFF330066,
    }
    vertex = {name: np.full(257, word, "u4") for name, word in words.items()}
    codes = [0, 255, 128, 1, 2, 3, 4, 5, 6]
    sh = {"sh": {f"f_rest_{n}": np.full(257, x, "u1") for n, x in enumerate(codes)}}
    splats = load("a.compressed.ply", ply(vertex, chunk=chunk, **sh if is_full else {}))
    assert_allclose(splats.means[255:], [[1, 1 / 3, 0], [4, 8 / 3, 2]], 1e-6)
    assert_allclose(np.log(splats.scales[255:]), [[0, 1, 1], [2, 4, 4]], 1e-6)
    assert_allclose(splats.rotations[0], [0.5, 0.7, -0.5, 0.1], atol=1e-3)
    assert_allclose(splats.opacities, 0.4)
    color = 0.5 + FIRST_HARMONIC * splats.harmonics[256, 0]
    assert_allclose(color, [4, 2.4, 2] if is_full else [1, 0.2, 0], atol=1e-6)
    assert_array_equal(splats.harmonics[256, 1:, 0], [-4, 4, 1 / 64] * is_full)


def test_splat(load):
    row = struct.pack("<6f8B", 1, 2, 3, 4, 5, 6, 255, 51, 0, 102, 192, 64, 128, 0)
    splats = load("a.splat", 2 * row)
    assert_array_equal(np.hstack([splats.means, splats.scales]), [[1, 2, 3, 4, 5, 6]] * 2)
    assert_array_equal(splats.rotations[1], [0.5, -0.5, 0, -1])
    assert_allclose(splats.opacities, [0.4, 0.4])
    assert_allclose(0.5 + FIRST_HARMONIC * splats.harmonics[1], [[1, 0.2, 0]], atol=1e-6)


@pytest.mark.parametrize(("version", "sized"), [(2, True), (3, True), (4, True), (4, False)])
def test_spz(load, version, sized):
    splats = load("a.spz", spz(version, degree=1, sized=sized))
    assert_array_equal(splats.means, [[1.5, 2, -0.25]])
    assert_allclose(np.log(splats.scales), [[0, 1, -2]], atol=1e-6)
    assert_allclose(splats.rotations, [[0.5, 0.1, 0.5, -0.7]], atol=4e-3)
    assert_allclose(splats.opacities, [0.2])
    assert_allclose(0.15 * splats.harmonics[0, 0], [-0.5, 0.1, 0.5], 1e-6)
    assert_array_equal(128 * splats.harmonics[0, 1:], [[-2, -3, -4], [-5, -6, -7], [8, 9, 10]])


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize(
    ("number", "signs"), [(1, [-1, 1, -1]), (4, [1, -1, -1]), (7, [-1, -1, 1]), (8, [1, -1, 1])]
)
def test_an_spz_in_other_axes_is_mirrored_as_a_whole(load, version, number, signs):
    stored, mirrored = (
        load("a.spz", spz(version, 3, extensions=builders.axes_extension(n))) for n in (6, number)
    )
    assert_array_equal(stored.means, [[1.5, -2, 0.25]])
    assert_array_equal(mirrored.means, stored.means * signs)
    expected = builders.covariances(stored) * np.outer(signs, signs)
    assert_allclose(builders.covariances(mirrored), expected, atol=1e-5)
    directions = np.random.default_rng(0).normal(size=(20, 3))
    assert_allclose(
        builders.harmonic_basis(directions * signs) @ mirrored.harmonics[0],
        builders.harmonic_basis(directions) @ stored.harmonics[0],
    )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_sog(load, version):
    splats = load("a.sog", sog(version))
    grown = np.e - 1
    assert_allclose(splats.means, [[-grown, np.e**2 - 1, grown], [grown, 0, 0]], 1e-4)
    assert_allclose(np.log(splats.scales), [[-5, -4, 0], [-3, -3, -3]], atol=1e-6)
    opacities = {1: [0.5, 1 / (1 + np.e**2)], 2: [0.4, 0], 3: [0.25, 0]}[version]
    assert_allclose(splats.opacities, opacities, 1e-6)
    half = 0.5**0.5
    rotations = [[half, half, 0, 0], [0, -0.5, half, 0.5]]
    rotations = [[1, 0, 0, 0], [half, 0, half, 0]] if version == 3 else rotations
    assert_allclose(splats.rotations, rotations, atol=5e-3)
    assert_allclose(splats.harmonics[:, 0], [[-2, -1, 3], [3, -2, -2]], 1e-6)
    assert_allclose(100 * splats.harmonics[:, 1:].reshape(2, 9), [range(9), [128] * 9], 1e-6)


def test_a_sog_as_a_folder_an_index_or_a_zipped_folder(load, save):
    files = builders.sog_files(shN=None, model="2dgs")
    *_, index = (save(name, content) for name, content in files.items())
    zipped = save("a.sog", builders.zipped(files, "scene/"))
    for path in index, index.parent, zipped:
        splats = glr.io.load_splats(path)
        assert_allclose(splats.scales[1], [np.e**-3, np.e**-3, 0], 1e-6)
        assert splats.harmonics.shape == (2, 1, 3)


@pytest.mark.parametrize(
    ("name", "content", "last"),
    [
        ("a.ply", ply(GAUSSIAN | rest(72)), [14, 38, 62]),
        ("a.spz", spz(4, degree=4), np.array([44, 45, 46]) / 128),
        ("a.sog", sog(3, higher=24), [0.42, 0.43, 0.44]),
    ],
    ids=["ply", "spz", "sog"],
)
def test_degree_4_is_cut(load, name, content, last):
    with pytest.warns(UserWarning, match="degree 4 are left out"):
        assert_allclose(load(name, content).harmonics[0, 15:], [last], 1e-6)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ply", ply(comment="SplatRenderMode: mip")),
        ("b.ply", ply(comment="postshot.anti_aliasing=1")),
        ("a.spz", spz(flags=1)),
        ("a.sog", sog(model="antialiased")),
    ],
    ids=["brush", "postshot", "spz", "sog"],
)
def test_a_file_trained_with_antialiasing(load, name, content):
    with pytest.warns(UserWarning, match="pass antialias=True to render_splats"):
        load(name, content)


def test_only_an_unknown_extension_gets_a_warning(load):
    orbit = struct.pack("<II12x", 0xADBE0002, 12)
    with pytest.warns(UserWarning, match="left out: 0x12340001$"):
        load("a.spz", spz(4, extensions=orbit + struct.pack("<II3x", 0x12340001, 3)))


@pytest.mark.parametrize("name", ["guitar.compressed.ply", "playbot"])
def test_real_files(data, name):
    """The figures are means over what PlayCanvas's splat-transform 2.7.1 decodes."""
    splats = glr.io.load_splats(data / "splats" / name)
    fields = splats.means, np.log(splats.scales), np.abs(splats.rotations), splats.opacities
    means = [x.mean(axis=0, dtype=float) for x in (*fields, splats.harmonics[:, -1])]
    assert_allclose(np.hstack(means), np.hstack(_REAL_MEANS[name]), atol=1e-4)


def test_real_spz_files_agree_across_versions(data):
    first, *others = (glr.io.load_splats(data / f"splats/minimal-v{n}.spz") for n in (2, 3, 4))
    for splats in others:
        assert_allclose(splats.rotations, first.rotations, atol=5e-3)
        assert_array_equal(splats.means, [[-1, 0, -1], [0, 0, -1], [-1, 0, 0], [0, 0, 0]])
