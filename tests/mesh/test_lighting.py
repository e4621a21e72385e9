"""The normals, lights and materials of render_mesh."""

import math

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from mesh import reference
from mesh.reference import unit
from support import scenes
from support.scenes import assert_close, gradients
from tf_glrender._core import operations

SIZE = (20, 20)
CAMERA = glr.Camera(glr.cameras.look_at((1, 2, 3), (0, 0, 0)).numpy(), scenes.camera().projection)


def bumpy():
    """A mesh with all its vertices split, a broken triangle and padding."""
    points, triangles = scenes.grid(3, 3)
    heights = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
    own, vertices = scenes.split(triangles, np.float32(np.insert(points, 2, heights, -1)))
    return vertices, np.vstack([own, [[0, 0, 1], [-1, 0, 1]]]), triangles.reshape(-1)


def corner_normals(vertices, places, cosine):
    """[3T,3] for split vertices, of which those with the same number in `places` meet."""
    a, b, c = vertices.reshape(-1, 3, 3).swapaxes(0, 1)
    faces = np.cross(b - a, c - a).repeat(3, 0)
    mates = (places[:, None] == places) & (unit(faces) @ unit(faces).T >= cosine)
    return (mates | np.eye(len(faces), dtype=bool)) @ faces


@pytest.mark.parametrize(
    ("name", "cosine"), [("VertexNormals", -1), ("CornerNormals", 0.8), ("CornerNormals", 2)]
)
def test_normals_and_their_gradient_match_the_reference(run, name, cosine):
    vertices, triangles, places = bumpy()
    weights = np.float32(np.random.default_rng(1).normal(size=vertices.shape))
    extra = {"crease_cosine": tf.constant([float(cosine)])} if name == "CornerNormals" else {}

    def function(vertices):
        sums = operations.call(
            name, vertices=vertices, triangles=tf.constant(np.uint32(triangles)), **extra
        )
        return tf.reshape(sums["normals"], [2, -1, 3])[:, : len(weights)] * weights

    def wanted(vertices):
        return corner_normals(vertices, places, cosine) * weights

    batch = np.stack([vertices, 2 * vertices])
    assert_close(run(function, batch), [wanted(x) for x in batch])
    slopes = [reference.finite_differences(lambda x: wanted(x).sum(), x) for x in batch]
    assert_close(run(gradients(function), batch)[0], slopes)


@pytest.mark.parametrize(
    ("shading", "cosine"), [("auto", None), ("smooth", -1), ("creased", math.cos(0.6)), ("flat", 2)]
)
def test_shading_chooses_the_normals(engine, shading, cosine):
    vertices, triangles, places = bumpy()

    def render(normals, **options):
        mesh = glr.Mesh(vertices, triangles, normals=normals)
        return glr.render_mesh(mesh, CAMERA, SIZE, outputs="normal", engine=engine, **options)[
            "normal"
        ]

    own = unit(vertices + 2)
    wanted = render(own if cosine is None else unit(corner_normals(vertices, places, cosine)))
    assert_close(render(own, shading=shading, crease_angle=0.6), wanted)


def test_spot_is_smooth_across_its_seams(data, engine):
    mesh = glr.io.load_mesh(data / "meshes/spot/spot_triangulated.obj")._replace(normals=None)
    vertices, index = np.unique(mesh.vertices, axis=0, return_inverse=True)
    assert len(vertices) < len(mesh.vertices)
    camera = CAMERA._replace(view=scenes.views(4))
    split, welded = (
        glr.render_mesh(each, camera, (96, 96), outputs="normal", engine=engine)["normal"]
        for each in (mesh, glr.Mesh(vertices, index.reshape(-1)[mesh.triangles]))
    )
    assert_close(split, welded)


def harmonics(d):
    x, y, z = np.moveaxis(d, -1, 0)
    terms = [1 + 0 * x, y, z, x, x * y, y * z, 3 * z * z - 1, x * z, x * x - y * y]
    scales = [0.282095, *[0.488603] * 3, 1.092548, 1.092548, 0.315392, 1.092548, 0.546274]
    return np.stack(terms, -1) * scales


def gathered(coefficients, axis, power):
    """The mean of the light from 4,000 directions, weighted by a power of the cosine."""
    z, around = np.linspace(-1, 1, 8001)[1::2], np.arange(4000) * math.pi * (3 - math.sqrt(5))
    directions = np.stack(
        [np.sqrt(1 - z * z) * np.cos(around), np.sqrt(1 - z * z) * np.sin(around), z], -1
    )
    weights = np.maximum(axis @ directions.T, 0) ** power
    return weights @ harmonics(directions) @ coefficients / weights.sum(-1, keepdims=True)


RNG = np.random.default_rng(0)
FIELDS = {
    "ambient": RNG.uniform(0, 0.3, 3),
    "direction": np.array([1.0, 3, 1]),
    "position": np.array([2.0, 1, 3]),
    "color": RNG.uniform(1, 3, 3),
    "falloff": np.array(1.5),
    "coefficients": RNG.uniform(-1, 1, (9, 3)),
    "diffuse": RNG.uniform(size=3),
    "specular": RNG.uniform(size=3),
    "shininess": np.array(12.0),
    "emission": RNG.uniform(size=3),
}


