import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import tf_glrender as glr
from frameworks.ways import assert_equal, differentiated
from support import op_table, scenes
from support.op_table import CAMERA, CASES, POSITIONS, SHAPE, SIZE, function_of, noise

step = function_of("edge_gradients")
POSED = np.float32([SHAPE.vertices, 0.8 * SHAPE.vertices])


def gradient_of(function, count=2):
    return jax.grad(lambda *x: jnp.sum(function(*x) ** 2), range(count))


def render(vertices, colors):
    return glr.render_mesh(SHAPE._replace(vertices=vertices, colors=colors), CAMERA, SIZE)["color"]


@pytest.mark.parametrize("name", ["edge_gradients", "artwork", "splats", "geometry", "program"])
def test_vmap_gives_what_a_batch_gives(name):
    function, given = function_of(name), list(map(jnp.asarray, CASES[name].arrays))
    wanted = differentiated(function, *given)
    assert_equal(differentiated(jax.vmap(function), *given), wanted, 1e-4)
    assert_equal(jax.jit(jax.vmap(gradient_of(function, len(given))))(*given), wanted[1:], 1e-4)


def test_map_coordinates_survive_transformations_of_a_compiled_function():
    def function_at(offset):
        places = np.tile(np.eye(4), (2, 1, 1))
        places[:, :3, 3] = offset + np.float64([[0.4, 0, 0], [-0.5, 0.2, 0]])
        target, shift = np.float64(offset), np.column_stack([np.eye(2), -offset[:2]])

        def function(vertices, scale):
            scene = glr.Scene(
                SHAPE._replace(vertices=vertices), instances=glr.Instances([0, 0], places)
            )
            view = glr.cameras.look_at(np.add(target, (1, 1, 3)), target)
            projection = glr.cameras.perspective(scale, 1, 1, 9)
            boxes = glr.Sheet(glr.Boxes([[*offset[:2] + 5.3, 4, 3, 0.4]]), transform=shift)
            zoom = scale * jnp.eye(2, 3)
            image = glr.render_mesh(scene, glr.Camera(view, projection), SIZE)["color"]
            return image + glr.draw(boxes, SIZE, transform=zoom)

        return differentiated(jax.vmap(jax.jit(function)), POSED, np.float32([0.8, 0.9]))

    assert_equal(function_at(np.array([4.5e5, 5.4e6, 0])), function_at(np.zeros(3)), 2e-3)


def test_checkpoint_scan_and_an_export_for_any_batch():
    given = jnp.asarray(POSED), jnp.asarray(SHAPE.colors)
    wanted = differentiated(render, *given)
    assert_equal(differentiated(jax.checkpoint(render), *given), wanted)
    assert_equal(
        differentiated(lambda v, c: jax.lax.map(lambda x: render(x, c), v), *given), wanted
    )
    shape = jax.export.symbolic_shape("b, 6, 3")
    result = jax.eval_shape(render, jax.ShapeDtypeStruct(shape, "float32"), given[1])
    assert result.shape == (shape[0], *SIZE, 3)


@pytest.mark.host
@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit], ids=str)
def test_several_devices_share_a_batch_and_sum_a_shared_gradient(kind):
    devices = jax.devices("cpu")
    mesh, split = jax.make_mesh((2,), ("batch",), (kind,), devices=devices), PartitionSpec("batch")
    wanted = differentiated(render, *jax.device_put((POSED, SHAPE.colors), devices[1]))
    assert all(each.devices() == {devices[1]} for each in wanted)
    with jax.set_mesh(mesh):
        vertices = jax.device_put(POSED, NamedSharding(mesh, split))
        colors = jax.device_put(SHAPE.colors, NamedSharding(mesh, PartitionSpec()))
        mapped = jax.shard_map(render, in_specs=(split, PartitionSpec()), out_specs=split)
        found = differentiated(jax.jit(mapped), vertices, colors)
        assert len(found[0].devices()) == 2
        assert_equal(found, wanted)
        assert_equal(differentiated(jax.jit(render), vertices, colors), wanted)


def test_gradients_come_as_records():
    def loss(splats, material, lines):
        image = glr.render_splats(splats, CAMERA, SIZE)["color"] + glr.draw(lines, SIZE)
        lit = glr.render_mesh(SHAPE, CAMERA, SIZE, materials=material, lights=glr.lights.Ambient())
        return jnp.sum((image + lit["color"]) ** 2)

    splats = glr.Splats.from_points(SHAPE.vertices, SHAPE.colors, scale=0.3)
    lines = glr.Polylines(10 * noise(3, 2), width=2.0, cap="round", channel=2)
    given = splats, glr.Material(0.5, wrap="clamp"), lines
    found = jax.jit(jax.grad(loss, (0, 1, 2)))(*given)
    assert list(map(type, found)) == list(map(type, given))
    assert (found[1].wrap, found[2].cap, found[2].channel) == ("clamp", "round", 2)
    assert all(np.abs(x).max() > 0 for x in (found[0].means, found[1].diffuse, found[2].width))
    assert loss(*jax.tree.map(lambda x, dx: x - 1e-4 * dx, given, found)) < loss(*given)


def test_stacked_groups_are_a_batch():
    lines = [glr.Polylines(10 * x[None], width=1 + x[0, 0], cap="round") for x in noise(3, 2)]
    batch = jax.tree.map(lambda *x: jnp.stack(x), *lines)
    wanted = jnp.stack([glr.draw(each, SIZE) for each in lines])
    assert_equal(
        [glr.draw(batch, SIZE), jax.vmap(lambda x: glr.draw(x, SIZE))(batch)], [wanted] * 2
    )


def test_forward_mode_and_second_derivatives_raise():
    def loss(positions):
        return jnp.sum(op_table.seen(positions).barycentrics ** 2)

    with pytest.raises(TypeError, match="forward-mode"):
        jax.jvp(loss, [POSITIONS], [POSITIONS])
    with pytest.raises(NotImplementedError, match="rasterize cannot be differentiated"):
        jax.grad(lambda x: jnp.sum(jax.grad(loss)(x) ** 2))(POSITIONS)


def test_xlas_determinism_flag_makes_sums_repeat(monkeypatch):
    positions, triangles = scenes.soup(1, 40, (8,))
    fragments, colors = glr.rasterize(positions, triangles, (96, 96)), jnp.asarray(noise(120, 3)[0])

    def gradient():
        return differentiated(lambda x: glr.interpolate(x, fragments), colors)[1]

    plain = gradient()
    monkeypatch.setenv("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
    runs = [gradient() for _ in range(4)]
    assert all(np.array_equal(run, runs[0]) for run in runs)
    assert not np.array_equal(plain, runs[0])  # Exact sums round once.
    assert_equal([plain], runs[:1])


def test_the_programs_precision_stays_as_it_was():
    image = step(*map(jnp.asarray, CASES["edge_gradients"].arrays))
    assert (image.dtype, jnp.ones(1).dtype) == (np.float32, np.float32)
    with jax.enable_x64(True):
        doubles = [jnp.asarray(x, "float64") for x in CASES["edge_gradients"].arrays]
        result, gradient, _ = differentiated(jax.jit(step), *doubles)
    assert (result.dtype, gradient.dtype) == (np.float32, np.float64)
    assert_equal([result], [image])
