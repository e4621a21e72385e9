"""What save_mesh writes looks the same when it is read, by us and by trimesh."""

import json
import os

import numpy as np
import pytest
import tensorflow as tf
import trimesh

import tf_glrender as glr
from support import scenes
from support.scenes import assert_close

pytestmark = pytest.mark.filterwarnings("error")

GEM, BALL, CAMERA = scenes.octahedron(), glr.meshes.sphere(6), scenes.camera()
LIGHTS = [glr.lights.Directional((1, 2, 1)), glr.lights.Ambient(0.3)]
each_format = pytest.mark.parametrize("name", ["a.glb", "a.obj", "a.PLY", "a.stl"])


def waves(channels, seed=0):
    return np.float32(0.5 + 0.25 * (scenes.waves((8, 12), channels, seed) - 0.5))


def picture(mesh, camera=CAMERA, **options):
    return glr.render_mesh(mesh, camera, (32, 32), **options)["color"].numpy()


def assert_alike(found, wanted):
    assert np.ptp(wanted) > 0.3
    assert np.mean(np.abs(found - wanted) > 0.02) < 0.005


@each_format
def test_another_reader_finds_the_same_shape(tmp_path, name):
    padded = np.concatenate([GEM.triangles, [[-1, 0, 0], [0, 1, 6]]])
    vertices = tf.Variable([[*GEM.vertices, [np.nan, 0, 0]]])
    glr.io.save_mesh(tmp_path / name, glr.Mesh(vertices, tf.constant(padded)))
    for reader in glr.io.load_mesh, trimesh.load_mesh:
        found = reader(tmp_path / name)
        faces = found.triangles if reader is glr.io.load_mesh else found.faces
        np.testing.assert_allclose(found.vertices[faces], GEM.vertices[GEM.triangles], atol=1e-7)


@pytest.mark.parametrize("name", ["a.glb", "a.obj", "a.ply"])
def test_bare_meshes_keep_their_encoded_colours(tmp_path, name):
    meshes = [GEM._replace(vertices=GEM.vertices + 0.3), BALL._replace(texture=waves(3))]
    glr.io.save_mesh(tmp_path / name, meshes)
    assert_alike(picture(glr.io.load_meshes(tmp_path / name)), picture(meshes))
    glr.io.save_mesh(tmp_path / name, meshes[1])
    visual = trimesh.load_mesh(tmp_path / name).visual
    image = getattr(visual.material, "baseColorTexture", None) or visual.material.image
    np.testing.assert_allclose(np.array(image) / 255, waves(3), atol=0.002)


def rich_scene(**more):
    glazed = glr.PbrMaterial(
        (0.9, 0.8, 1),
        0.7,
        0.8,
        (0.2, 0.1, 0),
        0.9,
        alpha="blend",
        metallic_roughness_texture=waves(3, 1),
        normal_texture=waves(3, 2) + np.float32([0, 0, 0.2]),
        emission_texture=glr.Texture(waves(3, 3), srgb=True),
        normal_scale=0.5,
        two_sided=True,
    )._replace(**more)
    poses = np.tile(np.diag([0.6, 0.6, 0.6, 1]), (4, 1, 1))
    poses[:, :3, 3] = [(0.5, 0, 0), (-0.6, 0.2, 0), (0, -0.5, 0.5), (0, 0, 0)]
    poses[1, 0, :2] = -0.6, 0.3  # It mirrors and shears.
    shown = glr.Instances([0, 0, 1, -1], poses, [[1, 1, 1], [1, 0.5, 0.5], [0.5, 1, 1], [1, 1, 1]])
    ball = BALL._replace(texture=waves(4), normals=BALL.vertices)
    matte = glr.Scene(GEM._replace(normals=0 * GEM.vertices), glr.PbrMaterial(two_sided=True))
    return glr.Scene([ball, matte], glazed, shown)


def test_a_glb_holds_a_whole_scene(tmp_path):
    shade = glr.Texture(waves(1), wrap=("mirror", "clamp"), transform=[[2, 1, 0], [0, 3, 0]])
    tangents = np.tile(np.float32([0, 1, 0.2, -1]), (len(BALL.vertices), 1))
    lights = [
        LIGHTS[0],
        glr.lights.Point((0, 2, 2), (3, 2, 1)),
        glr.lights.Spot((2, 0, 2), (0, 0, 0), 5.0),
    ]
    flat = CAMERA._replace(projection=glr.cameras.orthographic(-2, 2, -1, 1, 0, 9))
    scene = rich_scene(occlusion_texture=shade, tangents=tangents, emission=(2, 0, 0), cull="back")
    scene = scene._replace(cameras=[CAMERA, flat], lights=lights)
    glr.io.save_mesh(tmp_path / "a.glb", scene)
    found = glr.io.load_scene(tmp_path / "a.glb")
    for ours, given in zip(found.cameras, scene.cameras, strict=True):
        wanted = picture(scene, given, lights=[*lights, LIGHTS[1]])
        assert_alike(picture(found, ours, lights=[*found.lights, LIGHTS[1]]), wanted)
    assert len(trimesh.load(tmp_path / "a.glb").geometry) == 3


def test_a_glb_stores_copies_once(tmp_path):
    poses = np.tile(np.eye(4), (50, 1, 1))
    poses[:, 0, 3] = np.arange(50)
    glr.io.save_mesh(tmp_path / "a.glb", glr.Scene(BALL, instances=glr.Instances([0] * 50, poses)))
    data = (tmp_path / "a.glb").read_bytes()
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    assert [len(tree[kind]) for kind in ("nodes", "meshes", "materials")] == [50, 1, 1]


