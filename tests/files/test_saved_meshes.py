"""Files as people save them give what a clean file gives, or a message that names the cause."""

import base64
import json
import re
import struct
import unicodedata

import numpy as np
import pytest
import shapely
from PIL import Image

import tf_glrender as glr
from files.samples import (
    CORNERS,
    FACETS,
    MTL,
    OBJ,
    POINTS,
    SAVED,
    STL,
    SVG,
    TEXTS,
    TEXTURE,
    URL,
    WHOLE,
    ascii_ply,
    assert_same,
    binary_ply,
    binary_stl,
    glb,
    gltf,
    ply_header,
    png,
    rows,
)
from tf_glrender._cli import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_the_clean_files_hold_what_they_say(load):
    for name in ("a.obj", "a.ply", "a.stl"):
        mesh = load(name, TEXTS[name])
        np.testing.assert_array_equal(mesh.vertices[mesh.triangles], CORNERS)
    np.testing.assert_array_equal(load("a.obj", OBJ).texture, TEXTURE)
    np.testing.assert_array_equal(load("a.svg", SVG).shapes[0].color, [[1, 0, 0, 1]] * 2)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("way", SAVED)
def test_text_however_it_is_saved(load, name, way):
    assert_same(load(f"Ä 模型 {name.upper()}", SAVED[way](TEXTS[name])), load(name, TEXTS[name]))


@pytest.mark.parametrize("way", SAVED)
def test_an_mtl_saved_otherwise_than_its_obj(load, save, way):
    clean = load("a.obj", OBJ)
    save("pâte.png", png())
    save("a.mtl", SAVED[way](MTL.replace("skin", "pâte")))
    assert_same(load("a.obj", OBJ), clean)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("f 4/1/1 3/2/1 5/2/1", "f -2/-2/-1 -3/-1/-1 -1/-1/-1\nv 9 9 9\nvt 9 9\nvn 1 0 0"),
        ("3/2/1 5/2/1", "3/2/1 \\\n 5/2/1 # the roof"),
        ("# café", "# mtllib from C:\\models\\"),
        ("v 2 0 0", "V 2. +0 0E0 1.0"),
        ("vt 1 0.5", "vt 1 .5 0\ng roof\ns off\nl 1 2"),
        ("a.mtl", ".\\A.MTL # materials"),
        ("a.mtl", "my materials.mtl"),
        ("a.mtl", '"my materials.mtl"'),
        ("a.mtl", "empty.mtl a.mtl"),
        ("a.mtl", "empty.mtl\nmtllib a.mtl"),
        ("a.mtl", "materials\\inner.mtl"),
    ],
)
def test_other_spellings_of_an_obj(load, save, old, new):
    save("my materials.mtl", MTL)
    save("empty.mtl", "")
    save("materials/inner.mtl", MTL.replace("skin", "inner"))
    save("materials/inner.png", png())
    assert_same(load("a.obj", OBJ.replace(old, new)), load("a.obj", OBJ))


def test_obj_faces_with_and_without_coordinates_and_colours_up_to_255(load):
    colored = rows("v ", [(*point, 255, 51, 0) for point in POINTS])
    mesh = load("a.obj", colored + "vt 1 1\nvn 0 0 1\nf 4 3 5\nf 1/1/1 2/1/1 3/1/1 4/1/1\n")
    np.testing.assert_array_equal(mesh.vertices[mesh.triangles], CORNERS)
    np.testing.assert_array_equal(mesh.uv[mesh.triangles[1:]], [[[1, 0]] * 3] * 2)
    np.testing.assert_allclose(mesh.colors, [[1, 0.2, 0]] * len(mesh.vertices))
    assert mesh.normals is None


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("maps\\old wood.png", "maps/old wood.png"),
        (".\\\\Maps\\\\WOOD.PNG", "maps/wood.png"),
        ("..\\maps\\wood.png", "maps/wood.png"),
        ("C:\\Users\\Zoë\\My Model\\maps\\skin.png", "maps/skin.png"),
        ("\\\\server\\share\\wood.png", "wood.png"),
        ("/home/absent/wood.png", "wood.png"),
        ("{folder}/model/maps/wood.png", "maps/wood.png"),
        ("file:///C:/maps/old%20wood.png", "old wood.png"),
        ('"wood #2.png"', "wood #2.png"),
        ("-bm 0.5 -s 1 1 1 -clamp on -mm 0 1 2 wood.png # oak", "2 wood.png"),
        ("木é.png", unicodedata.normalize("NFD", "木é.png")),
        ("é.png", "\udce9.png"),
    ],
)
def test_texture_paths(load, save, tmp_path, written, on_disk):
    save(on_disk, png(TEXTURE + 1))
    save("a.mtl", MTL.replace("skin.png", written.format(folder=tmp_path)))
    np.testing.assert_array_equal(load("a.obj", OBJ).texture, TEXTURE + 1)


