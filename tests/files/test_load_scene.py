"""load_scene keeps what a file says of materials, instances, cameras and lights."""

import math

import numpy as np
import pytest

import tf_glrender as glr
from files.gltf_builder import QUAD, Gltf
from files.samples import png
from support.scenes import assert_close
from tf_glrender._core import operations

pytestmark = pytest.mark.filterwarnings("error")

UV = np.float32([[0, 1], [1, 1], [1, 0], [0, 0]])
LENS = glr.cameras.orthographic(0, 1, 0, 1, -1, 1).numpy()
FRONT, BEHIND = glr.Camera(np.eye(4), LENS), glr.Camera(np.eye(4), np.diag([-1, 1, -1, 1]) @ LENS)
BLACK_AND_WHITE = np.uint8([[[0, 0, 0], [255, 255, 255]]])
SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


@pytest.fixture
def file():
    return Gltf()


@pytest.fixture
def read(save, file):
    return lambda reader=glr.io.load_scene: reader(save("a.gltf", file.encode()))


@pytest.fixture
def read_mtl(save):
    def call(statements, **images):
        for name, image in images.items():
            save(f"{name}.png", png(np.uint8(image)))
        save("b.mtl", f"newmtl m\n{statements}\n")
        return glr.io.load_scene(save("b.obj", f"mtllib b.mtl\nusemtl m\n{SQUARE}"))

    return call


def picture(scene, output="color", camera=FRONT, **options):
    return glr.render_mesh(scene, camera, (8, 8), outputs=output, **options)[output].numpy()


def texture_of(file, image, **more):
    source = file.add("images", bufferView=file.view(png(np.uint8(image))))
    return {"index": file.add("textures", source=source), **more}


@pytest.mark.parametrize(("mode", "total"), [("OPAQUE", 64), ("MASK", 32), ("BLEND", 25.6)])
def test_alpha(file, read, mode, total):
    half = png(np.uint8([[[9, 9, 9, 0], [9, 9, 9, 255]]]))
    material = file.material(half, sampler={"wrapS": 33071}, alphaMode=mode, alphaCutoff=0.4)
    colors = np.float32([[1, 1, 1, 0.8]] * 4)
    file.show(file.primitive({"TEXCOORD_0": UV, "COLOR_0": colors}, material=material))
    assert picture(read(), "mask").sum() == pytest.approx(total)


@pytest.mark.parametrize(
    ("sampler", "row"),
    [
        ({"wrapS": 33071}, [0, 0.25, 0.75, 1, 1, 1, 1, 1]),
        ({"wrapS": 33648}, [0, 0.25, 0.75, 1, 1, 0.75, 0.25, 0]),
        ({"magFilter": 9728}, [0, 0, 1, 1, 0, 0, 1, 1]),
    ],
)
def test_samplers(file, read, sampler, row):
    material = file.material(png(BLACK_AND_WHITE), sampler=sampler)
    file.show(file.primitive({"TEXCOORD_0": UV * np.float32([2, 1])}, material=material))
    assert_close(picture(read())[3, :, 0], row)


@pytest.mark.parametrize("is_double", [True, False])
def test_from_behind_a_face_is_lit_or_not_there(file, read, is_double):
    file.show(file.primitive(material=file.material(doubleSided=is_double)))
    lights = glr.lights.Directional((0, 0, -1))
    assert picture(read(), camera=BEHIND, lights=lights).min() == pytest.approx(0.25 * is_double)
    assert picture(read(), "mask", BEHIND).max() == is_double


