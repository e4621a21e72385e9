"""PbrMaterial under direct light, its textures, and Spot."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh.materials import optics
from mesh.materials.optics import BALL, camera_at, dot, noise, seen, square, unit
from support.scenes import assert_close, gradients, waves

EYE, SIZE, ORANGE = np.array([1.0, 1, 3]), (24, 24), np.array([0.9, 0.5, 0.2])
FRONT = camera_at((0, 0, 4), fov=0.4)
WALL = square(facing="z")
SUN = glr.lights.Directional((1, 2, 2))


def on_wall(material, lights=SUN, output="color", mesh=WALL, camera=FRONT, **options):
    options |= {"outputs": output, "lights": lights, "materials": material}
    return glr.render_mesh(mesh, camera, (8, 8), **options)[output].numpy()


@pytest.mark.parametrize("metallic", [0.0, 0.4, 1.0])
@pytest.mark.parametrize("roughness", [0.1, 0.5, 1.0])
def test_direct_light_follows_the_formulas_of_gltf(metallic, roughness):
    lamp, sun = np.array([-2.0, 1, 0.5]), unit(np.array([1.0, 2, 2]))
    lights = [glr.lights.Point(lamp, (3, 2, 1)), glr.lights.Directional(sun, 0.7)]
    material = glr.PbrMaterial(ORANGE, metallic, roughness, emission=(0, 0.1, 0))
    color, place, normal, eye = seen(BALL, EYE, SIZE, lights=lights, materials=material)
    surface = eye, ORANGE, metallic, roughness
    wanted = optics.brdf(normal, unit(lamp - place), *surface) * [3, 2, 1]
    wanted = wanted / dot(lamp - place, lamp - place) + 0.7 * optics.brdf(normal, sun, *surface)
    np.testing.assert_allclose(color, wanted + np.array([0, 0.1, 0]), rtol=2e-3, atol=1e-5)


@pytest.mark.parametrize("material", [glr.Material(), glr.PbrMaterial(roughness=0.5)])
def test_a_spot_is_a_point_light_within_the_cone_of_gltf(material):
    lamp, target = np.array([0.3, 0.2, 2]), np.array([-0.2, 0.1, 0])
    spot = glr.lights.Spot(lamp, target, 3.0, inner_angle=0.15, outer_angle=0.35, falloff=1.0)
    axis_cosine = dot(unit(on_wall(None, output="position") - lamp), unit(target - lamp))
    ramp = np.clip((axis_cosine - np.cos(0.35)) / (np.cos(0.15) - np.cos(0.35)), 0, 1)
    assert {0, 1} < set(ramp.flat)
    assert_close(on_wall(material, spot), ramp**2 * on_wall(material, glr.lights.Point(lamp, 3, 1)))


def test_textures_multiply_their_factors_by_the_channels_of_gltf():
    def texel(*values):
        return np.float32([[values]])

    lights = [SUN, glr.lights.Ambient(0.5)]
    textured = glr.PbrMaterial(
        ORANGE,
        0.8,
        0.9,
        (1, 1, 0.5),
        metallic_roughness_texture=texel(0.1, 0.5, 0.25),
        occlusion_texture=texel(0.6, 0.1, 0.1),
        occlusion_strength=0.5,
        emission_texture=glr.Texture(np.uint8([[[0, 255, 188]]]), srgb=True),
    )
    mesh = WALL._replace(texture=texel(0.5, 1, 1, 0.3), colors=np.float32([[1, 0.5, 1]] * 4))
    plain = glr.PbrMaterial(ORANGE * [0.5, 0.5, 1], 0.2, 0.45, (0, 1, 0.2514))
    wanted = on_wall(plain, [SUN, glr.lights.Ambient(0.4)])
    assert_close(on_wall(textured, lights, mesh=mesh), wanted)
    assert_close(on_wall(textured, output="albedo", mesh=mesh)[0, 0], ORANGE * [0.5, 0.5, 1])


def test_unlit_it_shows_its_base_colour_and_emission():
    material = glr.PbrMaterial((0.9, 0.5, 0.2, 0.1), metallic=1.0, emission=0.1)
    for found in on_wall(material, None), on_wall(material._replace(unlit=True)):
        assert_close(found[3, 3], ORANGE + 0.1)


TILTED = np.float32([[unit(np.array([0.3, 0.5, 0.8])) / 2 + 0.5]])


@pytest.mark.parametrize("tangents", [None, [[1, 0, 0, 1]] * 4], ids=["derived", "given"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_normal_map_has_x_along_u_and_y_upward(tangents, mirror):
    material = glr.PbrMaterial(normal_texture=TILTED, tangents=tangents, normal_scale=2.0)
    scene = glr.Scene(WALL, instances=glr.Instances([0], [np.diag([mirror, 1.0, 1, 1])]))
    found = on_wall(material, output="normal", mesh=scene)
    assert_close(found[2, 5], unit(np.array([0.6 * mirror, 1, 0.8])))


def test_tangents_follow_mirrored_coordinates_or_the_sign_that_they_are_given():
    material, wanted = glr.PbrMaterial(normal_texture=TILTED), unit(np.array([0.3, 0.5, 0.8]))
    found = on_wall(material, output="normal", mesh=WALL._replace(uv=WALL.uv * [-1, 1]))
    assert_close(found[2, 5], wanted * [-1, 1, 1])
    found = on_wall(material._replace(tangents=[[1, 0, 0, -1]] * 4), output="normal")
    assert_close(found[2, 5], wanted * [1, -1, 1])


def test_from_behind_a_face_is_dark_lit_or_gone(engine):
    behind, sun = camera_at((0, 0, -4), fov=0.4), glr.lights.Directional((-1, 2, -2))
    dark, lit, gone = (
        on_wall(glr.PbrMaterial(**style), sun, camera=behind, background=2.0, engine=engine)
        for style in ({}, {"two_sided": True}, {"cull": "back"})
    )
    assert not dark.any()
    assert_close(lit, on_wall(glr.PbrMaterial()))
    assert (gone == 2).all()
    assert on_wall(glr.PbrMaterial(cull="back"), output="mask", engine=engine).all()
    assert not on_wall(glr.PbrMaterial(cull="front"), output="mask", engine=engine).any()


def test_a_material_looks_the_same_beside_one_of_the_other_kind():
    gem = BALL._replace(colors=noise(len(BALL.vertices), 3), texture=noise(8, 8, 3))
    shiny, hidden = glr.Material(0.8, 0.3, 20.0, 0.1, two_sided=True), square(0.1, (0, 0, 9))
    lights = [SUN, glr.lights.Point((0, 2, 2)), glr.lights.SphericalHarmonics(noise(9, 3) / 4)]

    def slopes(meshes, materials):
        def image(vertices, texture, shininess):
            own = [gem._replace(vertices=vertices, texture=texture), *meshes]
            kinds = [shiny._replace(shininess=shininess), *materials]
            found = glr.render_mesh(
                own, camera_at(EYE), SIZE, lights=lights, materials=kinds, edges="none"
            )
            return found["color"] * waves(SIZE, 3)

        tensors = tuple(map(tf.constant, (gem.vertices, gem.texture, 20.0)))
        return image(*tensors), *gradients(image)(*tensors)

    for found, wanted in zip(slopes([hidden], [glr.PbrMaterial()]), slopes([], []), strict=True):
        assert_close(found, wanted, 1e-3)


PATCH = square(2.5, cells=2, facing="z")
VALUES = {
    "vertices": PATCH.vertices + 0.2 * noise(9, 3),
    "normals": noise(9, 3) - [0.5, 0.5, -1],
    "uv": 0.8 * PATCH.uv + 0.1 * noise(9, 2),
    "colors": noise(9, 3, low=0.5),
    "tangents": noise(9, 4) + np.array([1, -0.5, -0.5, 0]),
    "transform": np.eye(4)[None] + 0.1 * noise(1, 4, 4) * [[1], [1], [1], [0]],
    "eye": (0.5, 0.3, 4.0),
    **{
        name: 0.5 + waves((6, 5), 3, seed) / 5
        for seed, name in enumerate(["base", "metal", "glow"])
    },
    "bumps": (0.45, 0.45, 0.8) + waves((5, 6), 3) / 10,
    "shade": 0.4 + waves((4, 4), 1) / 4,
    **{"base_color": ORANGE, "emission": (0.2, 0.1, 0.3), "metallic": 0.7, "roughness": 0.8},
    **{"normal_scale": 1.3, "occlusion_strength": 0.7, "harmonics": noise(9, 3) / 3},
    **{"position": (0.5, 1, 2.5), "target": (0.1, 0.2, 0), "color": (4, 5, 6), "falloff": 1.5},
    **{"inner_angle": 0.2, "outer_angle": 0.9, "direction": (-1, 0.5, 1), "ambient": 0.2},
}


def everything(has_tangents, **x):
    # Derived tangents jump from one triangle to the next.
    triangles = PATCH.triangles if has_tangents else [[0, 2, 7]]
    mesh = glr.Mesh(x["vertices"], triangles, x["colors"], x["normals"], x["uv"], x["base"])
    names = "base_color", "metallic", "roughness", "emission", "normal_scale", "occlusion_strength"
    material = glr.PbrMaterial(
        **{name: x[name] for name in names},
        metallic_roughness_texture=x["metal"],
        normal_texture=x["bumps"],
        occlusion_texture=x["shade"],
        emission_texture=glr.Texture(x["glow"], srgb=True),
        tangents=x["tangents"] if has_tangents else None,
    )
    names = "position", "target", "color", "inner_angle", "outer_angle", "falloff"
    lights = [
        glr.lights.Spot(**{name: x[name] for name in names}),
        glr.lights.Directional(x["direction"]),
        glr.lights.Ambient(x["ambient"]),
        glr.lights.SphericalHarmonics(x["harmonics"]),
    ]
    scene = glr.Scene(mesh, material, glr.Instances([0], x["transform"]))
    camera = FRONT._replace(view=glr.cameras.look_at(x["eye"], (0, 0, 0)))
    outputs = "color", "albedo", "normal"
    images = glr.render_mesh(scene, camera, SIZE, outputs=outputs, lights=lights, edges="none")
    return tf.concat(list(images.values()), -1)


@pytest.mark.parametrize("name", VALUES)
def test_gradients_agree_with_finite_differences(name):
    optics.assert_gradient(lambda **x: everything(True, **x), VALUES, name)


@pytest.mark.parametrize("name", ["vertices", "uv", "transform", "normals"])
def test_gradients_pass_through_derived_tangents(name):
    optics.assert_gradient(lambda **x: everything(False, **x), VALUES, name)


@pytest.mark.parametrize("shadows", [False, True])
@pytest.mark.parametrize("eye", [(0, 3, 0), (4, 1e-3, 0), (0, -2, 2)])
@pytest.mark.parametrize("roughness", [0.0, -1.0, 1.0])
def test_extremes_give_finite_pictures_and_gradients(shadows, eye, roughness):
    floor = square()

    def image(vertices, roughness, sky, lamp, sun, bumps):
        lights = [
            glr.lights.Environment(sky),
            glr.lights.Point(lamp),
            glr.lights.Spot(lamp, lamp, inner_angle=0.3, outer_angle=0.3),
            glr.lights.Directional(sun),
            glr.lights.Directional(tf.constant(eye, tf.float32)),
            glr.lights.Directional(-tf.constant(eye, tf.float32)),
        ]
        meshes = [floor._replace(vertices=vertices), BALL._replace(vertices=BALL.vertices / 4)]
        materials = [
            glr.PbrMaterial(1.0, 1.0, roughness),
            glr.PbrMaterial(roughness=roughness, normal_texture=bumps),
        ]
        options = {"lights": lights, "materials": materials, "shadows": shadows}
        return glr.render_mesh(meshes, camera_at(eye), (15, 15), **options)["color"]

    values = floor.vertices, roughness, np.zeros((2, 4, 3)), (0, 0, 0), (1, 0, 0), [[[0.5] * 3]]
    tensors = [tf.constant(value, tf.float32) for value in values]
    for found in (image(*tensors), *gradients(image)(*tensors)):
        assert np.isfinite(found).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: glr.PbrMaterial(alpha="BLEND"), "alpha must be one of 'opaque', 'mask', 'blend'"),
        (lambda: glr.lights.Spot((0, 0, 1), (0, 0, 0), outer_angle=30), "half-angles, in radians"),
        (lambda: on_wall(glr.PbrMaterial((1, 1))), "base_color must have 1, 3 or 4 channels"),
        (lambda: on_wall(glr.PbrMaterial(emission=(1, 1, 1, 1))), "emission must have 1 or 3"),
        (lambda: on_wall(glr.PbrMaterial(roughness=[[1]])), r"roughness must have shape \[B\]"),
        (lambda: on_wall(glr.PbrMaterial(tangents=np.ones((3, 4)))), "one row for each vertex"),
        (
            lambda: on_wall(glr.PbrMaterial(normal_texture=TILTED), mesh=WALL._replace(uv=None)),
            "materials.normal_texture needs mesh.uv",
        ),
        (lambda: on_wall(None, glr.lights.Environment(np.ones((4, 8)))), r"image\[\.\.\., None\]"),
        (lambda: on_wall(None, layers=17), "layers must be 1 to 16"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
