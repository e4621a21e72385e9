"""The examples train for a few steps, and with --full until they have learnt."""

import importlib
import json
import re
import runpy
import sys

import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from shapes import reference
from support.processes import TESTS, in_new_process, python

EXAMPLES = TESTS.parent / "examples"


def run_example(name, *words):
    finished = python(EXAMPLES / name, *words)
    assert finished.returncode == 0, finished.stderr
    return finished


def numbers_in(line):
    return [float(word) for word in re.findall(r"\d+\.\d+", line)]


def numbers_printed_by(name, *words):
    return numbers_in(run_example(name, *words).stdout.splitlines()[-1])


def test_spot_in_64_poses(data, tmp_path):
    spot = data / "meshes/spot/spot_triangulated.obj"
    run_example("poses.py", spot, tmp_path / "poses.png")
    tiles = np.array(Image.open(tmp_path / "poses.png")).reshape(8, 128, 8, 128, 3).swapaxes(1, 2)
    covered = tiles.any(-1)
    assert covered.mean((2, 3)).min() > 0.1
    assert len(np.unique(covered.reshape(64, -1), axis=0)) == 64
    assert np.mean(tiles[covered][:, 2] > 127) > 0.98  # Normals face the camera.


def check_the_synthetic_labels():
    sys.path.insert(0, str(EXAMPLES))
    data = importlib.import_module("synthetic_data").make_dataset(48)
    (first, second), (again,) = (list(data.take(n).as_numpy_iterator()) for n in (2, 1))
    assert np.array_equal(first["masks"], again["masks"])
    assert not np.array_equal(first["classes"], second["classes"])
    np.testing.assert_array_equal(first["masks"].sum(1), first["depth"][..., 0] > 0)
    np.testing.assert_array_equal(first["masks"].any((2, 3)), first["classes"] >= 0)
    assert set(first["classes"].reshape(-1)) == {-1, 0, 1, 2, 3}
    for mask, box in zip(
        first["masks"].reshape(-1, 48, 48), first["boxes"].reshape(-1, 4), strict=True
    ):
        left, top, right, bottom = Image.fromarray(mask).getbbox() or [0] * 4
        np.testing.assert_allclose(48 * box, [top, left, bottom, right], atol=1e-4)


def test_synthetic_data_has_labels_that_fit_its_pictures(tmp_path):
    in_new_process(check_the_synthetic_labels)
    run_example("synthetic_data.py", tmp_path / "out.png", "--batches=1", "--side=32")
    assert Image.open(tmp_path / "out.png").size == (192, 96)


def test_several_poses_are_recovered_at_once(tmp_path, full):
    words = ["--steps=150", "--side=96"] if full else ["--steps=15", "--side=48"]
    degrees, distance = numbers_printed_by("fit_poses.py", tmp_path / "out.png", *words)
    assert degrees < (1 if full else 25)
    assert distance < (0.02 if full else 0.29)


def test_an_asset_is_recovered_from_a_folder_of_pictures(tmp_path, full):
    run_example(
        "posed_pictures.py", tmp_path, *(["--side=64"] if full else ["--side=24", "--count=9"])
    )
    words = "--pictures", tmp_path, f"--steps={300 if full else 20}"
    whole, _ = numbers_printed_by("fit_asset.py", tmp_path / "out.glb", *words)
    assert whole > (30 if full else 15)
    (material,) = glr.io.load_scene(tmp_path / "out.glb").materials
    assert np.ptp(material.metallic_roughness_texture.image) > 0


def test_the_gallery_is_what_its_script_draws(tmp_path):
    run_example("gallery.py", tmp_path / "out.png", "--side=50")
    shown = Image.open(TESTS.parent / "docs/images/gallery.png").reduce(8)
    assert np.abs(np.float32(Image.open(tmp_path / "out.png")) - shown).mean() < 6


