import json
import re

import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from support.processes import python
from tf_glrender._cli import main

TETRAHEDRON = "v 500 0 0\nv 501 0 0\nv 500 1 0\nv 500 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def assert_framed(path, size):
    picture = np.array(Image.open(path))
    assert picture.shape == (*size, 3)
    rows, columns = np.nonzero((picture != picture[0, 0]).any(-1))
    shares = np.ptp(rows) / size[0], np.ptp(columns) / size[1]
    assert max(shares) == pytest.approx(0.9, abs=0.03)
    assert (rows.min() + rows.max()) / 2 == pytest.approx(size[0] / 2, abs=3)
    assert (columns.min() + columns.max()) / 2 == pytest.approx(size[1] / 2, abs=3)


@pytest.mark.host
def test_doctor_on_a_healthy_machine(capsys, on_gpu):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "CPU:0, gl under XLA: works, with a read-back" in report
    assert "CPU:0, compute under XLA: works" in report
    assert "CPU tensors: compute, because it is faster on the CPU" in report
    assert ("GPU:0, gl under XLA: works, through CUDA interop" in report) == on_gpu


def test_doctor_gives_the_remedy_for_a_missing_libegl(tmp_path):
    finished = python(
        "-m",
        "tf_glrender",
        "doctor",
        TF_GLRENDER_EGL_LIBRARY=tmp_path / "none.so",
        TF_GLRENDER_AUTO="gl",
    )
    assert finished.returncode == 1
    assert re.search(r"CPU:0, gl: PROBLEM: .*apt install libegl1", finished.stdout)
    assert "CPU:0, auto: works" in finished.stdout
    assert "CPU tensors: compute, because GL cannot start: cannot load" in finished.stdout
    assert "Traceback" not in finished.stderr


def test_render_frames_a_mesh_far_from_the_origin(tmp_path, engine):
    (tmp_path / "mesh.obj").write_text(TETRAHEDRON)
    words = ["render", f"{tmp_path}/mesh.obj", "-o", f"{tmp_path}/out.png", "--engine", engine]
    assert main([*words, "--size", "120", "200"]) == 0
    assert_framed(tmp_path / "out.png", (120, 200))


@pytest.mark.parametrize(
    "name",
    ["spot/spot_triangulated.obj", "cycloidal.ply", "featuretype.STL", "CesiumMilkTruck.glb"],
)
def test_render_real_files(data, tmp_path, name, engine):
    words = ["render", f"{data}/meshes/{name}", "-o", f"{tmp_path}/out.png", "--engine", engine]
    assert main(words) == 0
    assert_framed(tmp_path / "out.png", (512, 512))


@pytest.mark.parametrize("name", ["pole.ply", "pole.spz"])
def test_render_shows_splats_upright_and_ignores_a_stray(tmp_path, name):
    means, colors = np.zeros((101, 3)), np.zeros((101, 3))
    means[:, 1], means[100] = np.linspace(0, 1, 101), 50
    colors[:50, 0] = colors[50:, 2] = 1
    shape = np.full((101, 3), 0.02), np.ones((101, 4)), np.ones(101)
    glr.io.save_splats(tmp_path / name, glr.Splats(means, *shape, colors))
    assert main(["render", f"{tmp_path}/{name}", "-o", f"{tmp_path}/out.png"]) == 0
    picture = np.array(Image.open(tmp_path / "out.png"))
    np.testing.assert_allclose(picture[[80, 432], 256], [[255, 0, 0], [0, 0, 255]], atol=6)


def test_render_looks_through_a_camera_of_the_file(tmp_path, capsys):
    corners = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    glr.io.save_mesh(tmp_path / "square.glb", glr.Mesh(corners, [[0, 1, 2], [0, 2, 3]]))
    saved = (tmp_path / "square.glb").read_bytes()
    end = 20 + int.from_bytes(saved[12:16], "little")
    document = json.loads(saved[20:end])
    (tmp_path / "square.bin").write_bytes(saved[end + 8 :])
    document["buffers"][0]["uri"] = "square.bin"
    lens = {"xmag": 1, "ymag": 1, "znear": 1, "zfar": 3}
    document["cameras"] = [{"type": "orthographic", "orthographic": lens}]
    document["scenes"][0]["nodes"].append(len(document["nodes"]))
    document["nodes"].append({"camera": 0, "translation": [0, 0, 2]})
    (tmp_path / "square.gltf").write_text(json.dumps(document))

    words = ["render", f"{tmp_path}/square.gltf", "-o", f"{tmp_path}/out.png", "--size", "20", "40"]
    assert main([*words, "--camera", "1"]) == 0
    picture = np.array(Image.open(tmp_path / "out.png"), int)
    rows, columns = np.nonzero(np.abs(picture - picture[-1, 0]).max(-1) > 8)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (0, 9, 20, 29)
    assert main([*words, "--camera", "2"]) == 1
    assert "has 1 cameras, got --camera 2" in capsys.readouterr().err


def test_render_svg_keeps_transparency_and_names_what_it_left_out(tmp_path, capsys):
    body = '<rect width="1" height="2" fill="#c08040" opacity=".5"/><text>Hello</text>'
    (tmp_path / "page.SVG").write_text(f'<svg viewBox="0 0 2 2">{body}</svg>')
    assert main(["render", f"{tmp_path}/page.SVG", "-o", f"{tmp_path}/out.png"]) == 0
    picture = np.array(Image.open(tmp_path / "out.png"))
    assert picture[9, [9, 500]].tolist() == [[192, 128, 64, 128], [0, 0, 0, 0]]
    assert re.search(r"^warning: .*: text$", capsys.readouterr().err, re.MULTILINE)


def test_render_reports_a_bad_file_in_one_line(tmp_path, capsys):
    assert main(["render", f"{tmp_path}/absent.obj", "-o", f"{tmp_path}/out.png"]) == 1
    assert re.fullmatch(r"error: .*absent\.obj.*\n", capsys.readouterr().err)
    assert not (tmp_path / "out.png").exists()


def test_a_missing_folder_is_refused_before_the_work(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["demo", "-o", f"{tmp_path}/absent/demo.png"])
    assert "does not exist" in capsys.readouterr().err


def test_the_demo_learns(tmp_path, capsys):
    draws = glr.stats()["gl_draws"]
    assert main(["demo", "--steps", "40", "-o", f"{tmp_path}/demo.png"]) == 0
    assert glr.stats()["gl_draws"] > draws + 40
    first, last = re.search(r"fell from (\S+) to (\S+)\. ", capsys.readouterr().out).groups()
    assert float(last) < float(first) / 5
    before, after, target = np.split(np.array(Image.open(tmp_path / "demo.png"), float)[:300], 3, 1)
    assert np.abs(after - target).mean() < np.abs(before - target).mean() / 2


def test_without_libegl_the_demo_uses_compute_and_says_so(tmp_path):
    words = ["demo", "--steps", "10", "-o", tmp_path / "demo.png"]
    finished = python("-m", "tf_glrender", *words, TF_GLRENDER_EGL_LIBRARY=tmp_path / "none.so")
    assert finished.returncode == 0, finished.stderr
    assert "Using the compute engine, because OpenGL cannot start: cannot load" in finished.stdout
    first, last = re.search(r"fell from (\S+) to (\S+)\. ", finished.stdout).groups()
    assert float(last) < float(first)
