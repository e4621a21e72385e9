"""Cut-outs and blended surfaces."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh.materials import optics
from mesh.materials.optics import BALL, camera_at, noise, square
from support import scenes
from support.scenes import assert_close, gradients

FRONT = glr.Camera(np.eye(4), glr.cameras.orthographic(-1, 1, -1, 1, 0.1, 30).numpy())
OUTPUTS = "color", "albedo", "mask", "depth", "position", "normal", "triangle_id", "instance_id"
MASK, BLEND = glr.PbrMaterial(alpha="mask"), glr.PbrMaterial(alpha="blend")
RIGHT_HALF = glr.Texture(np.float32([[[1, 0, 0, 0], [1, 0, 0, 1]]]), wrap="clamp")


def pane(depth, half=1.0, cells=1, **fields):
    return square(half, (0, 0, -depth), cells, "z")._replace(**fields)


def glass(*color):
    return BLEND._replace(base_color=color)


def render(meshes, materials, camera=FRONT, size=(8, 8), **options):
    found = glr.render_mesh(
        meshes, camera, size, materials=materials, **{"outputs": OUTPUTS} | options
    )
    return {name: image.numpy() for name, image in found.items()}


@pytest.mark.parametrize("outputs", [OUTPUTS, *OUTPUTS])
def test_a_masked_texel_hides_nothing_in_any_output(outputs, engine):
    cut, wall = [pane(1 + i, texture=RIGHT_HALF) for i in range(20)], pane(25, 0.6)
    found = render([*cut, wall], MASK, outputs=outputs, engine=engine)
    halves = [x._replace(vertices=np.maximum(x.vertices, [0, -1, -99])) for x in cut]
    wanted = render([*halves, wall], glr.PbrMaterial(), outputs=outputs, engine=engine)
    for name, image in found.items():
        if name == "triangle_id":  # The halves have other diagonals.
            image, wanted[name] = image // 2, wanted[name] // 2
        assert_close(image, wanted[name])


def test_alpha_is_the_product_of_all_its_factors():
    mesh = pane(1, texture=[[[1, 1, 1, 0.5]]], colors=[[1, 1, 1, 0.8]] * 4)
    material = glr.PbrMaterial((1, 1, 1, 0.5), opacity=0.5, alpha="blend")
    np.testing.assert_allclose(render(mesh, material, outputs="mask")["mask"], 0.1, rtol=1e-6)
    for cutoff, wanted in (0.09, 1), (0.11, 0):
        masked = material._replace(alpha="mask", alpha_cutoff=cutoff)
        assert (render(mesh, masked, outputs="mask")["mask"] == wanted).all()
    assert (render(mesh, material._replace(alpha="opaque"))["color"] == 1).all()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize(
    "background", [(0, 0, 1), np.full((8, 8, 3), (0, 0, 1))], ids=["plain", "image"]
)
def test_blended_surfaces_are_composited_by_depth(order, background, engine):
    meshes = pane(1, cells=4), pane(2, cells=8), pane(0.5)  # Their edges pass through centres.
    materials = glass(1, 0, 0, 0.5), glass(0, 1, 0, 0.6), glass(1, 1, 1, 0)
    found = render(
        [meshes[i] for i in order],
        [materials[i] for i in order],
        background=background,
        engine=engine,
    )
    wanted = {"color": (0.5, 0.3, 0.2), "albedo": (0.5, 0.3, 0), "mask": 0.8, "depth": 1}
    for name, value in (wanted | {"instance_id": order.index(0)}).items():
        np.testing.assert_allclose(
            found[name], np.broadcast_to(value, found[name].shape), atol=1e-6
        )


@pytest.mark.parametrize("layers", [1, 4, 16])
def test_the_nearest_layers_count_and_then_what_is_solid(layers):
    clear = [pane(0.2 + i / 100) for i in range(20)]
    meshes = [*clear, *(pane(20 - i) for i in range(18)), pane(21), pane(22)]
    materials = [
        *[glass(1, 1, 1, 0)] * 20,
        *[glass(1, 0, 0, 0.1)] * 18,
        glr.Material((0, 1, 0)),
        BLEND,
    ]
    found = render(meshes, materials, layers=layers)
    assert_close(found["color"][3, 4], [1 - 0.9**layers, 0.9**layers, 0])
    assert_close(found["depth"][3, 4], [3])
    assert (found["mask"] == 1).all()


@pytest.mark.parametrize("cull", ["none", "back"])
def test_random_triangles_give_what_peeling_gives(cull):
    positions, triangles = scenes.soup(3, 14, batch=(2,), behind=True)
    vertices, colors = positions[..., :3] * [2, 2, 3], noise(42, 4)
    camera, size, layers = camera_at((0, 0, 2.5), fov=1.2), (40, 40), [None]
    clip = np.insert(vertices, 3, 1, -1) @ np.transpose(camera.projection @ camera.view)
    for _ in range(12):
        layers.append(glr.rasterize(clip, triangles, size, behind=layers[-1], cull=cull))
    wanted = glr.composite([glr.interpolate(colors, each) for each in layers[1:]])
    found = render(glr.Mesh(vertices, triangles, colors), BLEND, camera, size, layers=12, cull=cull)
    assert np.mean(np.abs(found["color"] - wanted[..., :3]) > 1e-3) < 1e-3


def test_a_blended_ball_is_met_just_twice_at_every_pixel(engine):
    poses = [np.diag([1.0, 1, 1, 1]), np.diag([-1.0, 1, 1, 1])]
    scene = glr.Scene(
        glr.meshes.sphere(64), instances=glr.Instances([[0], [0]], np.array(poses)[:, None])
    )
    mask = render(scene, glass(1, 1, 1, 0.5), camera_at((0, 0, 4)), (129, 129), engine=engine)[
        "mask"
    ]
    assert set(np.unique(mask)) == {0, 0.75}


def test_alpha_is_not_lit():
    found = render(pane(1), glass(1, 1, 1, 0.25), lights=glr.lights.Ambient(3.0), background=1.0)
    solid = render(pane(1), glr.PbrMaterial(), lights=glr.lights.Ambient(3.0))
    assert_close(found["color"], 0.25 * solid["color"] + 0.75)
    assert (found["mask"] == 0.25).all()


@pytest.mark.parametrize("edges", ["gradients", "antialias", "none"])
@pytest.mark.parametrize("opacity", [0.0, 0.5, 1.0])
def test_opacity_has_a_gradient_at_both_ends(opacity, edges):
    def image_of(opacity):
        materials = [BLEND._replace(opacity=opacity), glass(0.25, 0.25, 0.25, 0.5)]
        options = {"materials": materials, "outputs": ("color", "mask"), "edges": edges}
        return tf.concat(
            [*glr.render_mesh([pane(1), pane(2)], FRONT, (8, 8), **options).values()], -1
        )

    assert_close(gradients(image_of)(tf.constant(opacity))[0], 64 * (3 * 0.875 + 0.5))


STAIN = np.float32(
    np.concatenate([noise(6, 6, 3), 0.2 + 0.35 * scenes.waves((6, 6), 1, 2) ** 2], -1)
)
VALUES = {
    "texture": STAIN,
    "colors": noise(16, 4, low=0.8, high=1),
    "base_color": (0.9, 0.8, 0.7, 0.95),
    "opacity": 0.97,
    "slide": (0.0, 0.0),
    "shift": (0.0, 0.0, 0.0),
    "ball": (0.2, -0.1, -1.0),
    "eye": (0.6, 0.4, 3.0),
    "background": (0.1, 0.2, 0.9),
}


def stained(alpha, texture, colors, slide, shift, ball, eye, background, samples=1, **fields):
    front = square(0.7, cells=3, facing="z")
    front = glr.Mesh(front.vertices + shift, front.triangles, colors, uv=front.uv + slide)
    meshes = [
        front._replace(texture=glr.Texture(texture, wrap="clamp")),
        BALL._replace(vertices=0.5 * BALL.vertices + ball),
    ]
    edges = fields.pop("edges", "gradients")
    images = glr.render_mesh(
        meshes,
        camera_at((0, 0, 3))._replace(view=glr.cameras.look_at(eye, (0, 0, 0))),
        (64, 64),
        outputs=("color", "mask"),
        materials=[glr.PbrMaterial(alpha=alpha, **fields), glr.Material((0.1, 1, 0.2))],
        **{"background": background, "samples": samples, "edges": edges},
    )
    return tf.concat(list(images.values()), -1)


@pytest.mark.parametrize("alpha", ["mask", "blend"])
@pytest.mark.parametrize("name", VALUES)
def test_gradients_agree_with_finite_differences_of_a_finer_image(alpha, name):
    def image_of(samples=9, **x):
        return stained(alpha, samples=samples, **x)

    optics.assert_gradient(image_of, VALUES, name, 0.015, 0.06, fine=lambda **x: image_of(25, **x))


@pytest.mark.parametrize("edges", ["gradients", "antialias"])
def test_the_cutoff_moves_an_outline(edges):
    def image_of(samples=1, **x):
        return stained("mask", samples=samples, edges=edges, **VALUES, **x)

    values = {"alpha_cutoff": 0.4}
    optics.assert_gradient(
        image_of, values, *values, 0.015, 0.06, fine=lambda **x: image_of(16, **x)
    )


@pytest.mark.parametrize("filter", ["nearest", "trilinear"])
def test_a_sharp_cut_out_moves_with_its_surface(filter):
    y, x = np.indices((256, 256)) / 127.5 - 1
    disc = glr.Texture(np.stack([np.float32(np.hypot(x, y) < 0.6)] * 4, -1), filter=filter)

    def area(scale):
        mesh = pane(1, cells=5, texture=disc)
        mesh = mesh._replace(vertices=mesh.vertices * tf.stack([scale, scale, 1]))
        return glr.render_mesh(mesh, FRONT, (48, 48), materials=MASK, outputs="mask")["mask"]

    assert_close(gradients(area)(tf.constant(1.0))[0], 2 * np.pi * 14.4**2, 0.04)
