"""What OBJ and PLY files leave open is settled as their authors meant it."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from files.gltf_builder import QUAD
from files.samples import OBJ, TEXTURE, ascii_ply, ply_header, png, rows

pytestmark = pytest.mark.filterwarnings("error")

FACE = "mtllib b.mtl\n" + rows("v ", QUAD) + "vt 0 0\n{}\nf 1/1 2/1 3/1 4/1\n"
WALL = [(0, 0), (2, 0), (2, 3), (4, 3), (4, 0), (6, 0), (6, 3), (6, 6), (3, 6), (0, 6), (0, 3)]


def areas(mesh):
    a, b, c = np.float64(mesh.vertices[mesh.triangles.T])
    return np.cross(b - a, c - a)[:, 2] / 2


@pytest.mark.parametrize("first", range(len(WALL)))
def test_a_wall_with_a_doorway_and_corners_in_line(load, first):
    corners = np.roll(range(len(WALL)), first)
    mesh = load("a.obj", rows("v ", [(*xy, 0) for xy in WALL]) + rows("f ", [corners], add=1))
    assert areas(mesh).sum() == np.abs(areas(mesh)).sum() == 30
    assert (len(mesh.vertices), len(mesh.triangles)) == (11, 9)


@pytest.mark.parametrize(
    ("kind", "strips", "count"),
    [
        ("int", "5 0 1 3 2 -1\n", 2),
        ("int", "8 0 1 3 2 -1 0 1 3\n", 3),
        ("uint", "8 0 1 3 2 4294967295 0 1 3\n", 3),
        ("int", "3 0 1 3\n4 0 1 3 2\n", 3),
    ],
)
def test_ply_strips(load, kind, strips, count):
    header = ply_header("ascii", QUAD, strips.splitlines()).replace("face", "tristrips")
    mesh = load("a.ply", header.replace("uchar int", f"int {kind}") + rows("", QUAD) + strips)
    np.testing.assert_array_equal(areas(mesh), [0.5] * count)


def test_ply_rows_with_more_than_the_header_names(load):
    with pytest.warns(UserWarning, match="more numbers than its header names"):
        mesh = load(
            "a.ply", ascii_ply(QUAD, [(0, 1, 2), (0, 2, 3)]).replace("\n3 0 2", " 9 9\n3 0 2")
        )
    np.testing.assert_array_equal(mesh.triangles, [(0, 1, 2), (0, 2, 3)])


@pytest.mark.parametrize("mtl", ["newmtl scan\nmap_Kd skin.png\n", "map_Kd skin.png\n"])
def test_one_material_needs_no_usemtl(load, save, mtl):
    save("b.mtl", mtl)
    np.testing.assert_array_equal(load("a.obj", FACE.format("")).texture, TEXTURE)


def test_two_materials_need_one(load, save):
    save("b.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0\n")
    with pytest.warns(UserWarning, match="no usemtl line to choose among the 2 materials"):
        assert load("a.obj", FACE.format("")).colors is None


@pytest.mark.parametrize("color", [(2, 1, 1), (255, 0, 0)])
def test_kd_is_as_written(load, save, color):
    save("b.mtl", "newmtl a\n" + rows("Kd ", [color]))
    np.testing.assert_array_equal(load("a.obj", FACE.format("usemtl a")).colors, [color] * 4)


@pytest.mark.parametrize(("top", "scale"), [(2.5, 1), (2, 1), (3, 255)])
@pytest.mark.parametrize("name", ["a.obj", "a.ply"])
def test_vertex_colours_count_to_255_only_if_whole_and_above_2(load, name, top, scale):
    colors = np.array([[top, 1, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]])
    table = np.hstack([QUAD, colors])
    columns = "z\n" + "".join(f"property float {x}\n" for x in ("red", "green", "blue"))
    ply = ascii_ply(table, [range(4)]).replace("z\n", columns)
    mesh = load(name, ply if name == "a.ply" else rows("v ", table) + "f 1 2 3 4\n")
    np.testing.assert_allclose(mesh.colors, colors / scale, rtol=1e-6)


def test_vertices_with_no_colour_are_white_beside_those_with_one(load):
    obj = rows("v ", QUAD[:3]) + rows("v ", [(*point, 1, 0, 0) for point in QUAD])
    mesh = load("a.obj", obj + "f 1 2 3\nf 4 5 6 7\n")
    np.testing.assert_array_equal(mesh.colors, [[1, 1, 1]] * 3 + [[1, 0, 0]] * 4)


@pytest.mark.parametrize("word", ["nan", "-inf", "1e99"])
def test_a_colour_that_is_not_finite(load, save, word):
    obj = rows("v ", [(*point, 1, 0, 0) for point in QUAD]).replace("1 0 0\n", f"{word} 0 0\n", 1)
    with pytest.warns(UserWarning, match="vertex colours are not finite"):
        mesh = load("a.obj", obj + "f 1 2 3 4\n")
    np.testing.assert_array_equal(mesh.colors, [[1, 1, 1]] + [[1, 0, 0]] * 3)
    save("b.mtl", f"newmtl a\nKd {word} 0 0\n")
    with pytest.warns(UserWarning, match="line 2 of 'b.mtl' is left out: it is not finite"):
        assert load("a.obj", FACE.format("usemtl a")).colors is None


def test_a_part_keeps_its_normals_beside_one_with_none(load):
    obj = rows("v ", QUAD) + "vn 0 1 0\nusemtl a\nf 1//1 2//1 3//1\nusemtl b\nf 1 3 4\n"
    np.testing.assert_array_equal(load("a.obj", obj).normals, [[0, 1, 0]] * 3 + [[0, 0, 0]] * 3)


@pytest.mark.parametrize("between", [" ", "\nmtllib "])
def test_the_first_material_file_wins_and_a_missing_one_loses_no_other(load, save, between):
    save("b.mtl", "newmtl a\nKd 1 0 0\n")
    save("c.mtl", "newmtl a\nKd 0 0 1\n")
    obj = FACE.format("usemtl a").replace("b.mtl", between.join(["absent.mtl", "b.mtl", "c.mtl"]))
    with pytest.warns(UserWarning, match="material file 'absent.mtl' was not found"):
        np.testing.assert_array_equal(load("a.obj", obj).colors, [[1, 0, 0]] * 4)


@pytest.mark.parametrize(
    ("pixel", "form", "wanted"),
    [
        (np.float32(0.5), "TIFF", np.float32(0.5)),
        (np.float32(3), "PPM", np.float32(3)),
        (np.uint16(0x8080), "TIFF", np.uint8(128)),
        (np.uint16(0x8080), "PPM", np.uint8(128)),
        (np.int32(2**30), "TIFF", np.uint8(128)),
    ],
)
def test_images_of_wide_numbers(load, save, pixel, form, wanted):
    Image.fromarray(np.full((2, 2), pixel)).save(file := io.BytesIO(), form)
    save("skin.png", file.getvalue())
    np.testing.assert_array_equal(
        load("a.obj", OBJ).texture, np.full((2, 2, 3), wanted), strict=True
    )


@pytest.mark.parametrize("name", ["a.obj", "a.ply", "a.stl"])
@pytest.mark.parametrize(
    ("corner", "dtype"), [((500000.1, 5400000.0, 0), np.float64), ((10.1, 54.1, 0), np.float32)]
)
def test_vertices_are_float64_only_where_float32_loses_the_shape(load, name, corner, dtype):
    points = 0.2 * np.float64(QUAD) + corner
    header = ply_header("binary_little_endian", points, [0]).replace("float", "double")
    contents = {
        "a.obj": rows("v ", points) + "f 1 2 3 4\n",
        "a.ply": header.encode() + points.tobytes() + struct.pack("<B4i", 4, 0, 1, 2, 3),
        "a.stl": f"solid\nouter loop\n{rows('vertex ', points)}endloop\nendsolid\n",
    }
    np.testing.assert_array_equal(load(name, contents[name]).vertices, dtype(points), strict=True)


def test_names_in_windows_1252_are_not_taken_for_another_script(save):
    save("grün.png", png())
    save("b.mtl", "newmtl grün\nmap_Kd grün.png\n".encode("cp1252"))
    path = save("a.obj", b"# \x83\x81\x83\x62\n" + FACE.format("usemtl grün").encode("cp1252"))
    np.testing.assert_array_equal(glr.io.load_mesh(path).texture, TEXTURE)