def test_a_model_learns_from_road_rasters(tmp_path, full):
    steps = f"--steps={120 if full else 3}"
    error, blind = numbers_printed_by("road_rasters.py", tmp_path / "out.png", steps)
    assert 0 < error < blind * (0.5 if full else 10)
    assert Image.open(tmp_path / "out.png").size == (960, 192)


def test_a_picture_becomes_an_svg(tmp_path, full):
    photo = Image.open(TESTS.parent / "docs/images/gallery.png").convert("RGB").reduce(8)
    photo.save(tmp_path / "photo.png")
    words = ["--side=100", "--shapes=60", f"--steps={300 if full else 20}"]
    before, after = numbers_printed_by(
        "vectorize.py", tmp_path / "photo.png", tmp_path / "out.svg", *words
    )
    assert after > before + (8 if full else 2)
    drawing, size = glr.io.load_svg(tmp_path / "out.svg"), (photo.height, photo.width)
    image = glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4)[..., :3]
    assert -10 * np.log10(np.mean((image - np.array(photo) / 255) ** 2)) > before + 2


def test_the_lanelet_map_matches_exact_geometry(data, engine):
    example = runpy.run_path(EXAMPLES / "lanelet_map.py")
    bounds = example["read_bounds"](data / "maps/lanelet2/mapping_example.osm")
    lanes = [np.concatenate([left, right[::-1]]) for left, right in bounds]
    assert len(lanes) == 371
    assert lanes[0][0, 1] > 5e6
    view = example["view_from"](lanes[100][0], np.array([1, 2])) / 5
    shapes = glr.Polygons(example["as_ragged"](lanes), blend="add")
    image = glr.draw(shapes, (60, 60), transform=view, engine=engine)[..., 0]
    seen = [
        points
        for lane in lanes
        if np.abs(points := lane @ view[:, :2].T + view[:, 2]).min(0).max() < 200
    ]
    wanted = sum(reference.coverage(reference.fill([points]), (60, 60)) for points in seen)
    assert wanted.sum() > 100
    np.testing.assert_allclose(image, wanted, atol=1e-3)


def test_the_lanelet_views_start_on_the_road(data, tmp_path):
    run_example("lanelet_map.py", data / "maps/lanelet2/mapping_example.osm", tmp_path / "out.png")
    assert np.array(Image.open(tmp_path / "out.png"))[148::300, 150::300].all()


def fit_spot(name, data, tmp_path, *words):
    spot = data / "meshes/spot/spot_triangulated.obj"
    finished = run_example(name, spot, tmp_path / "out.png", *words)
    assert Image.open(tmp_path / "out.png").getbbox()
    return finished.stdout.splitlines()[-1]


def test_a_pose_is_recovered_from_a_silhouette(data, tmp_path, full):
    line = fit_spot("fit_pose.py", data, tmp_path, f"--steps={100 if full else 3}", "--side=96")
    recovered, starts = re.match(r"(\d+) of (\d+) starts", line).groups()
    assert (9 if full else 0) <= int(recovered) <= int(starts)


def test_a_sphere_takes_spots_shape(data, tmp_path, full):
    line = fit_spot("fit_shape.py", data, tmp_path, f"--steps={150 if full else 5}", "--side=48")
    assert numbers_in(line)[0] > (0.94 if full else 0.5)


def test_a_texture_is_recovered(data, tmp_path, full):
    words = [f"--texture={data}/meshes/spot/spot_texture.png", f"--steps={60 if full else 3}"]
    line = fit_spot("fit_texture.py", data, tmp_path, *words, "--side=64", "--texels=128")
    before, after = numbers_in(line)
    assert after > (30 if full else before)


@pytest.fixture
def example(monkeypatch):
    """example(name, *words) runs one in this process, which spares starting TensorFlow again."""
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run


def save_a_ball_of_splats(path):
    points = np.random.default_rng(0).normal(size=(200, 3))
    points /= np.linalg.norm(points, axis=-1, keepdims=True)
    colors = (points + 1) / 2 * [1, 1, 0]
    glr.io.save_splats(path, glr.Splats.from_points(points, colors, opacity=0.99, scale=0.6))
    return path


