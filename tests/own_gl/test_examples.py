"""The examples of bringing your own OpenGL, against independent references and over time."""

import functools
import runpy
import sys

import cv2
import numpy as np
import pytest
import shapely
import tensorflow as tf
from PIL import Image

import tf_glrender as glr
from mesh import reference
from support.processes import TESTS

EXAMPLES = TESTS.parent / "examples"
WITH_PICTURES = ["textured_quad", "kernel_into_buffer", "video_frames"]


@functools.cache
def example(name):
    return runpy.run_path(EXAMPLES / f"{name}.py")


def run_as_script(monkeypatch, name, *words):
    monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
    runpy.run_path(EXAMPLES / f"{name}.py", run_name="__main__")


@pytest.mark.parametrize("name", WITH_PICTURES)
def test_it_writes_a_picture(name, monkeypatch, tmp_path):
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *_: None)
    run_as_script(monkeypatch, name, tmp_path / "out.png")
    assert np.std(Image.open(tmp_path / "out.png")) > 10


def test_the_stencils_paths_find_the_stars_corners(monkeypatch, capsys):
    run_as_script(monkeypatch, "stencil_paths", "--steps=60")
    before, after = (float(word) for word in capsys.readouterr().out.split() if "." in word)
    assert before > 4
    assert after < 0.5


def test_the_edge_pyramids_refine_a_pose(monkeypatch, capsys, tmp_path):
    run_as_script(monkeypatch, "edge_pyramids", tmp_path / "out.png", "--steps=50")
    before, _, after, distance = (float(x) for x in capsys.readouterr().out.split() if "." in x)
    assert before > 8
    assert after < 1
    assert distance < 0.03
    assert np.std(Image.open(tmp_path / "out.png")) > 10


def test_a_ray_marched_scene_is_fitted(monkeypatch, capsys, tmp_path):
    run_as_script(monkeypatch, "fit_shader", tmp_path / "out.png", "--steps=120", "--side=48")
    _, before, *_, after, _ = capsys.readouterr().out.splitlines()[-1].split()
    assert float(before) < 18
    assert float(after) > 32


def test_the_stencil_fills_by_the_even_odd_rule():
    angles = np.arange(5) * 4 * np.pi / 5 + 0.3
    star = 0.9 * np.stack([np.cos(angles), np.sin(angles)], -1)
    image = glr.gl_function(example("stencil_paths")["fill_path"], (40, 50))(star).numpy()
    x, y = np.meshgrid((np.arange(50) + 0.5) / 25 - 1, 1 - (np.arange(40) + 0.5) / 20)
    inside = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(star, np.roll(star, 1, 0), strict=True):
        inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) / (y1 - y0) * (x1 - x0))
    clear = shapely.distance(shapely.LinearRing(star), shapely.points(x, y)) > 1e-3
    assert not inside[20, 25]
    np.testing.assert_array_equal(image[clear], (inside[..., None] * [1, 0.5, 0.25, 1])[clear])


def test_the_quad_is_opencvs_perspective_warp():
    quad = example("textured_quad")
    grey, transform = quad["rings"](), quad["turned"]()
    height, width, _ = grey.shape
    assert width % 2 == 1
    np.testing.assert_array_equal(quad["show"](grey, tf.eye(4), (height, width))[..., :1], grey)

    from_texels = [[2 / width, 0, 1 / width - 1], [0, -2 / height, 1 - 1 / height], [0, 0, 1]]
    to_pixels = np.array([[320, 0, 319.5], [0, -240, 239.5], [0, 0, 1]])
    warp = to_pixels @ transform.numpy()[np.ix_([0, 1, 3], [0, 1, 3])] @ from_texels
    wanted = cv2.warpPerspective(grey.numpy(), warp, (640, 480))
    inside = cv2.warpPerspective(np.full((height, width), 255, np.uint8), warp, (640, 480)) == 255
    assert inside.mean() > 0.3
    np.testing.assert_allclose(quad["make_cycle"]()().numpy()[inside, 1], wanted[inside], atol=2)


def test_each_wave_is_the_one_that_the_kernel_just_wrote():
    cycle = example("kernel_into_buffer")["make_cycle"]()
    images = [cycle() for _ in range(20)]
    x, y = np.meshgrid((np.arange(512) + 0.5) / 256 - 1, 1 - (np.arange(256) + 0.5) / 128)
    for step, image in enumerate(images):
        below = 0.7 * np.sin(6 * x + 0.1 * step) - y
        clear = np.abs(below) > 1e-3
        np.testing.assert_array_equal(image.numpy()[clear, 3], 255 * (below[clear] > 0))


def test_normals_sobel_and_pyramid():
    poses = example("edge_pyramids")
    mesh, camera = poses["torus"](12, 6), poses["cameras"]()
    normals = poses["render_normals"](mesh, camera)
    assert (normals.dtype, normals.shape) == (tf.float16, [16, 3, 128, 128])
    view = camera.view[5].numpy()
    clip = (
        np.pad(mesh.vertices, [(0, 0), (0, 1)], constant_values=1)
        @ (camera.projection @ view).numpy().T
    )
    hits = reference.rasterize(clip, mesh.triangles, (128, 128))
    wanted = reference.interpolate(mesh.normals @ view[:3, :3].T, mesh.triangles, hits)
    wanted /= np.maximum(np.linalg.norm(wanted, axis=-1, keepdims=True), 1e-9)
    assert np.mean(np.abs(normals[5].numpy().transpose(1, 2, 0) - wanted).max(-1) < 5e-3) > 0.998

    planes = normals[5].numpy().astype(np.float32)
    slopes = [cv2.Sobel(plane, -1, *axis) for plane in planes for axis in [(1, 0), (0, 1)]]
    wanted = np.linalg.norm(slopes, axis=0)
    for level in tf.function(poses["edge_pyramid"])(normals):
        np.testing.assert_allclose(level[5, ..., 0], wanted, atol=0.01)  # A GPU uses TF32.
        wanted = cv2.pyrDown(wanted)


def test_each_kind_of_frame_gives_opencvs_picture(on_gpu):
    video = example("video_frames")
    luma, chroma = video["colour_bars"]()
    wanted = cv2.cvtColorTwoPlane(luma, chroma, cv2.COLOR_YUV2RGB_NV12)
    pictures = video["make_cycle"]()()
    assert len(pictures) == (3 if on_gpu else 1)
    for picture in pictures:
        np.testing.assert_allclose(255 * picture, wanted, atol=1.01)


@pytest.mark.parametrize("name", ["stencil_paths", "edge_pyramids", *WITH_PICTURES])
def test_cycles_make_and_register_nothing_new(name, on_gpu):
    cycle, cycles = example(name)["make_cycle"](), 5000 if on_gpu else 3
    cycle()
    before = glr.stats()
    for _ in range(cycles):
        cycle()
    changes = {key: count - before[key] for key, count in glr.stats().items()}
    is_foreign = name == "video_frames"
    assert changes.pop("gl_draws") == (0 if is_foreign else cycles)
    assert (changes.pop("host_copy_bytes") == 0) == on_gpu
    assert changes.pop("registrations") == (cycles if is_foreign and on_gpu else 0)
    if is_foreign:
        assert changes.pop("unregistrations") >= on_gpu * cycles
    assert not any(changes[key] for key in ("contexts", "targets_created", "target_bytes"))
