"""A small file that asks for much is refused before the memory is spent."""

import io
import struct
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from files.gltf_builder import QUAD, Gltf
from files.samples import rows
from support import scenes
from tf_glrender._files.bounds import Bound, Budget
from tf_glrender._files.errors import RefusalError


def jpeg_that_claims(side, shade):
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(file := io.BytesIO(), "JPEG")
    header = b"\xff\xc0\0\x11\x08"
    return file.getvalue().replace(
        header + b"\0\x08\0\x08", header + struct.pack(">HH", side, side)
    )


def unbacked(file):
    file.show(file.primitive({"POSITION": file.header(QUAD, count=30_000_000)}, None))


def sheet(file):
    points, triangles = scenes.grid(50, 100)
    return file.primitive({"POSITION": np.pad(points, [(0, 0), (0, 1)])}, np.uint16(triangles.flat))


def many_nodes(file):
    file.show(sheet(file))
    file.tree["nodes"] *= 5000


def many_instances(file):
    attributes = {"TRANSLATION": file.accessor(np.zeros((5000, 3), "f4"))}
    file.show(sheet(file), extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})


def many_targets(file):
    primitive = sheet(file)
    file.show(
        primitive | {"targets": [primitive["attributes"]] * 9000}, mesh={"weights": [1] * 9000}
    )


def large_images(file):
    materials = [file.material(jpeg_that_claims(9000, 12 * n)) for n in range(20)]
    file.show(*(file.primitive({"TEXCOORD_0": QUAD[:, :2]}, material=each) for each in materials))


def assert_refused_cheaply(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"cannot be read: .*{message}.*, and the bound"):
            glr.io.load_mesh(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (unbacked, "30,000,000 or more .* that no buffer holds"),
        (many_nodes, "50,000,000 or more triangles after instancing"),
        (many_instances, "50,000,000 or more triangles after instancing"),
        (many_targets, "vertices after instancing and morphing"),
        (large_images, "1,620,000,000 or more texels"),
    ],
)
def test_a_gltf_past_a_bound(save, build, message):
    build(file := Gltf())
    assert_refused_cheaply(save("a.gltf", file.encode()), message)


def test_too_many_nodes(load):
    with pytest.raises(ValueError, match="1,000,001 or more nodes"):
        load("a.gltf", '{"nodes": [' + "{}," * 10**6 + "{}]}")


def test_the_textures_of_an_obj_count_together(save):
    for n in range(20):
        save(f"{n}.jpg", jpeg_that_claims(9000, n))
    save("a.mtl", "".join(f"newmtl {n}\nmap_Kd {n}.jpg\n" for n in range(20)))
    faces = "".join(f"usemtl {n}\nf 1/1 2/1 3/1\n" for n in range(20))
    obj = "mtllib a.mtl\nvt 0 0\n" + rows("v ", QUAD) + faces
    assert_refused_cheaply(save("a.obj", obj), "1,620,000,000 or more texels")


def test_a_file_that_holds_what_it_asks_for_passes():
    Budget(10**9).spend(Bound.TRIANGLES, 56_000_000)
    with pytest.raises(RefusalError):
        Budget(10**6).spend(Bound.TRIANGLES, 56_000_000)


@pytest.mark.filterwarnings("error")
def test_pillows_own_bound_neither_applies_nor_changes(load, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1)
    obj = "mtllib a.mtl\nvt 0 0\n" + rows("v ", QUAD) + "f 1/1 2/1 3/1\n"
    assert load("a.obj", obj).texture.shape == (2, 3, 3)
    assert Image.MAX_IMAGE_PIXELS == 1


def star(corners):
    angles, radii = np.linspace(0, 2 * np.pi, corners, endpoint=False), np.resize([1, 0.5], corners)
    points = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii], axis=-1)
    return rows("v ", points) + rows("f ", [range(1, corners + 1)])


def test_a_star_of_30000_corners_and_one_past_the_bound(load):
    a, b, c = np.float64((mesh := load("a.obj", star(30_000))).vertices[mesh.triangles.T])
    assert np.linalg.norm(np.cross(b - a, c - a), axis=-1).sum() / 2 == pytest.approx(
        np.pi / 2, 1e-4
    )
    with pytest.raises(ValueError, match="a concave face has 40,002 corners, and the bound"):
        load("a.obj", star(40_002))
