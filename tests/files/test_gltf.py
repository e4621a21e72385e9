"""glTF gives what its specification says."""

import io
import math
import sys

import DracoPy
import meshoptimizer
import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from files.gltf_builder import QUAD, QUAD_CORNERS, QUAD_INDICES, Gltf
from files.samples import TEXTURE, glb, png
from support import scenes

pytestmark = pytest.mark.filterwarnings("error")

UV = QUAD[:, :2].copy()
UP = np.float32([[0, 0, 1]] * 4)
QUARTER_TURN = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]  # About z.


@pytest.fixture
def file():
    return Gltf()


@pytest.fixture
def read(save, file):
    return lambda reader=glr.io.load_mesh: reader(save("a.gltf", file.encode()))


def assert_corners(mesh, wanted, tolerance=1e-6):
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], wanted, atol=tolerance)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i1", "i2"])
def test_normalized_integers(file, read, dtype):
    limits = np.iinfo(dtype)
    stored = np.array([[0, limits.max], [limits.min, 51], [0, 0], [0, 0]], dtype)
    file.show(file.primitive({"TEXCOORD_0": file.accessor(stored, normalized=True)}))
    wanted = [[0, 1], [-1 if limits.min else 0, 51 / limits.max]]
    np.testing.assert_allclose(read().uv[:2], wanted, rtol=1e-6)


@pytest.mark.parametrize(("is_normalized", "scale"), [(True, 1), (False, 1 / 32767)])
def test_quantized_and_interleaved_data(file, read, is_normalized, scale):
    rows = np.zeros(4, [("p", "i2", 4), ("n", "i1", 4)])
    rows["p"][:, :3], rows["n"][:, 2] = QUAD * 32767, 127
    view = file.view(rows.tobytes()[:-1], byteStride=12)  # The last row needs no padding.
    positions = file.header(rows["p"][:, :3], bufferView=view, normalized=is_normalized)
    normals = file.header(rows["n"][:, :3], bufferView=view, byteOffset=8, normalized=True)
    file.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    file.show(file.primitive({"POSITION": positions, "NORMAL": normals}), scale=[scale] * 3)
    assert_corners(mesh := read(), QUAD_CORNERS)
    np.testing.assert_allclose(mesh.normals, UP)


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_positions(file, read, has_base):
    make = file.accessor if has_base else file.header
    positions = make(QUAD, sparse=file.sparse([1, 3], [[5, 0, 0], [0, 7, 0]]))
    file.show(file.primitive({"POSITION": positions}))
    wanted = [[0, 0, 0], [5, 0, 0], [has_base, has_base, 0], [0, 7, 0]]
    np.testing.assert_array_equal(read().vertices, wanted)


@pytest.mark.parametrize(
    ("mode", "order", "wanted"),
    [(5, [0, 1, 3, 2], [[0, 1, 3], [1, 2, 3]]), (6, [0, 1, 2, 3], [[0, 1, 2], [0, 2, 3]])],
)
@pytest.mark.parametrize("is_indexed", [True, False])
def test_strips_and_fans(file, read, mode, order, wanted, is_indexed):
    if is_indexed:
        file.show(file.primitive(indices=np.uint8(order), mode=mode))
    else:
        file.show(file.primitive({"POSITION": QUAD[order]}, None, mode=mode))
    assert_corners(read(), QUAD[wanted])


def test_primitives_that_share_an_accessor_keep_only_their_own_vertices(file, read):
    shared = {"POSITION": file.accessor(np.tile(QUAD, (50, 1)))}
    file.show(*(file.primitive(shared, QUAD_INDICES + 4 * n) for n in range(50)))
    mesh = read()
    assert len(mesh.vertices) == 200
    assert_corners(mesh, np.tile(QUAD_CORNERS, (50, 1, 1)))