def test_a_texture_is_scaled_and_offset(load, save):
    save("a.mtl", MTL.replace("skin", "-s 2 4 1 -o -0.5 skin"))
    mesh = load("a.obj", OBJ)
    np.testing.assert_array_equal(mesh.uv[mesh.triangles[0, :2]], [[-0.5, 0], [1.5, -1]])


def test_a_16_bit_texture_is_scaled(load, save):
    save("skin.png", png(np.array([[0, 0x8080, 0xFFFF]], np.uint16)))
    assert load("a.obj", OBJ).texture[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.png", "was not found"),
        (f"{URL}/wood.png", "is a URL"),
        ("cut.png", "cannot be read"),
        ("a.mtl", "cannot be read"),
        ("TWIN.png", "could be any of"),
    ],
)
def test_a_missing_texture_warns_and_the_colour_stays(load, save, name, cause):
    for other in ("cut.png", "twin.png", "Twin.png"):
        save(other, png()[:45])
    save("a.mtl", MTL.replace("skin.png", name))
    with pytest.warns(UserWarning, match=f"load_mesh: .*a.obj.*'{name}' {cause}") as caught:
        mesh = load("a.obj", OBJ)
    assert [warning.filename for warning in caught] == [load.__code__.co_filename]
    assert mesh.texture is None
    np.testing.assert_array_equal(mesh.colors, [[1, 0.5, 0]] * len(mesh.vertices))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (OBJ.replace("a.mtl", "absent.mtl"), "material file 'absent.mtl' was not found"),
        (OBJ.replace("a.mtl", f"{URL}/b.mtl"), "b.mtl' is a URL"),
        (OBJ.replace("a.mtl", "commas.mtl"), "line 2 of 'commas.mtl' .*'0,5' is not a number"),
        (OBJ.replace("Matière", "Other"), "'Other #1'.* are not in .*a.mtl"),
        (re.sub(r"/\d/\d", "", OBJ), "'skin.png' have no texture coordinates"),
        (OBJ.replace("usemtl", "f 1 2\nusemtl"), "fewer than 3 corners, first on line 11"),
        (OBJ.replace("usemtl", "v 9 9 9\nusemtl").rstrip(), "may be cut off"),
        (OBJ + "surf 0 1 0 1 1 2 3 4\n", "free-form surfaces"),
    ],
    ids=["mtl", "url", "colour", "material", "uv", "edge", "cut", "surface"],
)
def test_what_an_obj_loses_is_named(load, save, content, message):
    save("commas.mtl", MTL.replace("0.5", "0,5"))
    with pytest.warns(UserWarning, match=message) as caught:
        mesh = load("a.obj", content)
    assert len(caught) == 1
    np.testing.assert_array_equal(mesh.vertices[mesh.triangles], CORNERS)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("order", "<>")
def test_a_binary_ply_with_mixed_polygons_whose_data_starts_with_a_line_feed(load, end, order):
    points = [(struct.unpack(f"{order}f", b"\n\r\n\n")[0], 0, 0), *POINTS[1:]]
    assert_same(load("a.ply", binary_ply(end, order, points)), load("a.ply", ascii_ply(points)))


