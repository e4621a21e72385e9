"""Environment light, on both kinds of material."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh.materials import optics
from mesh.materials.optics import BALL, camera_at, directions, dot, noise, seen, square
from support.scenes import assert_close, gradients, waves

EYE, SIZE, ORANGE = np.array([1.0, 1, 3]), (14, 14), np.array([0.9, 0.6, 0.3])
MIRROR = glr.PbrMaterial(metallic=1.0, roughness=0.0)


def lit(light, material=None, mesh=BALL):
    return seen(mesh, EYE, SIZE, lights=light, materials=material)[0]


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 3), (7, 13, 3), (64, 128, 1), (150, 301, 3)])
def test_an_even_one_is_ambient_light(shape):
    light = glr.lights.Environment(np.full(shape, 0.5))
    np.testing.assert_allclose(lit(light, glr.Material(ORANGE)) / ORANGE, 0.5, rtol=1e-4)
    for material in glr.Material(ORANGE, 0.3, 200.0), glr.PbrMaterial(ORANGE, 0.5, 0.25):
        assert_close(lit(light, material), lit(glr.lights.Ambient(0.5), material))


def test_a_mirror_shows_each_direction_where_the_manual_puts_it():
    light = glr.lights.Environment(directions(64))
    color, _, normal, eye = seen(BALL, EYE, SIZE, lights=light, materials=MIRROR)
    assert_close(color, 2 * dot(normal, eye) * normal - eye, 0.03)
    middle, right, top = (directions(64)[at] for at in ((32, 64), (32, 96), (0, 5)))
    assert_close([middle, right, top], [(0, 0, -1), (1, 0, 0), (0, 1, 0)], 0.03)


@pytest.mark.parametrize(
    ("metallic", "roughness", "error"),
    [(0, 0.3, 0.015), (0, 1, 0.01), (1, 0.3, 0.03), (1, 0.6, 0.06), (1, 1, 0.03)],
)
def test_it_is_near_the_integral_of_the_brdf(metallic, roughness, error):
    image, toward = optics.outdoors(64), directions(64).reshape(-1, 3)
    material = glr.PbrMaterial(ORANGE, metallic, roughness)
    color, _, normals, eyes = seen(
        BALL, EYE, SIZE, lights=glr.lights.Environment(image), materials=material
    )
    arriving = image.reshape(-1, 3) * np.hypot(*toward.T[::2])[:, None] * np.pi / 64**2
    wanted = [
        np.sum(arriving * optics.brdf(normal, toward, eye, ORANGE, metallic, roughness), 0)
        for normal, eye in zip(normals, eyes, strict=True)
    ]
    assert np.abs(color - wanted).mean() < error * np.mean(wanted)


@pytest.mark.parametrize("row", [0, 3, 90])
def test_one_bright_texel_lights_as_a_directional_light(row):
    image = np.zeros((128, 256, 1), np.float32)
    image[row, 250] = 128**2 / np.pi / np.sin(np.pi * (row + 0.5) / 128)
    wanted = lit(glr.lights.Directional(directions(128)[row, 250]))
    assert_close(lit(glr.lights.Environment(image)), wanted, 0.05)


@pytest.mark.parametrize("roughness", [0.0, 0.3, 0.6, 1.0])
def test_harmonics_act_as_their_environment(roughness):
    x, y, z = np.moveaxis(directions(32), -1, 0)
    terms = [0.2821 + 0 * x, *(0.4886 * a for a in (y, z, x)), 1.0925 * x * y, 1.0925 * y * z]
    terms += [0.3154 * (3 * z * z - 1), 1.0925 * x * z, 0.5463 * (x * x - y * y)]
    coefficients = noise(9, 3) - 0.5 + np.eye(9, 1) * 2
    material = glr.PbrMaterial(ORANGE, 0.8, roughness)
    wanted = lit(glr.lights.Environment(np.stack(terms, -1) @ coefficients), material)
    assert_close(lit(glr.lights.SphericalHarmonics(coefficients), material), wanted, 0.03)


def test_each_image_may_have_its_own_and_any_channels():
    images, material = noise(2, 6, 9, 5), glr.Material(specular=0.3)

    def render(image):
        light = glr.lights.Environment(image)
        return glr.render_mesh(BALL, camera_at(EYE), SIZE, lights=light, materials=material)[
            "color"
        ]

    both, (slopes,) = render(images), gradients(render)(tf.constant(images))
    for index, first in (0, 0), (1, 2):
        own = tf.constant(images[index, ..., first : first + 3])
        assert_close(both[index, ..., first : first + 3], render(own))
        assert_close(slopes[index, ..., first : first + 3], gradients(render)(own)[0])


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 7, 3), (40, 80, 1), (140, 270, 3)])
@pytest.mark.parametrize("roughness", [0.1, 0.3, 0.8])
def test_the_gradient_of_its_image_is_that_of_a_linear_map(shape, roughness):
    def render(image):
        material, light = glr.PbrMaterial(ORANGE, 0.8, roughness), glr.lights.Environment(image)
        return glr.render_mesh(BALL, camera_at(EYE), SIZE, lights=light, materials=material)[
            "color"
        ]

    change = noise(*shape, low=0.5, high=1) ** 8
    optics.assert_gradient(render, {"image": noise(*shape)}, "image", 1.0, 1e-4, change)


@pytest.mark.parametrize("name", ["normals", "eye", "gloss"])
@pytest.mark.parametrize(
    ("make", "gloss"),
    [
        (lambda x: glr.PbrMaterial(ORANGE, 0.8, x), 0.1),
        (lambda x: glr.PbrMaterial(ORANGE, 0.8, x), 0.6),
        (lambda x: glr.Material(ORANGE, 0.5, 50 * x), 0.3),
    ],
)
def test_gradients_of_the_surface_agree_with_finite_differences(name, make, gloss):
    patch, light = square(3, cells=2, facing="z"), glr.lights.Environment(1 + directions(16) ** 3)

    def render(normals, eye, gloss):
        camera = camera_at(EYE)._replace(view=glr.cameras.look_at(eye, (0, 0, 0)))
        options = {"lights": light, "materials": make(gloss), "edges": "none"}
        return glr.render_mesh(patch._replace(normals=normals), camera, (40, 40), **options)[
            "color"
        ]

    values = {"normals": 2 * noise(9, 3) - [1, 1, -0.5], "eye": (0.5, 0.4, 3), "gloss": gloss}
    optics.assert_gradient(render, values, name, step=1e-2)


@pytest.mark.parametrize("up", [1, -1])
def test_a_normal_at_a_pole_has_a_right_gradient(up):
    light = glr.lights.Environment(1 + directions(16) @ [[0.5], [0], [-0.3]])

    def render(normal):
        floor = square(9)._replace(normals=tf.tile(normal[None], [4, 1]))
        return tf.reduce_mean(
            glr.render_mesh(floor, camera_at((0, 3, 1)), SIZE, lights=light)["color"]
        )

    (found,) = gradients(render)(tf.constant([0.0, up, 0]))
    assert_close(found, np.array([0.5, 0, -0.3]) * 2 / 3, 0.03)


def test_training_recovers_it():
    wanted, camera = 1 + waves((4, 8), 3) / 2, camera_at([(3, 1, 1), (-3, -1, -1)])

    def render(image):
        light = glr.lights.Environment(image)
        return glr.render_mesh(BALL, camera, (20, 20), lights=light, materials=MIRROR)["color"]

    target, image = render(wanted), tf.ones_like(wanted)
    for _ in range(60):
        image -= 0.03 * gradients(lambda x: (render(x) - target) ** 2)(image)[0]
    assert_close(image, wanted, 0.05)