def test_morph_targets_take_the_weights_of_the_node_or_else_the_mesh(file, read):
    lift = file.header(QUAD, sparse=file.sparse([2], [[0, 0, 4]]))
    targets = [
        {"POSITION": lift},
        {"POSITION": file.accessor(QUAD), "NORMAL": file.accessor(-2 * UP)},
    ]
    file.show(file.primitive({"NORMAL": UP}, targets=targets), mesh={"weights": [0.5, 0]})
    file.add("nodes", mesh=0, weights=[0, 1])
    lifted = QUAD + np.outer([0, 0, 2, 0], [0, 0, 1])
    np.testing.assert_array_equal((mesh := read()).vertices, [*lifted, *2 * QUAD])
    np.testing.assert_array_equal(mesh.normals, [*UP, *-UP])


def test_a_skin_follows_its_joints_and_not_its_node(file, read):
    joints = [
        file.add("nodes", translation=[0, 0, 3], children=[1]),
        file.add("nodes", scale=[4] * 3),
    ]
    inverses = np.float32([np.eye(4), np.eye(4)])
    inverses[1, 3, 0] = -1  # Matrices are stored column by column.
    file.add("skins", joints=joints, inverseBindMatrices=file.accessor(inverses))
    weights = np.uint8([[255, 0, 0, 0], [0, 255, 0, 0], [51, 204, 0, 0], [255, 0, 0, 0]])
    skinned = {
        "JOINTS_0": np.uint8([[0, 1, 9, 9]] * 4),
        "WEIGHTS_0": file.accessor(weights, normalized=True),
    }
    file.show(file.primitive(skinned), skin=0, scale=[0.01] * 3)
    wanted = [[0, 0, 3], [0, 0, 3], [0.2, 3.4, 3], [0, 1, 3]]
    np.testing.assert_allclose(read().vertices, wanted, atol=1e-6)


