"""A mesh file reaches nothing outside its folder, unless root= allows it."""

import os
import sys

import numpy as np
import pytest

import tf_glrender as glr
from files.samples import MTL, OBJ, TEXTURE, assert_same, gltf, png
from tf_glrender._cli import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PLY = (
    "ply\nformat ascii 1.0\ncomment TextureFile {}\nelement vertex 3\n"
    + "".join(f"property float {name}\n" for name in "xyzuv")
    + "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
)
OUTSIDE = [
    "../private/photo.png",
    "..\\private\\photo.png",
    "maps/../../private/photo.png",
    "%2E%2E%2Fprivate%2Fphoto.png",
    "../model-2/../PRIVATE/photo.png",
    "{folder}/private/photo.png",
    "file://{folder}/private/photo.png",
]


@pytest.fixture(params=["obj", "ply", "gltf"])
def naming(request, save, tmp_path):
    """naming(texture) saves a mesh that names it."""

    def call(name):
        name = name.format(folder=tmp_path)
        save("a.mtl", MTL.replace("skin.png", name))
        contents = {"obj": OBJ, "ply": PLY.format(name), "gltf": gltf(image=name)[0]}
        return save(f"a.{request.param}", contents[request.param])

    save("../private/photo.png", png(TEXTURE + 1))
    return call


@pytest.fixture
def probes(monkeypatch, tmp_path):
    """The paths in the test's folder that the disk is asked about from now on."""
    seen = []

    def watch(function):
        def call(path, *arguments, **options):
            if not isinstance(path, int) and os.fsdecode(path).startswith(str(tmp_path)):
                seen.append(os.path.relpath(path, tmp_path))
            return function(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "listdir", "scandir", "access"):
        monkeypatch.setattr(os, name, watch(getattr(os, name)))
    for module in ("io", "builtins"):
        monkeypatch.setattr(sys.modules[module], "open", watch(open))
    return seen


@pytest.mark.parametrize("name", OUTSIDE)
def test_a_texture_outside_is_not_even_probed_until_root_holds_it(naming, probes, tmp_path, name):
    path = naming(name)
    probes.clear()
    with pytest.warns(UserWarning, match="photo.png' is outside its folder.* root="):
        assert glr.io.load_mesh(path).texture is None
    assert {each.split(os.sep)[0] for each in probes} == {"model"}
    np.testing.assert_array_equal(glr.io.load_meshes(path, root=tmp_path)[0].texture, TEXTURE + 1)


def test_a_folder_whose_name_only_starts_alike_is_outside(naming, save):
    save("../model-2/photo.png", png())
    with pytest.warns(UserWarning, match="is outside its folder"):
        assert glr.io.load_mesh(naming("../model-2/photo.png")).texture is None


def test_links_on_disk_are_followed_but_dots_do_not_climb_out_of_them(naming, save, tmp_path):
    save("../private/deep/linked.png", png(TEXTURE + 2))
    (tmp_path / "model/maps").symlink_to(tmp_path / "private/deep")
    np.testing.assert_array_equal(glr.io.load_mesh(naming("maps/linked.png")).texture, TEXTURE + 2)
    with pytest.warns(UserWarning, match="was not found"):
        assert glr.io.load_mesh(naming("maps/../photo.png")).texture is None


def test_a_download_cache_whose_files_are_all_links(load, save, tmp_path):
    text, buffer = gltf("a.bin", "b.png")
    for name, content in {"c.gltf": text, "a.bin": buffer, "b.png": png()}.items():
        (tmp_path / "model" / name).symlink_to(save(f"../blobs/{len(content)}", content))
    assert_same(glr.io.load_mesh(tmp_path / "model/c.gltf"), load("a.gltf", gltf()[0]))


def test_material_files_and_buffers_need_root_too(load, save, tmp_path, monkeypatch):
    save("../shared.mtl", MTL)
    path = save("b.obj", OBJ.replace("a.mtl", "../shared.mtl"))
    with pytest.warns(UserWarning, match="shared.mtl' is outside its folder.* root="):
        assert glr.io.load_mesh(path).texture is None
    monkeypatch.chdir(path.parent)
    assert_same(glr.io.load_mesh("b.obj", root=".."), load("a.obj", OBJ))

    text, buffer = gltf("../shared.bin")
    save("../shared.bin", buffer)
    assert_same(glr.io.load_mesh(save("b.gltf", text), root=tmp_path), load("a.gltf", gltf()[0]))
    with pytest.raises(NotADirectoryError, match="load_mesh: root must be a folder"):
        glr.io.load_mesh(path, root=path)


def test_the_command_line_takes_a_root(save, tmp_path, capsys):
    save("../images/photo.png", png())
    save("a.mtl", MTL.replace("skin", "../images/photo"))
    words = ["render", str(save("a.obj", OBJ)), "-o", f"{tmp_path}/out.png", "--size", "8", "8"]
    assert main(words) == 0
    assert "--root" in capsys.readouterr().err
    assert main([*words, "--root", str(tmp_path)]) == 0
    assert "warning" not in capsys.readouterr().err