@pytest.mark.parametrize("is_orthographic", [False, True])
def test_lights_and_their_gradients_match_the_reference(run, engine, is_orthographic):
    vertices, triangles = scenes.sphere(200)
    mesh = glr.Mesh(vertices, triangles, 0.5 + 0.4 * vertices, vertices)
    camera = (
        CAMERA._replace(projection=glr.cameras.orthographic(-1, 1, -1, 1, 1, 9))
        if is_orthographic
        else CAMERA
    )
    seen = glr.render_mesh(mesh._replace(colors=vertices), camera, SIZE, engine=engine)[
        "color"
    ].numpy()
    covered = seen.any(-1)
    points = np.float64(seen[covered])
    normal, eye = unit(points), unit(np.array([1, 2, 3]) - (0 if is_orthographic else points))
    weights = np.float32(np.random.default_rng(1).normal(size=seen.shape))

    def wanted(f):
        mirrored = 2 * np.sum(normal * eye, -1, keepdims=True) * normal - eye
        diffuse = f["ambient"] + gathered(f["coefficients"], normal, 1)
        gloss = f["ambient"] + gathered(f["coefficients"], mirrored, f["shininess"] / 4)
        offset = f["position"] - points
        faded = f["color"] / np.linalg.norm(offset, axis=-1, keepdims=True) ** f["falloff"]
        for toward, color in [(unit(f["direction"]), 1), (unit(offset), faded)]:
            arriving = color * np.maximum(np.sum(normal * toward, -1, keepdims=True), 0)
            cosine = np.maximum(np.sum(normal * unit(toward + eye), -1, keepdims=True), 0)
            diffuse = diffuse + arriving
            gloss = gloss + arriving * cosine ** f["shininess"] * (f["shininess"] + 8) / 8
        return (0.5 + 0.4 * points) * f["diffuse"] * diffuse + f["specular"] * gloss + f["emission"]

    def render(view, ambient, direction, position, color, falloff, coefficients, *material):
        lights = [
            glr.lights.Ambient(ambient),
            glr.lights.Directional(direction),
            glr.lights.Point(position, color, falloff),
            glr.lights.SphericalHarmonics(coefficients),
        ]
        return glr.render_mesh(
            mesh,
            camera._replace(view=view),
            SIZE,
            lights=lights,
            materials=glr.Material(*material),
            engine=engine,
        )["color"]

    inputs = [np.float32(value) for value in FIELDS.values()]
    image, actual = run(
        lambda view, *x: (render(view, *x), gradients(lambda *x: render(view, *x) * weights)(*x)),
        np.float32(camera.view),
        *inputs,
    )
    assert_close(image[covered], wanted(FIELDS), 1e-3)
    assert not image[~covered].any()
    for (name, value), gradient in zip(FIELDS.items(), actual, strict=True):
        direction = np.random.default_rng(2).normal(size=value.shape)
        change = wanted(FIELDS | {name: value + 1e-6 * direction}) - wanted(FIELDS)
        assert np.sum(gradient * direction) == pytest.approx(
            1e6 * np.sum(change * weights[covered]), rel=0.01
        ), name


def test_each_mesh_has_its_own_material_and_may_be_two_sided(engine):
    points, triangles = scenes.grid(1, 1)
    camera = CAMERA._replace(view=glr.cameras.look_at((0, 0, 5), (0, 0, 0)))
    meshes = [
        glr.Mesh(np.insert(0.4 * points + (x, 0), 2, 0, -1), order)
        for x, order in [(-1, triangles), (0, triangles[:, ::-1]), (1, triangles[:, ::-1])]
    ]
    materials = [
        glr.Material((1, 0, 0)),
        glr.Material(emission=0.1),
        glr.Material(0.5, two_sided=True),
    ]
    lights = glr.lights.Directional([(0, 0, 1), (0, 0, -1)])
    image = glr.render_mesh(
        meshes, camera, SIZE, lights=lights, materials=materials, engine=engine
    )["color"].numpy()
    assert_close(
        image[:, 10, [4, 10, 15]],
        [[[1, 0, 0], [0.1] * 3, [0.5] * 3], [[0] * 3, [1.1] * 3, [0] * 3]],
    )


@pytest.mark.parametrize("shading", ["smooth", "flat", "creased"])
@pytest.mark.parametrize("count", [0, 20])
def test_broken_and_empty_meshes_give_finite_gradients(engine, shading, count):
    vertices, triangles, _ = bumpy()
    vertices[4] = np.nan
    uv = np.where(np.arange(len(vertices))[:, None] == 30, np.nan, vertices[:, :2])

    def function(vertices, uv, texture, view, position):
        mesh = glr.Mesh(vertices, triangles[:count], uv=uv, texture=texture)
        lights = [glr.lights.Point(position), glr.lights.Directional(position)]
        images = glr.render_mesh(
            mesh,
            CAMERA._replace(view=view),
            SIZE,
            outputs=("color", "normal", "depth"),
            lights=lights,
            materials=glr.Material(specular=1.0, two_sided=True),
            shading=shading,
            engine=engine,
        )
        return sum(images.values())

    inputs = [
        tf.constant(x, tf.float32)
        for x in (vertices, uv, np.ones((1, 1, 3)), CAMERA.view, np.zeros(3))
    ]
    assert np.isfinite(function(*inputs)).all()
    for gradient in gradients(function)(*inputs):
        assert np.isfinite(gradient).all()
