"""What holds in PyTorch and JAX alike, beyond the table of ops."""

import re

import numpy as np
import pytest

import tf_glrender as glr
from frameworks.ways import (
    FRAMEWORK,
    RunError,
    Tensor,
    assert_equal,
    compiled,
    differentiated,
    read,
)
from support import op_table, scenes
from support.op_table import CAMERA, SHAPE, SIZE
from support.processes import TESTS

FAR = np.array([4.5e5, 5.4e6, 0])
LENS = np.float32([[12, 0, 6], [0, 12, 5], [0, 0, 1]])
STEP = "uniform float k; out float c; void main() { c = sin(k * uv.x); }"
POINTS = "in vec4 p; void main() { gl_Position = p; gl_PointSize = 3; }"

CAMERAS = {
    "look_at": lambda x: glr.cameras.look_at(x + 2, (0, 0, 0)),
    "rotation": glr.cameras.rotation,
    "perspective": lambda x: glr.cameras.perspective(x[0], x[1], x[2], 9),
    "orthographic": lambda x: glr.cameras.orthographic(-1, x[0], -1, x[1], x[2], 9),
    "from_opencv": lambda x: sum(glr.cameras.from_opencv(LENS, x, x, SIZE, x[0], 9)),
}


@pytest.mark.parametrize("name", CAMERAS)
def test_a_cameras_gradient_matches_differences(name, put):
    function, x = CAMERAS[name], np.float32([0.3, 0.5, 0.7])
    losses = [
        np.sum(np.float64(read(function(put(x + 0.002 * np.float32(step))))) ** 2)
        for step in [*np.eye(3), *-np.eye(3)]
    ]
    wanted = np.subtract(losses[:3], losses[3:]) / 0.004
    for way in function, compiled(function):
        result, gradient = read(differentiated(way, put(x)))
        assert result.dtype == np.float32
        np.testing.assert_allclose(gradient, wanted, rtol=2e-3, atol=5e-3)


def test_lists_alone_give_the_default_frameworks_tensors():
    view = glr.cameras.look_at([0, 0, 3], [0, 0, 0])
    assert isinstance(view, Tensor)
    assert read(view).dtype == np.float32
    assert read(view)[2, 3] == -3


def test_map_coordinates_keep_their_precision(put):
    def render(offset):
        view = glr.cameras.look_at(np.add(offset, (1, 1, 3)), offset)
        mesh = SHAPE._replace(vertices=SHAPE.vertices + offset)
        boxes, shift = np.array([[*offset[:2] + 5.3, 4, 3, 0.4]]), np.eye(2, 3)
        shift[:, 2] = -offset[:2]

        def function(colors):
            image = glr.render_mesh(mesh._replace(colors=colors), CAMERA._replace(view=view), SIZE)
            return image["color"] + glr.draw(
                glr.Boxes(boxes, color=colors[0]), SIZE, transform=shift
            )

        return differentiated(function, put(SHAPE.colors))

    assert_equal(render(FAR), render(np.zeros(3)), 1e-3)


def test_it_stays_in_step_with_a_batch_that_changes(put):
    def render(vertices, colors):
        mesh = SHAPE._replace(vertices=vertices, colors=colors)
        image = glr.render_mesh(mesh, CAMERA, SIZE, lights=glr.lights.Point((1, 2, 3), 9.0))
        fragments = glr.rasterize(positions, op_table.TRIANGLES, SIZE)
        return glr.edge_gradients(image["color"], fragments)

    function, positions = compiled(render), put(op_table.POSITIONS[0])
    for batch in range(1, 12):  # More shapes than PyTorch compiles one by one.
        vertices = np.float32(SHAPE.vertices * np.linspace(0.5, 1, batch)[:, None, None])
        tensors = put(vertices), put(SHAPE.colors)
        assert_equal(differentiated(function, *tensors), differentiated(render, *tensors), 1e-4)
        if batch == 2 and Tensor.__module__ != "torch":
            break