def test_gpu_instances_lie_within_their_node(file, read):
    attributes = {
        "TRANSLATION": file.accessor(np.float32([[0, 0, 0], [5, 0, 0]])),
        "ROTATION": file.accessor(np.float32([[0, 0, 0, 1], QUARTER_TURN])),
        "SCALE": file.accessor(np.float32([[1, 1, 1], [2, 1, 1]])),
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.show(file.primitive(), scale=[1, 10, 1], extensions=instancing)
    second = [[5, 0, 0], [5, 20, 0], [4, 20, 0], [4, 0, 0]]
    np.testing.assert_allclose(read().vertices, [*QUAD * [1, 10, 1], *second], atol=1e-5)


def test_a_sheared_and_mirrored_node_keeps_its_normals_outward(file, read):
    matrix = np.array([[1, 0, 0, 2], [0, -1, 0, 0], [1, 0, 3, 0], [0, 0, 0, 1]])
    file.show(file.primitive({"NORMAL": UP}), matrix=matrix.T.reshape(-1).tolist())
    a, b, c = (mesh := read()).vertices[mesh.triangles[0]]
    np.testing.assert_allclose(np.cross(b - a, c - a), [-1, 0, 1])
    np.testing.assert_allclose(mesh.normals[0], [-(0.5**0.5), 0, 0.5**0.5], atol=1e-6)
    assert mesh.vertices[:, 0].min() == 2


def test_only_the_visible_nodes_of_the_default_scene_are_shown(file, read):
    file.show(file.primitive())
    file.add("nodes", mesh=0, translation=[0, 0, 1])
    file.add("nodes", children=[3], extensions={"KHR_node_visibility": {"visible": False}})
    file.add("nodes", mesh=0)
    file.tree |= {"scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1, 2]}]}
    assert_corners(read(), QUAD_CORNERS + np.float32([0, 0, 1]))


def test_a_chain_of_nodes_deeper_than_pythons_stack(file, read):
    file.show(file.primitive())
    for child in range(5000):
        file.add("nodes", children=[child], translation=[0, 0, 1])
    assert_corners(read(), QUAD_CORNERS + np.float32([0, 0, 5000]))


def test_a_texture_takes_its_own_coordinates_and_transform(file, read):
    placing = {"offset": [0.5, 0.25], "rotation": math.pi / 2, "scale": [2, 3]}
    info = {"texCoord": 1, "extensions": {"KHR_texture_transform": placing}}
    coordinates = {"TEXCOORD_0": 0 * UV, "TEXCOORD_1": UV}
    file.show(file.primitive(coordinates, material=file.material(png(), info)))
    wanted = [[0.5, 0.25], [0.5, -1.75], [3.5, -1.75], [3.5, 0.25]]
    np.testing.assert_allclose((mesh := read()).uv, wanted, atol=1e-6)
    np.testing.assert_array_equal(mesh.texture, TEXTURE)


def test_a_primitive_with_no_normals_is_flat(file, read, engine):
    shape = scenes.octahedron()
    file.show(file.primitive({"POSITION": shape.vertices}, np.uint8(shape.triangles.reshape(-1))))
    found, wanted = (
        glr.render_mesh(
            mesh, scenes.camera(), (16, 16), outputs="normal", shading=way, engine=engine
        )
        for mesh, way in [(read(), "auto"), (shape, "flat")]
    )
    scenes.assert_close(found["normal"], wanted["normal"])


def test_all_colours_are_encoded_as_textures_are(file, read):
    grey = file.material(png(np.full((1, 1, 3), 128, np.uint8)))
    dark = file.material(factor=(0.0015, 0.005, 0.3))
    file.show(
        file.primitive({"TEXCOORD_0": UV}, material=grey),
        file.primitive(material=file.material(factor=[0.2159] * 3)),
        file.primitive(
            {"COLOR_0": np.full((4, 4), 0.4318, "f4")}, material=file.material(factor=[0.5] * 3)
        ),
        file.primitive(material=dark),
    )
    mesh = read()
    colors = mesh.colors * glr.texture(mesh.texture, mesh.uv[None])[0]
    np.testing.assert_allclose(colors[:12], 128 / 255, atol=1e-4)
    np.testing.assert_allclose(colors[12], [0.019380, 0.061008, 0.583831], atol=2e-6)


def test_textures_that_differ_only_in_their_palette(file, read):
    def paletted(color):
        image = Image.new("P", (2, 2))
        image.putpalette(color)
        image.save(encoded := io.BytesIO(), "PNG")
        return file.primitive({"TEXCOORD_0": UV}, material=file.material(encoded.getvalue()))

    file.show(paletted([255, 0, 0]), paletted([0, 0, 255]))
    found = [mesh.texture[0, 0].tolist() for mesh in read(glr.io.load_meshes)]
    assert found == [[255, 0, 0], [0, 0, 255]]


def test_materials_that_share_an_image_share_its_array(file, read):
    file.show(*(file.primitive({"TEXCOORD_0": UV}, material=file.material(png())) for _ in "ab"))
    first, second = read(glr.io.load_meshes)
    assert first.texture is second.texture


def test_specular_glossiness_gives_its_diffuse_colour(file, read):
    older = {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [0, 1, 0, 1]}}
    file.show(file.primitive(material=file.material(factor=(1, 0, 0), extensions=older)))
    np.testing.assert_array_equal(read().colors, [[0, 1, 0]] * 4)


@pytest.mark.parametrize(
    ("material", "message"),
    [
        ({"alphaMode": "MASK", "name": "leaf"}, "the alpha of 'leaf' is left out"),
        ({"image": png(), "sampler": {"wrapT": 33071}}, "the sampler of material 0 is left out"),
        ({"image": png(), "sampler": {"magFilter": 9728}}, "the sampler of material 0"),
        ({"image": png(), "info": {"texCoord": 1}}, "have no TEXCOORD_1"),
    ],
)
def test_what_a_mesh_cannot_hold_is_named(file, read, material, message):
    file.show(file.primitive({"TEXCOORD_0": UV}, material=file.material(**material)))
    with pytest.warns(UserWarning, match=message):
        assert_corners(read(), QUAD_CORNERS)


def test_lines_beside_triangles_are_named(file, read):
    file.show(file.primitive(), file.primitive(mode=1))
    with pytest.warns(UserWarning, match="points and lines are left out"):
        assert_corners(read(), QUAD_CORNERS)


def show_draco(file):
    data = DracoPy.encode(
        QUAD,
        QUAD_INDICES.reshape(2, 3),
        preserve_order=True,
        generic_attributes={7: np.uint16(UV * 65535)},
    )
    (position,) = {each["unique_id"] for each in DracoPy.decode(data).attributes} - {7}
    packed = {"bufferView": file.view(data), "attributes": {"POSITION": position, "TEXCOORD_0": 7}}
    headers = {
        "POSITION": file.header(QUAD),
        "TEXCOORD_0": file.header(np.uint16(UV), normalized=True),
    }
    file.show(file.primitive(headers, None, extensions={"KHR_draco_mesh_compression": packed}))


def show_meshopt(file, **changes):
    def packed(array, data, stride, mode, **more):
        entry = {**file.span(data), "byteStride": stride, "count": len(array), "mode": mode, **more}
        extensions = {"EXT_meshopt_compression": entry | changes}
        view = file.add("bufferViews", buffer=1, byteLength=array.nbytes, extensions=extensions)
        return file.header(array, bufferView=view)

    file.tree |= {
        "buffers": [{"byteLength": 99}],
        "extensionsRequired": ["EXT_meshopt_compression"],
    }
    halves = np.uint32(2 * QUAD) | 0xFF << 24  # A mantissa, under an exponent of -1.
    encode = meshoptimizer.encode_vertex_buffer
    attributes = {
        "POSITION": packed(QUAD, encode(halves, 4, 12), 12, "ATTRIBUTES", filter="EXPONENTIAL"),
        "TEXCOORD_0": packed(UV, encode(UV, 4, 8), 8, "ATTRIBUTES"),
    }
    indices = meshoptimizer.encode_index_buffer(np.uint32(QUAD_INDICES), 6, 4)
    primitive = file.primitive(attributes, None)
    file.show(primitive | {"indices": packed(QUAD_INDICES, indices, 2, "TRIANGLES")})


@pytest.mark.parametrize(
    ("show", "library"), [(show_draco, "DracoPy"), (show_meshopt, "meshoptimizer")]
)
def test_compressed_meshes(file, read, monkeypatch, show, library):
    show(file)
    assert_corners(mesh := read(), QUAD_CORNERS, 1e-3)
    np.testing.assert_array_equal(mesh.uv, UV)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=f"needs {library}; install .*compressed"):
        read()


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"byteStride": 6}, "meshopt has no mode"), ({"byteLength": 9}, "meshopt data is damaged")],
)
def test_damaged_meshopt_data(file, read, changes, message):
    show_meshopt(file, **changes)
    with pytest.raises(ValueError, match=message):
        read()


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        (None, {"asset": {"version": "1.0"}}, "glTF version 1.0"),
        (None, {"asset": {}, "meshes": {"box": {}}}, "glTF version 1.0"),
        (None, {"extensionsRequired": ["KHR_materials_fur"]}, "requires KHR_materials_fur"),
        ("nodes", {"children": [0]}, "a node contains itself"),
        ("nodes", {"mesh": -1}, r"names meshes\[-1\], but has 1"),
        ("nodes", {"scale": [1, 1]}, "'scale' must hold 3 numbers"),
        ("accessors", {"count": 5}, "5 rows of accessor 0 do not fit"),
        ("accessors", {"count": 3}, "names a vertex beyond the 3"),
        ("accessors", {"byteOffset": -4}, "'byteOffset' must be a whole number"),
        ("accessors", {"type": "VEC2"}, "accessor 0 is a VEC2"),
        ("bufferViews", {"byteLength": 999}, "runs past the end of buffer 0"),
        ("meshes", {"primitives": [{}]}, "'attributes' is missing"),
    ],
)
def test_refusals_name_their_cause(file, read, kind, changes, message):
    file.show(file.primitive())
    (file.tree[kind][0] if kind else file.tree).update(changes)
    with pytest.raises(ValueError, match=f"load_mesh: .*a.gltf.*{message}"):
        read()


def test_a_binary_file_of_version_1(load):
    with pytest.raises(ValueError, match=r"glTF version 1\.0"):
        load("a.glb", glb("{}").replace(b"glTF\2", b"glTF\1"))