def test_a_ply_with_colours_and_textures_for_each_face(save):
    more = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue", "texnumber"))
    more += "property list uchar float texcoord\ncomment TextureFile maps\\SKIN.png\n"
    faces = "3 3 2 4 255 0 0 0 6 0 0 1 0 1 1\n4 0 1 2 3 0 0 255 1 8 0 0 0 0 0 0 0 0\n"
    header = ply_header("ascii", more=more + "comment TextureFile absent.png\n")
    with pytest.warns(UserWarning, match="'absent.png' was not found"):
        roof, wall = glr.io.load_meshes(save("a.ply", header + rows("", POINTS) + faces))
    np.testing.assert_array_equal(roof.texture, TEXTURE)
    np.testing.assert_array_equal(roof.uv[roof.triangles], [[[0, 1], [1, 1], [1, 0]]])
    np.testing.assert_array_equal(wall.vertices[wall.triangles], CORNERS[1:])
    np.testing.assert_array_equal(wall.colors, [[0, 0, 1]] * 4)


@pytest.mark.parametrize(
    "content",
    [
        binary_stl(),
        binary_stl(b"\xef\xbb\xbf\xff") + b"\0\r\n",
        binary_stl(b"\0" * 80),
        STL.upper(),
        "".join(f"solid\n{facet}endsolid\n" for facet in FACETS),
    ],
    ids=["solid", "padded", "zeros", "capitals", "several"],
)
def test_other_forms_of_an_stl(load, content):
    assert_same(load("a.stl", content), load("a.stl", STL))


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (2, 1), (4, 0), (2, 4)],
        [(0, 0), (1, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)],
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
    ],
    ids=["dart", "u", "hole"],
)
@pytest.mark.parametrize("name", ["a.obj", "a.ply"])
def test_a_concave_polygon_is_covered_once_from_any_corner_and_side(load, outline, name):
    wanted = shapely.Polygon(outline).buffer(0)
    points, count = [(x, 2 * x, y) for x, y in outline], len(outline)
    faces = [np.roll(range(count)[::step], n) for step in (1, -1) for n in range(count)]
    obj = rows("v ", points) + rows("f ", faces, add=1)
    mesh = load(name, obj if name == "a.obj" else ascii_ply(points, faces))
    for index, corners in enumerate(np.split(mesh.vertices[mesh.triangles, ::2], len(faces))):
        triangles = [each for each in shapely.polygons(corners) if each.area]
        assert shapely.union_all(triangles).equals(wanted)
        assert sum(each.area for each in triangles) == wanted.area
        assert {each.exterior.is_ccw for each in triangles} == {index < count}


def test_a_gltf_finds_its_files(load, save):
    text, buffer = gltf("my%20data.BIN", "maps\\p%C3%A2te.png")
    save("my data.bin", buffer)
    save("maps/pâte.png", png())
    mesh = load("a.gltf", text.encode("utf-16"))
    assert_same(mesh, load("a.gltf", gltf()[0]))
    np.testing.assert_array_equal(mesh.texture, TEXTURE)


@pytest.mark.parametrize("number", [int, float])
def test_a_gltf_with_whole_numbers_in_either_form(load, number):
    text = gltf()[0].replace('"baseColorT', '"baseColorFactor": [1, 0, 1, 1], "baseColorT')
    mesh = load("a.gltf", json.dumps(json.loads(text, parse_int=number)))
    assert_same(mesh._replace(colors=None), load("a.gltf", gltf()[0]))
    np.testing.assert_array_equal(mesh.colors, [[1, 0, 1]] * 3)