def test_every_value_and_texture_of_a_material(file, read):
    colour, data = [[[188, 255, 0]]], [[[51, 102, 204]]]
    placing = {"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}
    model = {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6}
    model["baseColorTexture"] = texture_of(file, colour)
    model["metallicRoughnessTexture"] = texture_of(file, data, **placing)
    material = file.add(
        "materials",
        pbrMetallicRoughness=model,
        normalTexture=texture_of(file, data, scale=0.7),
        occlusionTexture=texture_of(file, data, strength=0.8, texCoord=1),
        emissiveTexture=texture_of(file, colour),
        emissiveFactor=[1, 0.5, 1],
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    normals, tangents = np.float32([[0, 0, 1]] * 4), np.float32([[0, 1, 0, -1]] * 4)
    attributes = {"TEXCOORD_0": UV, "TEXCOORD_1": UV / 2, "NORMAL": normals, "TANGENT": tangents}
    file.show(file.primitive(attributes, material=material))
    scene = read()
    (found,) = scene.materials
    assert (found.metallic, found.roughness) == (0.5, 0.6)
    assert (found.normal_scale, found.occlusion_strength) == (0.7, 0.8)
    assert_close(picture(scene)[0, 0], np.array([4.1 * 0.5029, 2.2, 0]))
    assert [found.normal_texture.srgb, found.metallic_roughness_texture.srgb] == [False] * 2
    assert_close(found.metallic_roughness_texture.transform, [[1, 0, 0.5], [0, 1, 0]])
    assert_close(found.occlusion_texture.uv, UV / 2)
    assert_close(found.tangents, tangents)


def test_the_diffuse_texture_of_a_glossy_material_and_an_unlit_one(file, read):
    glossy = {"diffuseTexture": texture_of(file, [[[255, 188, 0]]]), "glossinessFactor": 0.25}
    extensions = {"KHR_materials_pbrSpecularGlossiness": glossy, "KHR_materials_unlit": {}}
    file.show(
        file.primitive({"TEXCOORD_0": UV}, material=file.add("materials", extensions=extensions))
    )
    assert_close(picture(read(), lights=[])[0, 0], [1, 0.5029, 0])
    assert (read().materials[0].metallic, read().materials[0].roughness) == (0, 0.75)


def test_an_extension_that_changes_the_look_gets_one_warning(file, read):
    neutral = {"KHR_materials_ior": {"ior": 1.5}, "KHR_materials_sheen": {}}
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    file.show(*(file.primitive(material=file.material(extensions=neutral | glass)) for _ in "ab"))
    with pytest.warns(UserWarning, match="KHR_materials_transmission is not drawn") as caught:
        read()
    assert len(caught) == 1
    assert caught[0].filename == __file__


def test_instances_and_images_stay_single(file, read, monkeypatch):
    image = file.add("images", bufferView=file.view(png(np.full((64, 64, 3), 99, np.uint8))))
    for number in range(40):
        sampler = file.add("samplers", wrapS=(10497, 33071)[number % 2])
        info = {"index": file.add("textures", source=image, sampler=sampler)}
        info["extensions"] = {"KHR_texture_transform": {"rotation": number}}
        material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": info})
        file.show(file.primitive({"TEXCOORD_0": UV}, material=material), translation=[0, 0, number])
    for number in range(30):
        file.add("nodes", mesh=0, translation=[number, 0, 0])
    scene = read()
    assert (len(scene.meshes), len(scene.instances.index)) == (40, 70)
    assert len({id(mesh.texture.image) for mesh in scene.meshes}) == 1
    calls, run = [], operations.call_without_gradient
    monkeypatch.setattr(
        operations, "call_without_gradient", lambda x, **y: calls.append(x) or run(x, **y)
    )
    assert_close(glr.image.to_srgb(picture(scene)), np.full((8, 8, 3), 99 / 255))
    assert calls == ["MipMaps"]


def test_cameras_and_lights(file, read):
    down = {"rotation": [-math.sqrt(0.5), 0, 0, math.sqrt(0.5)], "translation": [1, 2, 3]}
    lamps = [
        {"type": "directional", "intensity": math.pi},
        {"type": "point", "color": [1, 0.5, 0], "intensity": 2 * math.pi},
        {"type": "spot", "spot": {"innerConeAngle": 0.1}},
    ]
    file.tree["extensions"] = {"KHR_lights_punctual": {"lights": lamps}}
    for number in range(3):
        file.add("nodes", extensions={"KHR_lights_punctual": {"light": number}}, **down)
    lenses = {
        "perspective": {"yfov": 0.5, "aspectRatio": 2, "znear": 0.1},
        "orthographic": {"xmag": 2, "ymag": 3, "znear": 0, "zfar": 9},
    }
    for kind, lens in lenses.items():
        file.add(
            "nodes", camera=file.add("cameras", type=kind, **{kind: lens}), scale=[2, 2, 2], **down
        )
    file.show(file.primitive())
    scene = read()
    sun, bulb, spot = scene.lights
    assert_close(
        [sun.direction, sun.color, bulb.position, bulb.color],
        [[0, 1, 0], [1] * 3, [1, 2, 3], [2, 1, 0]],
    )
    assert_close(spot.target, [1, 1, 3])
    assert (spot.inner_angle, spot.outer_angle) == (0.1, math.pi / 4)
    assert_close(scene.cameras[0].view, glr.cameras.look_at((1, 2, 3), (1, 0, 3)))
    assert_close(scene.cameras[0].projection, glr.cameras.perspective(0.5, 2, 0.1, np.inf))
    assert_close(scene.cameras[1].projection, glr.cameras.orthographic(-2, 2, -3, 3, 0, 9))
    assert (picture(scene) == 1).all()  # Its lights shine only when they are asked to.


def test_a_far_node_keeps_its_place(file, read):
    file.show(file.primitive(), translation=[500000.125, 5400000.25, 0])
    view = glr.cameras.look_at((500000.625, 5400000.25, 0.5), (500000.625, 5400000.25, 0))
    assert picture(read(), "mask", glr.Camera(view, LENS)).sum() == 32


def test_the_values_of_an_mtl_file(read_mtl):
    scene = read_mtl("Kd 0.5 1 0\nKs 0.5 0.5 0.5\nNs 30\nKe 0 0 1\nd 0.25\nPm 0.3")
    (found,) = scene.materials
    assert (found.roughness, found.metallic, found.two_sided) == (0.5, 0.3, True)
    assert_close(picture(scene)[0, 0], 0.25 * np.array([0.21404, 1, 1]))
    (matte,) = read_mtl("Ks 0 0 0\nNs 30\nTr 1").materials
    assert matte == glr.PbrMaterial(two_sided=True)


def test_the_maps_of_an_mtl_file(read_mtl):
    scene = read_mtl(
        "Kd 0 0 0\nmap_Kd -s 2 1 -clamp on a.png\nmap_d b.png\nmap_Pr b.png\nmap_Bump -bm 2 c.png",
        a=BLACK_AND_WHITE,
        b=[[[51] * 3]],
        c=[[[128, 128, 255]]],
    )
    assert_close(picture(scene)[3, :, 0], 0.2 * np.array([0, 0.25, 0.75, 1, 1, 1, 1, 1]))
    assert scene.materials[0].metallic_roughness_texture.image.tolist() == [[[255, 51, 255]]]
    assert scene.materials[0].normal_scale == 2


@pytest.mark.parametrize(
    ("statement", "message"),
    [("bump a.png", "the height map 'a.png'"), ("d 0", "drawn opaque"), ("Ns high", "line 2")],
)
def test_what_an_mtl_file_loses_is_named(read_mtl, save, statement, message):
    with pytest.warns(UserWarning, match=message):
        assert picture(read_mtl(statement, a=BLACK_AND_WHITE), "mask").all()
    assert len(glr.io.load_mesh(save("c.obj", f"mtllib b.mtl\nusemtl m\n{SQUARE}")).triangles) == 2


@pytest.mark.parametrize("repeats", [1, 3, 1e7])
def test_load_mesh_gathers_textures_in_an_atlas(file, read, repeats):
    images = np.random.default_rng(0).integers(0, 256, (2, 4, 6, 3), np.uint8)
    for number, image in enumerate([*images, None]):
        material = file.material(None if image is None else png(image), factor=[1, 0.5, 1])
        uv = np.float32(UV * repeats ** (number == 1) - 2 * number)
        corners = np.float32(QUAD * [0.25, 1, 1] + [number / 4, 0, 0])
        file.show(file.primitive({"POSITION": corners, "TEXCOORD_0": uv}, material=material))
    whole, each = (
        glr.render_mesh(read(reader), FRONT, (64, 256))["color"]
        for reader in (glr.io.load_mesh, glr.io.load_meshes)
    )
    assert_close(whole, each, 0.02)
    assert read(glr.io.load_mesh).texture.size < 3000


def test_the_alpha_test_of_khronos_shows_its_green_marks_and_no_red_ones(data):
    view, lens = glr.cameras.look_at((0, 1, 9), (0, 1, 0)), glr.cameras.perspective(0.5, 2, 1, 20)
    scene = glr.io.load_scene(data / "gltf/AlphaBlendModeTest.glb")
    red, green, blue = glr.render_mesh(scene, glr.Camera(view, lens), (300, 600))["color"].numpy().T
    assert np.sum((green > 0.3) & (red < 0.1) & (blue < 0.1)) > 100
    assert not np.any((red > 0.3) & (green < 0.1))