def test_splats_are_trained_from_random_points(example, tmp_path, capsys, full):
    ball, folder = save_a_ball_of_splats(tmp_path / "ball.ply"), tmp_path / "capture"
    example("splat_views.py", ball, folder, "--count=33", "--side=24", "--points=150")
    words = "--count=300", "--degree=0", "--every=50", f"--steps={3000 if full else 1500}"
    example("train_splats.py", folder, tmp_path / "out.ply", *words)
    before, after = numbers_in(capsys.readouterr().out.splitlines()[-1])
    assert before < 15
    assert after > (24 if full else 22)
    read = importlib.import_module("captures").read
    capture, same = read(folder, 24), read(folder / "transforms.json", 24)
    np.testing.assert_allclose(capture.camera, same.camera, atol=1e-5)
    for path, least in ((ball, 50), (tmp_path / "out.ply", 22)):
        images = glr.render_splats(glr.io.load_splats(path), capture.camera, (24, 24))["color"]
        assert -10 * np.log10(np.mean((images - capture.images / 255) ** 2)) > least


@pytest.mark.usefixtures("example")
def test_a_captures_distortion_is_undone_or_refused(tmp_path):
    import cv2

    # Each pixel's red and green say which ray it saw.
    lens = {"k1": 0.2, "k2": -0.05, "p1": 0.02, "p2": -0.03}
    pixels = np.stack(np.meshgrid(np.arange(80.0), np.arange(60.0)), -1).reshape(-1, 1, 2) + 0.5
    intrinsics = np.array([[70, 0, 42], [0, 66, 29], [0, 0, 1.0]])
    rays = cv2.undistortPoints(pixels, intrinsics, np.array([*lens.values()])).reshape(60, 80, 2)
    photo = Image.fromarray(np.uint8(np.round(128 + 200 * rays[..., [0, 1, 1]])))
    for folder in ("images", "sparse"):
        (tmp_path / folder).mkdir()
    for name in "ab":
        photo.save(tmp_path / f"images/{name}.png")
    for name, text in {
        "cameras": "1 OPENCV 80 60 70 66 42 29 0.2 -0.05 0.02 -0.03\n",
        "images": "1 1 0 0 0 0 0 0 1 a.png\n\n2 1 0 0 0 0 0 1 1 b.png\n\n",
        "points3D": "",
    }.items():
        (tmp_path / f"sparse/{name}.txt").write_text(text)
    frames = [{"file_path": f"images/{x}", "transform_matrix": np.eye(4).tolist()} for x in "ab"]
    index = {"fl_x": 70, "fl_y": 66, "cx": 42, "cy": 29, "frames": frames} | lens
    (path := tmp_path / "transforms.json").write_text(json.dumps(index))
    read = importlib.import_module("captures").read
    for capture in (read(tmp_path, 40), read(path, 40)):
        projection = capture.camera.projection[0]
        clip = np.stack(np.meshgrid(np.arange(-39, 40, 2) / 40, np.arange(29, -30, -2) / 30), -1)
        wanted = (clip + projection[:2, 2]) / np.diag(projection)[:2] * [1, -1]
        np.testing.assert_allclose(capture.images[0, ..., :2], 128 + 200 * wanted, atol=1.6)
    path.write_text(json.dumps(index | {"camera_model": "OPENCV_FISHEYE"}))
    with pytest.raises(ValueError, match="the lens OPENCV_FISHEYE"):
        read(path, 40)


def test_a_mesh_and_splats_hide_each_other(example, tmp_path):
    ball = save_a_ball_of_splats(tmp_path / "ball.ply")
    words = "--side=33", "--at", 0, 0, -1.2
    example("mesh_among_splats.py", ball, tmp_path / "out.png", *words)
    front, _, back, _ = np.array(Image.open(tmp_path / "out.png"))[16, 16::33]
    assert front.min() == front.max() > 100
    assert back[2] < 10 < back[0]
