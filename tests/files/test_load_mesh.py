import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close

SQUARE = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\n"
PLY = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face 1
property list uchar int vertex_indices
end_header
0 0 0 255 0 0
1 0 0 0 51 0
0 1 0 0 0 255
3 0 1 2
"""


@pytest.fixture
def load(tmp_path):
    def call(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return glr.io.load_mesh(path)

    return call


def area_vector(mesh):
    a, b, c = mesh.vertices[mesh.triangles.T]
    return np.cross(b - a, c - a).sum(0) / 2


def test_an_obj_quad_becomes_two_triangles(load):
    mesh = load("square.obj", SQUARE + "f 1 2 3 4\n")
    assert (mesh.vertices.dtype, mesh.triangles.dtype) == (np.float32, np.int32)
    assert mesh.triangles.shape == (2, 3)
    assert_close(area_vector(mesh), [0, 0, 2])
    assert mesh[2:] == (None,) * 4


def test_an_obj_brings_its_texture_with_v_counted_from_the_top(load, tmp_path):
    texture = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    Image.fromarray(texture).save(tmp_path / "skin.png")
    (tmp_path / "skin.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    faces = "vt 0 0.25\nvt 1 0.25\nvt 1 1\nvn 0 0 2\nusemtl skin\nf 1/1/1 2/2/1 3/3/1\n"
    mesh = load("square.obj", "mtllib skin.mtl\n" + SQUARE + faces)
    np.testing.assert_array_equal(mesh.texture, texture)
    assert_close(mesh.uv[mesh.triangles[0]], [[0, 0.75], [1, 0.75], [1, 0]])
    assert_close(mesh.normals[mesh.triangles[0]], [[0, 0, 1]] * 3)


def test_a_ply_brings_its_colors(load):
    assert_close(load("face.PLY", PLY).colors, [[1, 0, 0], [0, 0.2, 0], [0, 0, 1]])


def test_a_binary_stl(load):
    facet = struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0)
    mesh = load("part.stl", b"solid, but binary".ljust(80) + struct.pack("<I", 1) + facet)
    assert_close(area_vector(mesh), [0, 0, 3])


def test_a_glb_places_each_instance_and_keeps_mirrored_fronts(load):
    scene = trimesh.Scene()
    part = trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    scene.add_geometry(part, geom_name="part")
    scene.graph.update("mirrored", matrix=np.diag([-3.0, 1, 1, 1]), geometry="part")
    mesh = load("scene.glb", scene.export(file_type="glb"))
    assert mesh.vertices[:, 0].min() == -3
    assert_close(area_vector(mesh), [0, 0, 2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mesh.fbx", "", "must end in one of"),
        ("empty.obj", "", "holds no triangles"),
        ("points.obj", SQUARE, "holds no triangles"),
        ("wild.obj", SQUARE + "f 1 2 9\n", "not a valid OBJ file"),
        ("wild.ply", PLY.replace("3 0 1 2", "3 0 1 7"), "not a valid PLY file"),
        ("text.glb", "not a mesh", "not a valid GLB file"),
    ],
)
def test_bad_files_are_named(load, name, content, message):
    with pytest.raises(ValueError, match=f"load_mesh: .*{message}") as caught:
        load(name, content)
    assert name in str(caught.value)


def test_a_missing_file():
    with pytest.raises(FileNotFoundError, match=r"absent\.obj"):
        glr.io.load_mesh("absent.obj")


def test_spot_is_the_same_from_quads_and_triangles_in_64_poses(data, engine):
    camera = scenes.camera()._replace(view=scenes.views(64))
    masks = []
    for name in ("spot_triangulated.obj", "spot_quadrangulated.obj"):
        mesh = glr.io.load_mesh(data / "meshes/spot" / name)
        assert len(mesh.triangles) == 5856
        masks.append(glr.render_mesh(mesh, camera, (64, 64), outputs="mask", engine=engine)["mask"])
    assert np.mean(masks[0], axis=(1, 2, 3)).min() > 0.1
    assert np.mean(masks[0] != masks[1]) < 1e-3


def test_load_meshes_keeps_one_mesh_for_each_material(tmp_path):
    for name, value in [("a", 10), ("b", 200)]:
        Image.fromarray(np.full((2, 2, 3), value, np.uint8)).save(tmp_path / f"{name}.png")
    (tmp_path / "two.mtl").write_text("newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\n")
    faces = "vt 0 0\nusemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 1/1 3/1 4/1\nusemtl a\nf 2/1 3/1 4/1\n"
    (tmp_path / "two.obj").write_text("mtllib two.mtl\n" + SQUARE + faces)
    meshes = glr.io.load_meshes(tmp_path / "two.obj")
    assert {mesh.texture[0, 0, 0]: len(mesh.triangles) for mesh in meshes} == {10: 2, 200: 1}
    with pytest.raises(ValueError, match="load_meshes: path must end in"):
        glr.io.load_meshes(tmp_path / "two.mtl")


def test_the_truck_shows_its_logo_its_glass_and_all_its_wheels(data, engine):
    meshes = glr.io.load_meshes(data / "meshes/CesiumMilkTruck.glb")
    assert sorted(len(mesh.triangles) for mesh in meshes) == [56, 288, 1536, 1744]
    assert sum(mesh.texture is not None for mesh in meshes) == 2
    camera = glr.Camera(
        glr.cameras.look_at((0, 1, 9), (0, 1, 0)), glr.cameras.orthographic(-3, 3, -2, 2, 1, 20)
    )
    images = glr.render_mesh(meshes, camera, (80, 120), outputs=("color", "mask"), engine=engine)
    red, green, blue = images["color"].numpy()[images["mask"][..., 0] > 0].T
    for share in (green > blue + 0.2, blue > red + 0.2, green < 0.3, red > 0.8):
        assert share.mean() > 0.02