def test_records_pass_into_and_out_of_a_compiled_function(put):
    texture = glr.Texture(put(op_table.noise(4, 5, 3)[0]), wrap="mirror", filter="linear")
    mesh = SHAPE._replace(vertices=put(SHAPE.vertices), uv=SHAPE.vertices[:, :2], texture=texture)
    looks = [glr.Material(0.8, filter="nearest", two_sided=True), glr.PbrMaterial(cull="back")]
    scene = glr.Scene([mesh, mesh], looks, glr.Instances([1, 0], put(op_table.POSES[0])))
    lights = [glr.lights.Spot((1, 2, 3), (0, 0, 0), 9.0), glr.lights.Ambient(0.1)]
    lines = glr.Polylines(put(10 * op_table.noise(3, 2)), width=2.0, cap="round", channel=2)

    def render(scene, lights, lines):
        image = glr.render_mesh(scene, CAMERA, SIZE, lights=lights)["color"]
        return image + glr.draw(lines, SIZE), lines._replace(join="bevel")

    image, returned = compiled(render)(scene, lights, lines)
    wanted, changed = render(scene, lights, lines)
    assert (type(returned), returned.join) == (glr.Polylines, "bevel")
    assert_equal([image, glr.draw(returned, SIZE, channels=3)], [wanted, glr.draw(changed, SIZE)])


def test_a_texture_of_an_array_keeps_its_mip_maps_between_ways(put):
    texture, uv = glr.Texture(op_table.BYTES), op_table.noise(*SIZE, 2)
    slopes = put(op_table.noise(*SIZE, 2, 2) / 3)

    def look_up(uv):
        return glr.texture(texture, uv, slopes)

    results = [differentiated(way, put(uv)) for way in (compiled(look_up), look_up, look_up)]
    assert_equal(results[0] + results[1], results[1] + results[2])


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint8", "uint32"])
def test_indices_of_any_type(dtype, put):
    found = glr.rasterize(put(scenes.GOOD), put(scenes.ONE.astype(dtype)), (8, 8))
    assert read(found.triangle_id).dtype == np.int32
    assert np.sum(read(found.triangle_id) == 0) == 15


@pytest.mark.parametrize("dtype", ["float16", "uint8"])
def test_a_shader_takes_and_gives_each_type(dtype, engine, put):
    source = """uniform uint n; uniform int m; uniform sampler2D t;
    out uint u; out int i; out vec4 c; void main() { u = n + 1u; i = m - 1; c = texture(t, uv); }"""
    uniforms = {"n": put(np.uint32(4_000_000_000)), "m": put(np.int32(-5))}
    texels = {"t": put(np.full((2, 2, 4), 51, np.uint8))}
    images = read(glr.shade(source, (2, 3), uniforms, texels, dtype=dtype, engine=engine))
    assert [images[x].dtype for x in "uic"] == [np.uint32, np.int32, dtype]
    assert (images["u"].max(), images["i"].max()) == (4_000_000_001, -6)
    np.testing.assert_allclose(images["c"], 51 if dtype == "uint8" else 0.2, 1e-3)


@pytest.mark.parametrize("options", [{"blend": "add"}, {}], ids=str)
def test_the_compute_engine_blends_and_discards_as_gl_does(options, put):
    fragment = (
        "uniform float k; out vec4 c; void main() { if (gl_FragCoord.x < 3) discard; c = vec4(k); }"
    )
    program = glr.Program(POINTS, fragment)

    def on(engine):
        attributes = {"p": op_table.POSITIONS[0]}
        return lambda k: program(
            SIZE, attributes, op_table.TRIANGLES, {"k": k}, engine=engine, **options
        )["c"]

    wanted = differentiated(on("gl"), put(np.float32(0.25)))
    assert_equal(differentiated(on("compute"), put(np.float32(0.25))), wanted, 1e-3)


def test_finite_differences_agree_with_a_shaders_own_gradient(put):
    def with_gradient(gradient):
        return lambda k: glr.shade(STEP, (3, 4), {"k": k}, gradient=gradient)["c"]

    k = put(np.float32([0.7, 1.1]))
    wanted = differentiated(with_gradient(None), k)
    assert_equal(differentiated(with_gradient(glr.finite_differences()), k), wanted, 1e-3)


