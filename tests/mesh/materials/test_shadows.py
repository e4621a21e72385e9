"""Shadows: where they fall, that no scale spoils them, and their gradients."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh.materials import optics
from mesh.materials.optics import BALL, camera_at, noise, square, unit
from support import scenes
from support.scenes import assert_close, gradients

SIZE = (48, 48)
FLOOR = square(6)
ABOVE = camera_at((0, 1.5, 0.3), fov=1.6)  # It sees nothing that lies higher.
LAMP = np.array([0.6, 5, 0.4])
LIGHTS = {
    "directional": lambda place, s=1: glr.lights.Directional(place),
    "point": lambda place, s=1: glr.lights.Point(place, 25 * s**2),
    "spot": lambda place, s=1: glr.lights.Spot(place, (0, 0, 0), 25 * s**2, outer_angle=1.5),
}
each_light = pytest.mark.parametrize("kind", LIGHTS)


def render(meshes, light, camera=ABOVE, size=SIZE, **options):
    options = {"lights": light, "shadows": True} | options
    return glr.render_mesh(meshes, camera, size, **options)["color"]


def passed(meshes, light, camera=ABOVE, **options):
    """The share of its light that each pixel keeps, or NaN where it has none to lose."""
    found, full = (
        render(meshes, light, camera, shadows=x, **options).numpy() for x in (True, False)
    )
    return found[..., 0] / np.where(full[..., 0] > 0, full[..., 0], np.nan)


def moved(mesh, scale=1.0, place=(0, 0, 0)):
    return mesh._replace(vertices=scale * np.float64(mesh.vertices) + place)


def cube():
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return glr.Mesh(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


@each_light
@pytest.mark.parametrize("scale", [1e-5, 1, 1e5])
def test_a_ball_out_of_view_casts_the_shadow_that_rays_give(kind, scale, engine):
    centre = np.array([0.2, 2.5, 0])
    meshes = [moved(FLOOR, scale), moved(glr.meshes.sphere(48), 0.5 * scale, scale * centre)]
    camera = camera_at((0, 1.5, 0.3), fov=1.6, scale=scale)
    found = passed(meshes, LIGHTS[kind](scale * LAMP, scale), camera, engine=engine)
    place = glr.render_mesh(FLOOR, ABOVE, (384, 384), outputs="position")["position"].numpy()
    ray = unit(LAMP - (kind != "directional") * place)
    is_clear = np.linalg.norm(np.cross(centre - place, ray), axis=-1) > 0.5
    wanted = is_clear.reshape(48, 8, 48, 8).mean((1, 3))
    assert np.abs(found - wanted).max() < 0.25
    assert np.sum(1 - found) == pytest.approx(np.sum(1 - wanted), rel=0.01)


@each_light
@pytest.mark.parametrize("height", [0.002, 0.05, 1])
@pytest.mark.parametrize(("scale", "offset"), [(1e-4, 0), (1, 0), (1, 300), (1e4, 0), (1, 5e6)])
def test_a_slanted_plane_casts_no_shadow_on_itself(kind, height, scale, offset):
    turn = glr.cameras.rotation((0.3, 0.5, 0.2), dtype="float64").numpy()
    floor = square(3, cells=7)
    floor = floor._replace(vertices=scale * floor.vertices @ turn.T + offset)
    place = scale * turn @ [2, 2 * height, 1] + offset * (kind != "directional")
    light = LIGHTS[kind](place, scale)
    light = light._replace(target=np.full(3, offset)) if kind == "spot" else light
    view = glr.cameras.look_at(scale * turn @ [1, 2, 3] + offset, [offset] * 3)
    found = passed([floor, floor], light, camera_at((0, 0, 1), scale=scale)._replace(view=view))
    assert np.isfinite(found).sum() > 500
    assert np.nanmin(found) > 0.999


@each_light
@pytest.mark.parametrize("rings", [6, 24, 200])
def test_a_smooth_ball_has_no_jagged_terminator(kind, rings):
    ball, light, camera = (
        glr.meshes.sphere(rings),
        LIGHTS[kind](LAMP[[1, 0, 2]]),
        camera_at((1, 1, 3)),
    )
    full = render(ball, light, camera, (96, 96), shadows=False)
    assert_close(render(ball, light, camera, (96, 96)), full, 0.02)


@each_light
@pytest.mark.parametrize("shading", ["flat", "smooth"])
@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_no_light_leaks_into_a_closed_room(kind, shading, scale):
    camera = camera_at([(0, 0, 0), (0.5, 0.5, 0.5), (-0.9, 0, 0.2)], (1, 1, 1), 2, scale)
    options = {"materials": glr.Material(two_sided=True), "shading": shading}
    light, room = LIGHTS[kind](scale * LAMP, scale), moved(cube(), scale)
    assert np.any(render(room, light, camera, (65, 65), shadows=False, **options))
    assert not np.any(render(room, light, camera, (65, 65), **options))


def test_a_small_thing_on_a_vast_floor_keeps_its_shadow():
    meshes, camera = [moved(cube(), 0.01, (0, 0.01, 0))], camera_at((0, 9, 3), scale=0.01)
    light = glr.lights.Directional((1, 1, 0))
    near, vast = (passed([*meshes, square(x)], light, camera, shading="flat") for x in (1, 300))
    assert np.nansum(1 - near) > 100
    assert np.nansum(1 - vast) == pytest.approx(np.nansum(1 - near), rel=0.02)


def test_a_point_light_casts_all_around_and_not_from_beyond_itself():
    balls = [moved(BALL, 0.1, 0.4 * axis) for axis in np.concatenate([np.eye(3), -np.eye(3)])]
    walls = 0.7 * np.concatenate([np.eye(3), -np.eye(3)])
    camera, options = camera_at(walls, 2 * walls, 2), {"materials": glr.Material(two_sided=True)}
    found = passed([cube(), *balls], glr.lights.Point((0, 0, 0)), camera, shading="flat", **options)
    assert not found[:, 22:26, 22:26].any()
    assert (found[:, :4] == 1).all()


def test_a_light_that_lies_in_a_ceiling_shines():
    assert passed([FLOOR, square(9, LAMP * [0, 1, 0])], glr.lights.Point(LAMP)).min() == 1


def test_instances_and_batches_cast_what_their_copies_do():
    rng, gem = np.random.default_rng(0), scenes.octahedron()
    poses = np.tile(np.eye(4), (2, 40, 1, 1))
    poses[..., :3, :3] = rng.normal(0, 0.12, (2, 40, 3, 3))
    poses[..., :3, 3] = rng.uniform((-2, 2, -2), (2, 3, 2), (2, 40, 3))
    poses[0, 0, :3, :3] = 0
    index, balls = rng.integers(-1, 2, (2, 40)), np.float32([BALL.vertices, BALL.vertices / 2])
    crowd = glr.Scene([gem, BALL._replace(vertices=balls)], instances=glr.Instances(index, poses))
    lights = [glr.lights.Point(LAMP, 9.0), glr.lights.Directional((-1, 2, 0)), glr.lights.Ambient()]
    found = render([FLOOR, crowd], lights)
    for image in range(2):
        items = [gem, BALL._replace(vertices=balls[image])]
        copies = [
            items[i]._replace(vertices=items[i].vertices @ pose[:3, :3].T + pose[:3, 3])
            for i, pose in zip(index[image], poses[image], strict=True)
            if i >= 0
        ]
        wanted = sum(render([FLOOR, *copies], light) for light in lights)
        assert np.mean(np.abs(found[image] - wanted) > 0.01) < 0.002


def test_padding_and_broken_vertices_cast_nothing():
    roof = square(0.5, (0, 2, 0))
    broken = glr.Mesh(
        np.concatenate([roof.vertices, [[np.nan, 2, 0], [3e38, 2, 0]]]),
        np.concatenate([roof.triangles, [[0, 1, 4], [1, 2, 5], [-1, 0, 0], [1, 1, 2]]]),
    )
    empty, light = glr.Mesh(np.zeros((0, 3)), np.zeros((0, 3), int)), LIGHTS["point"](LAMP)
    assert_close(render([FLOOR, broken, empty], light), render([FLOOR, roof], light))


def outlined(kind, fine, place, caster, floor, pose, eye, size=SIZE, **options):
    ground = square(6, cells=90 if fine else 1)
    ground = ground._replace(vertices=ground.vertices + floor)
    shape = BALL if fine else scenes.octahedron()
    hidden = glr.Scene(glr.Mesh(caster, shape.triangles), instances=glr.Instances([0], pose))
    camera = ABOVE._replace(view=glr.cameras.look_at(eye, (0, 0, 0)))
    light = LIGHTS[kind](place)
    light = light if kind == "directional" else light._replace(color=1.0, falloff=0.0)
    return render([ground, hidden], light, camera, size, **options)


def outline_values(fine):
    pose = np.diag([0.4, 0.4, 0.4, 1])[None] + np.eye(4, k=2) * [0, 0, 0, 2.2]
    caster = (BALL if fine else scenes.octahedron()).vertices
    return {"place": LAMP, "caster": caster, "floor": (0, 0, 0), "pose": pose, "eye": (0, 1.5, 0.3)}


@each_light
@pytest.mark.parametrize("fine", [False, True], ids=["coarse", "fine"])
@pytest.mark.parametrize("name", outline_values(False))
def test_gradients_of_an_outline_agree_with_finite_differences(kind, fine, name):
    values = {key: np.float32(x) for key, x in outline_values(fine).items()}
    shape = values[name].shape
    changes = np.diag([0.2 if name == "eye" else 1, 1, 1])  # Along x, the eye spins the picture.
    if name in ("caster", "pose"):
        changes = [values[name], np.ones(shape) * np.eye(shape[-1])[-1], noise(*shape)]
    weights = np.tensordot([0.7, 1], np.indices(SIZE) - 20, 1)[..., None]

    def loss(amounts):
        own = values | {name: values[name] + tf.tensordot(amounts, np.float32(changes), 1)}
        dark, full = (outlined(kind, fine, **own, samples=4, shadows=x) for x in (True, False))
        return (dark - full) * weights

    wanted = [np.sum(np.float64(loss(x) - loss(-x))) / 0.04 for x in 0.02 * tf.eye(3)]
    assert_close(gradients(loss)(tf.zeros(3))[0], wanted, 0.07)


def test_the_picture_changes_continuously_and_with_any_edges():
    values = {name: tf.constant(x, tf.float32) for name, x in outline_values(False).items()}

    def image_of(place, **options):
        return outlined("point", False, **values | {"place": place}, **options)

    steps = np.abs(image_of(values["place"] + 1e-3) - image_of(values["place"]))
    assert np.sum(steps[..., 0] > 0) > 50
    assert np.sum(steps[..., 0] > 0.05) <= 2  # At its corners.
    (wanted,) = gradients(image_of)(values["place"])
    for options in {"edges": "none"}, {"edges": "antialias"}, {"samples": 4}:
        assert_close(
            gradients(lambda x, o=options: image_of(x, **o))(values["place"])[0], wanted, 0.1
        )


def test_a_shadow_leads_a_hidden_caster_to_its_place():
    def image_of(place):
        return render(
            [FLOOR, BALL._replace(vertices=0.5 * BALL.vertices + place)], LIGHTS["point"](LAMP)
        )

    wanted, place = np.float32([0.2, 2.6, -0.1]), tf.constant([0.0, 2.3, 0.1])
    target = image_of(wanted)
    for rate in np.geomspace(0.06, 0.002, 40):
        (slope,) = gradients(lambda x: (image_of(x) - target) ** 2)(place)
        place -= rate * tf.sign(slope)
    np.testing.assert_allclose(place, wanted, atol=0.02)


STAIN = np.float32(
    np.concatenate([np.ones((5, 5, 3)), 0.2 + 0.4 * scenes.waves((5, 5), 1) ** 2], -1)
)


def through(alpha, opacity=1.0, cutoff=0.5, texture=STAIN, place=LAMP, shift=(0, 0, 0), slide=0.0):
    pane = square(0.55, (0.2, 2.5, 0.1), cells=3)
    pane = pane._replace(
        vertices=pane.vertices + shift,
        uv=pane.uv + slide,
        texture=glr.Texture(texture, wrap="clamp"),
    )
    material = glr.PbrMaterial(opacity=opacity, alpha=alpha, alpha_cutoff=cutoff)
    light, materials = glr.lights.Point(place, falloff=0.0), [glr.Material(), material]
    dark = render([FLOOR, pane], light, materials=materials, samples=4)
    return dark - render(FLOOR, light, samples=4)


def test_blended_surfaces_let_their_share_through():
    panes = [square(9, (0, height, 0), cells=4) for height in (2, 3)]
    materials = [glr.Material(), *(glr.PbrMaterial(opacity=x, alpha="blend") for x in (0.5, 0.2))]
    found = passed([FLOOR, *panes], glr.lights.Directional((0, 1, 0)), materials=materials)
    np.testing.assert_allclose(found, 0.4, rtol=1e-5)


def test_a_cut_out_casts_only_what_is_left():
    half = glr.Texture(np.float32([[[1, 1, 1, 0], [1, 1, 1, 1]]]), filter="nearest")
    roof, light = square(0.8, (0, 2, 0)), glr.lights.Directional((0, 1, 0.1))
    materials = [glr.Material(), glr.PbrMaterial(alpha="mask")]
    found = passed([FLOOR, roof._replace(texture=half)], light, materials=materials)
    right = roof._replace(vertices=np.maximum(roof.vertices, [0, 0, -1]))
    assert np.sum(np.abs(found - passed([FLOOR, right], light)) > 0.02) <= 2  # At its corners.
    assert np.sum(found == 0) > 200


@pytest.mark.parametrize("alpha", ["mask", "blend"])
@pytest.mark.parametrize("name", ["opacity", "texture", "place", "shift", "slide"])
def test_gradients_reach_the_alpha_of_a_caster(alpha, name):
    values = {"opacity": 0.85, "texture": STAIN, "place": LAMP, "shift": (0, 0, 0), "slide": (0, 0)}
    change = noise(5, 5, 4) if name == "texture" else None
    optics.assert_gradient(lambda **x: through(alpha, **x), values, name, 0.02, 0.08, change)


def test_the_cutoff_moves_a_shadow():
    optics.assert_gradient(lambda **x: through("mask", **x), {"cutoff": 0.5}, "cutoff", 0.02, 0.08)


def test_light_from_all_around_casts_none():
    lights = [glr.lights.Ambient(), glr.lights.Environment(noise(2, 4, 3))]
    assert passed([FLOOR, square(9, (0, 2, 0))], lights).min() == 1