@pytest.mark.parametrize("alpha", ["opaque", "blend"])
def test_an_obj_holds_most_of_a_material(tmp_path, alpha):
    scene = rich_scene(alpha=alpha)
    glr.io.save_mesh(tmp_path / "a.obj", scene)
    found = glr.io.load_scene(tmp_path / "a.obj")
    assert_alike(picture(found, lights=LIGHTS), picture(scene, lights=LIGHTS))


def test_what_a_format_cannot_hold_gets_one_warning(tmp_path):
    scene = rich_scene(occlusion_texture=waves(1))._replace(lights=LIGHTS)
    for name, lost in ("a.obj", "lights, occlusion"), ("a.ply", "materials"), ("a.glb", "Ambient"):
        with pytest.warns(UserWarning, match=lost) as caught:
            glr.io.save_mesh(tmp_path / name, scene)
        assert [each.filename for each in caught] == [__file__]


@each_format
def test_map_coordinates_are_kept_or_refused(tmp_path, name):
    far = glr.Mesh(np.float64(GEM.vertices) / 10 + [5e5, 5.4e6, 0], GEM.triangles)
    if name == "a.stl":
        with pytest.raises(ValueError, match="float32 would lose its shape"):
            glr.io.save_mesh(tmp_path / name, far)
        return
    glr.io.save_mesh(tmp_path / name, far)
    found = glr.io.load_mesh(tmp_path / name)
    np.testing.assert_allclose(
        found.vertices[found.triangles], far.vertices[far.triangles], 0, 1e-7
    )


@pytest.mark.parametrize("extension", ["obj", "ply"])
def test_any_name_stays_a_name(tmp_path, extension):
    names = ["a b", "a_b", "a#b\nv 9 9 9", "-s 2 ä"]
    for number, name in enumerate(names):
        glr.io.save_mesh(
            tmp_path / f"{name}.{extension}", BALL._replace(texture=np.uint8([[[number] * 3]]))
        )
    for number, name in enumerate(names):
        found = glr.io.load_mesh(tmp_path / f"{name}.{extension}")
        assert (found.texture.tolist(), len(found.vertices)) == (
            [[[number] * 3]],
            len(BALL.vertices),
        )


@each_format
def test_a_failed_write_leaves_the_old_files(tmp_path, name, monkeypatch):
    glr.io.save_mesh(tmp_path / name, BALL._replace(texture=waves(3)))
    before, written = {path: path.read_bytes() for path in tmp_path.iterdir()}, []

    def fail_on_the_last(_):
        written.append(1)
        if len(written) == len(before):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_on_the_last)
    with pytest.raises(OSError, match=f"No space left.*{name}"):
        glr.io.save_mesh(tmp_path / name, glr.meshes.sphere(4)._replace(texture=waves(3, 1)))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_link_and_a_files_permissions_stay(tmp_path):
    (tmp_path / "real.glb").touch(0o640)
    (tmp_path / "a.glb").symlink_to("real.glb")
    glr.io.save_mesh(tmp_path / "a.glb", GEM)
    assert (tmp_path / "real.glb").stat().st_mode & 0o777 == 0o640
    assert len(glr.io.load_mesh(tmp_path / "real.glb").triangles) == 8


def test_what_is_given_is_not_changed(tmp_path):
    mesh = BALL._replace(colors=np.float32(BALL.vertices**2), texture=waves(3))
    copies = [np.copy(mesh.colors), np.copy(mesh.texture)]
    for given in mesh, glr.Scene(mesh):
        glr.io.save_mesh(tmp_path / "a.glb", given)
    assert_close(mesh.colors, copies[0], 0)
    assert_close(mesh.texture, copies[1], 0)


@pytest.mark.parametrize(
    ("name", "mesh", "message"),
    [
        ("a.fbx", GEM, "must end in one of"),
        ("a.glb", glr.Scene([]), "no triangles"),
        ("a.glb", GEM._replace(vertices=[GEM.vertices] * 2), "batch of 2; save one at a time"),
        ("a.obj", GEM._replace(colors=np.ones((6, 5))), "C = 1, 3 or 4"),
        ("a.obj", GEM._replace(colors=np.ones((5, 3))), "5 rows, for 6 vertices"),
        ("a.ply", GEM._replace(triangles=[[0, 1, 6]]), "must index the 6 vertices"),
        ("a.glb", GEM._replace(texture=waves(3)), "needs texture coordinates"),
        ("a.stl", glr.Scene(GEM, instances=glr.Instances([1])), "an index below 1"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, name, mesh, message):
    with pytest.raises(ValueError, match=message):
        glr.io.save_mesh(tmp_path / name, mesh)
    assert not list(tmp_path.iterdir())


def test_real_files_come_back_the_same(data, tmp_path):
    for path in data / "meshes/CesiumMilkTruck.glb", data / "gltf/TwoSidedPlane.glb":
        scene, camera = glr.io.load_scene(path), CAMERA._replace(view=scenes.views(1, 5)[0])
        glr.io.save_mesh(tmp_path / "a.glb", scene)
        found = glr.io.load_scene(tmp_path / "a.glb")
        assert_alike(*(picture(x, camera, lights=LIGHTS, background=1.0) for x in (found, scene)))
