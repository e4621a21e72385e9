import re
import runpy

import numpy as np
import reference_2d
from PIL import Image
from processes import TESTS, python

import tf_glrender as glr

EXAMPLES = TESTS.parent / "examples"


def test_spot_in_64_poses(data, tmp_path):
    spot = data / "meshes/spot/spot_triangulated.obj"
    finished = python(EXAMPLES / "poses.py", spot, tmp_path / "poses.png")
    assert finished.returncode == 0, finished.stderr
    tiles = np.array(Image.open(tmp_path / "poses.png")).reshape(8, 128, 8, 128, 3).swapaxes(1, 2)
    covered = tiles.any(-1)
    assert covered.mean((2, 3)).min() > 0.1
    assert len(np.unique(covered.reshape(64, -1), axis=0)) == 64
    assert np.mean(tiles[covered][:, 2] > 127) > 0.98  # Normals face the camera.


def numbers_printed_by(*words):
    finished = python(*words)
    assert finished.returncode == 0, finished.stderr
    return [float(word) for word in re.findall(r"\d+\.\d+", finished.stdout.splitlines()[-1])]


def test_a_model_learns_from_road_rasters(tmp_path):
    error, blind = numbers_printed_by(
        EXAMPLES / "road_rasters.py", tmp_path / "out.png", "--steps=120"
    )
    assert error < blind / 2
    assert Image.open(tmp_path / "out.png").size == (960, 192)


def test_strokes_fit_a_picture(tmp_path):
    picture = TESTS.parent / "docs/images/demo.png"
    before, after = numbers_printed_by(
        EXAMPLES / "fit_strokes.py", picture, tmp_path / "out.png", "--steps=60"
    )
    assert after > before + 8


def test_the_lanelet_map_matches_exact_geometry(data, engine_2d):
    example = runpy.run_path(EXAMPLES / "lanelet_map.py")
    bounds = example["read_bounds"](data / "maps/lanelet2/mapping_example.osm")
    lanes = [np.concatenate([left, right[::-1]]) for left, right in bounds]
    assert len(lanes) == 371
    assert lanes[0][0, 1] > 5e6
    view = example["view_from"](lanes[100][0], np.array([1, 2])) / 5
    shapes = glr.Polygons(example["as_ragged"](lanes), blend="add")
    image = glr.draw(shapes, (60, 60), transform=view, engine=engine_2d)[..., 0]
    seen = [
        points
        for lane in lanes
        if np.abs(points := lane @ view[:, :2].T + view[:, 2]).min(0).max() < 200
    ]
    wanted = sum(reference_2d.coverage(reference_2d.fill([points]), (60, 60)) for points in seen)
    assert wanted.sum() > 100
    np.testing.assert_allclose(image, wanted, atol=1e-3)


def test_the_lanelet_views_start_on_the_road(data, tmp_path):
    finished = python(
        EXAMPLES / "lanelet_map.py",
        data / "maps/lanelet2/mapping_example.osm",
        tmp_path / "out.png",
    )
    assert finished.returncode == 0, finished.stderr
    assert np.array(Image.open(tmp_path / "out.png"))[148::300, 150::300].all()