@pytest.mark.parametrize(("name", "pack"), [("a.gltf", str), ("a.glb", glb)])
def test_a_gltf_opens_no_url_and_no_buffer_outside_its_folder(load, save, name, pack):
    save("../private.bin", gltf()[1])
    for uri, cause in [
        (f"{URL}/a.bin", "is a URL"),
        ("absent.bin", "was not found"),
        ("../private.bin", "is outside its folder"),
    ]:
        with pytest.raises(ValueError, match=f"{name}' cannot be read: its buffer '{uri}' {cause}"):
            load(name, pack(gltf(uri)[0]))
    with pytest.warns(UserWarning, match="a.png' is a URL"):
        assert load(name, pack(gltf(image=f"{URL}/a.png")[0])).texture is None


@pytest.mark.parametrize("length", [4, 45])
def test_a_damaged_embedded_texture_warns(load, length):
    image = f"data:image/png;base64,{base64.b64encode(png()[:length]).decode()}"
    with pytest.warns(UserWarning, match="an embedded texture cannot be read"):
        assert load("a.gltf", gltf(image=image)[0]).texture is None


@pytest.mark.parametrize("name", WHOLE)
def test_a_file_that_is_cut_off_is_never_partly_read(load, name):
    load(name, WHOLE[name])
    for length in range(len(WHOLE[name]) - 1, 5, -7):
        with pytest.raises(ValueError, match=f"{name}.*cut off"):
            load(name, WHOLE[name][:length])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", OBJ.removesuffix("1/1\n"), "line 13: the last face is cut off"),
        ("a.obj", OBJ + "f 1 2", "line 14: the last face is cut off"),
        ("a.obj", OBJ + "v 1 2", "line 14: 'v 1 2' has too few numbers"),
        ("a.obj", OBJ + "v 1,5 2 3", "line 14: '1,5' is not a number .decimals need a point"),
        ("a.obj", OBJ + "f 0 1 2", "line 14: a face names vertex 0, .* from 1 to 5"),
        ("a.obj", OBJ + "f -6 1 2", "line 14: a face names vertex -6"),
        ("a.obj", OBJ + "f 1/3 2/1 3/1", "line 14: a face names texture coordinate 3"),
        ("a.obj", OBJ + "f a b c", "line 14: 'a' is not a corner"),
        ("a.obj", OBJ + "\0" * 9, "binary data"),
        ("a.ply", ascii_ply() + "3 0 1 2\n", "more than its header promises"),
        ("a.ply", ascii_ply().replace("float y", "real y"), "line 6: 'property real y'"),
        ("a.ply", ascii_ply().replace("face 2", f"face {10**12}"), "cut off"),
        ("a.ply", OBJ, "does not start with 'ply'"),
        ("a.stl", binary_stl()[:-1], "cut off after 2 of its 3 triangles"),
        ("a.stl", binary_stl() + binary_stl()[84:], "more than the 3 triangles"),
        ("a.stl", STL.replace("vertex 2.0 0.0 0.0\n", ""), "facet 2 is incomplete"),
        ("a.stl", "<html>Not found</html>", "no 'solid' line"),
        ("a.gltf", "[]", "its JSON is not an object"),
    ],
    ids=lambda value: value if len(value) < 20 and str(value).isprintable() else "",
)
def test_damage_is_named(load, name, content, message):
    with pytest.raises(ValueError, match=f"load_mesh: .*{name}' is not a valid .*{message}"):
        load(name, content)


def test_render_takes_such_files_and_warns_in_one_line(save, tmp_path, capsys):
    def render(name, content):
        words = ["render", str(save(name, content)), "-o", f"{tmp_path}/out.png"]
        assert main([*words, "--size", "16", "16", "--engine", "compute"]) == 0
        with Image.open(tmp_path / "out.png") as picture:
            return np.array(picture)

    np.testing.assert_array_equal(render("é.SVGZ", WHOLE["a.svgz"]), render("a.svg", SVG))
    save("a.mtl", MTL.replace("skin", "absent"))
    capsys.readouterr()
    red, _, blue = render("É.OBJ", SAVED["cr"](OBJ))[8, 8]
    assert red > blue
    assert re.fullmatch(r"warning: .*'absent.png' was not found.*\n", capsys.readouterr().err)