def test_shadertoy_flips_tensors_as_it_flips_arrays(put):
    source = "void mainImage(out vec4 c, in vec2 p) { c = iTime * texture(iChannel0, p / 4.); }"
    texels = op_table.noise(4, 4, 4)[0]
    found = glr.shadertoy(source, (4, 4), time=put(np.float32(2)), textures=[put(texels)])
    assert_equal([found], [2 * texels], 0.01)


def test_a_gradient_that_does_not_exist_raises(put):
    source = "uniform float k; out float c; void main() { c = float(floatBitsToInt(k) & 7); }"
    with pytest.raises(NotImplementedError, match="cannot differentiate 'k'"):
        differentiated(lambda k: glr.shade(source, (2, 2), {"k": k})["c"], put(np.float32(0.3)))


def test_bad_input_raises_pythons_usual_errors(put):
    with pytest.raises(ValueError, match=r"rasterize: positions must have shape \[B, V, 4\]"):
        glr.rasterize(put(scenes.GOOD[:, :3]), scenes.ONE, (8, 8))
    with pytest.raises(TypeError, match="rasterize: cull must be a Python string"):
        glr.rasterize(put(scenes.GOOD), scenes.ONE, (8, 8), cull=None)
    with pytest.raises(TypeError, match="triangles must hold integers"):
        glr.rasterize(put(scenes.GOOD), put(np.float32(scenes.ONE)), (8, 8))
    with pytest.raises(ValueError, match="must index the 3 vertices, got 7"):
        glr.rasterize(put(scenes.GOOD), [[0, 1, 7]], (8, 8))
    with pytest.raises(TypeError, match="positions must be a dense tensor or an array"):
        glr.rasterize("mesh.obj", scenes.ONE, (8, 8))
    with pytest.raises(RunError, match="fragment shader does not compile"):
        read(
            glr.shade(
                "uniform float k; out float c; void main() { c = j; }", (2, 2), {"k": put(1.0)}
            )
        )


@pytest.mark.host
def test_files_and_points_take_tensors_that_need_a_gradient(tmp_path, put):
    def trained(array):
        tensor = put(np.float32(array))
        return tensor.requires_grad_() if hasattr(tensor, "requires_grad_") else tensor

    glr.io.save_mesh(tmp_path / "a.ply", SHAPE._replace(vertices=trained(SHAPE.vertices)))
    np.testing.assert_array_equal(glr.io.load_mesh(tmp_path / "a.ply").vertices, SHAPE.vertices)
    splats = glr.Splats.from_points(trained(SHAPE.vertices), trained(SHAPE.colors))
    glr.io.save_splats(tmp_path / "b.ply", splats._replace(means=trained(splats.means)))
    np.testing.assert_array_equal(glr.io.load_splats(tmp_path / "b.ply").means, SHAPE.vertices)
    boxes = glr.Boxes(trained([[5, 5, 6, 3, 0.4]]), color=trained([1, 0, 0]))
    glr.io.save_svg(tmp_path / "c.svg", boxes, SIZE)
    loaded = glr.draw(glr.io.load_svg(tmp_path / "c.svg").shapes, SIZE, channels=4)
    assert_equal([loaded[..., :3]], [glr.draw(boxes, SIZE)], 0.02)


@pytest.mark.host
def test_the_manuals_code_runs():
    blocks = re.findall(r"```py\n(.*?)```", (TESTS.parent / "docs/frameworks.md").read_text(), re.S)
    (code,) = (block for block in blocks if f"import {FRAMEWORK}" in block)
    names = {}
    exec(code.replace('"cuda"', '"cpu"'), names)
    gradient = names["gradient"] if "gradient" in names else names["vertices"].grad
    assert np.sum(read(gradient) * glr.meshes.sphere().vertices) > 0  # It grows as it swells.
