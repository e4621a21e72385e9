import threading

import numpy as np
import pytest
import torch
from torch.utils import _pytree as pytree

import tf_glrender as glr
from frameworks.ways import assert_equal, compiled, differentiated
from support import op_table, scenes
from support.op_table import CAMERA, CASES, POSITIONS, ROWS, SHAPE, SIZE, function_of, noise
from tf_glrender._backends.torch import hooks, routes

step = function_of("edge_gradients")


@pytest.fixture
def tensors(put):
    return list(map(put, CASES["edge_gradients"].arrays))


def test_autograd_agrees_with_differences(put):
    fragments = op_table.seen(put(POSITIONS))
    attributes = put(noise(18, 2)).requires_grad_()
    options = {"eps": 0.1, "atol": 1e-4, "nondet_tol": 1e-5, "fast_mode": True}
    with pytest.warns(UserWarning, match="double precision"):
        assert torch.autograd.gradcheck(
            lambda x: glr.interpolate(x, fragments), attributes, **options
        )


@pytest.mark.parametrize("name", ["interpolate", "splats", "draw"])
def test_inputs_and_gradients_that_are_not_contiguous_or_aligned(name, put):
    def strided(tensor):
        return torch.stack([tensor, -tensor], -1)[..., 0]

    def shifted(tensor):
        return torch.cat([tensor.new_zeros(1), tensor.flatten()])[1:].view(tensor.shape)

    function, given = function_of(name), list(map(put, CASES[name].arrays))
    wanted = differentiated(function, *given)
    for change in strided, shifted:
        found = differentiated(lambda *x: function(*x).mT.contiguous().mT, *map(change, given))
        assert_equal(found, wanted)


def test_autocast_changes_nothing_and_half_inputs_are_widened(tensors, put):
    sheet = glr.Sheet(
        glr.Boxes(put(op_table.IN_A_SCENE[0])), transform=put(np.float32(np.eye(2, 3) / 1.1))
    )
    wanted = *differentiated(step, *tensors), glr.draw(sheet, SIZE)
    with torch.autocast(tensors[0].device.type, torch.bfloat16):
        assert_equal((*differentiated(step, *tensors), glr.draw(sheet, SIZE)), wanted)
    image, _, gradient = differentiated(step, tensors[0], tensors[1].bfloat16())
    assert (image.dtype, gradient.dtype) == (torch.float32, torch.bfloat16)


def test_the_determinism_switch_makes_sums_repeat(put, monkeypatch):
    positions, triangles = scenes.soup(1, 40, (8,))
    fragments = glr.rasterize(put(positions), triangles, (96, 96))
    colors = put(noise(120, 3)[0])

    def gradient():
        return differentiated(lambda x: glr.interpolate(x, fragments), colors)[1]

    plain = gradient()
    torch.use_deterministic_algorithms(True)
    try:
        runs = [gradient() for _ in range(4)]
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(torch.equal(run, runs[0]) for run in runs)
    assert not torch.equal(plain, runs[0])  # Exact sums round once.
    assert_equal([plain], runs[:1])


@pytest.mark.parametrize("refused", [torch.float32, torch.uint8], ids=["outputs", "scratch"])
def test_memory_comes_from_the_allocator_whose_error_passes_through(refused, tensors, monkeypatch):
    name = "empty_on_gpu" if tensors[0].is_cuda else "empty_on_cpu"
    real = getattr(hooks, name)

    def empty(shape, strides, dtype):
        if shape and dtype == refused:
            raise torch.OutOfMemoryError("no room")
        return real(shape, strides, dtype)

    with monkeypatch.context() as patch:
        patch.setattr(hooks, name, empty)
        patch.setattr(routes, "_runner", routes._runner.__wrapped__)
        with pytest.raises(torch.OutOfMemoryError, match="no room"):
            step(*tensors)
    assert step(*tensors).isfinite().all()


@pytest.mark.parametrize("name", ["interpolate", "edge_gradients", "scene", "draw", "splats"])
def test_a_gradient_of_zeros_that_has_no_memory(name, put):
    given = [put(array).requires_grad_() for array in CASES[name].arrays]
    gradients = torch.autograd.grad(function_of(name)(*given).sgn().sum(), given)
    assert not any(gradient.any() for gradient in gradients)


def test_a_sparse_tensor_is_refused(put):
    with pytest.raises(TypeError, match="rasterize: tensors must be dense"):
        glr.rasterize(put(scenes.GOOD).to_sparse(), scenes.ONE, SIZE)


def test_a_second_derivative_raises(tensors):
    positions = tensors[0].requires_grad_()
    loss = op_table.seen(positions).barycentrics.square().sum()
    (gradient,) = torch.autograd.grad(loss, positions, create_graph=True)
    with pytest.raises(NotImplementedError, match="rasterize cannot be differentiated"):
        gradient.square().sum().backward()


def test_forward_mode_raises(tensors):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
        step(forward_ad.make_dual(tensors[0], tensors[0]), tensors[1])


def test_a_change_in_place_is_seen_or_refused(tensors, put):
    image = put(noise(4, 4, 3)[0])
    texture, uv, slopes = glr.Texture(image), put(noise(*SIZE, 2)), put(noise(*SIZE, 2, 2))
    before = glr.texture(texture, uv, slopes)
    image *= 2
    assert_equal([glr.texture(texture, uv, slopes)], [2 * before])
    result = step(tensors[0].requires_grad_(), tensors[1])
    result += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_what_inference_mode_leaves_behind_serves_training(put):
    mesh = SHAPE._replace(uv=SHAPE.vertices[:, :2], texture=glr.Texture(op_table.BYTES))

    def render(vertices):
        return glr.render_mesh(mesh._replace(vertices=vertices), CAMERA, (7, 13))["color"]

    with torch.inference_mode():
        wanted = render(put(SHAPE.vertices))
    image, gradient = differentiated(render, put(SHAPE.vertices))
    assert torch.equal(image, wanted)
    assert gradient.abs().max() > 0


def test_checkpoints_and_torch_func(tensors):
    _, *wanted = differentiated(step, *tensors)
    again = differentiated(
        lambda *x: torch.utils.checkpoint.checkpoint(step, *x, use_reentrant=False), *tensors
    )
    assert_equal(again[1:], wanted)
    gradient = torch.func.grad(lambda *x: step(*x).square().sum(), (0, 1))
    assert_equal(gradient(*tensors), wanted)
    assert_equal(torch.vmap(gradient)(*tensors), wanted)


def test_records_are_pytrees_and_a_data_loader_batches_them(put):
    lines = [glr.Polylines(torch.tensor(10 * x[None]), width=2.0, cap="round") for x in noise(3, 2)]
    (batch,) = torch.utils.data.DataLoader(lines, batch_size=2)
    batch = pytree.tree_map_only(torch.Tensor, lambda x: x.to(put(0).device), batch)
    assert type(batch) is glr.Polylines
    wanted = [glr.draw(x._replace(points=put(x.points)), SIZE) for x in lines]
    assert_equal([glr.draw(batch, SIZE)], [torch.stack(wanted)])


@pytest.mark.parametrize("name", sorted({x for x, _ in ROWS} - {"gl_function", "shade", "program"}))
def test_every_tensor_that_a_call_makes_is_on_its_device(name):
    """PyTorch refuses to mix this device with the CPU, as it does a GPU."""
    given = [torch.tensor(x, device="meta") for x in CASES[name].arrays]
    function = function_of(name)
    found = differentiated(function, *given) if CASES[name].has_gradient else [function(*given)]
    assert all(each.is_meta for each in found)


def test_a_camera_on_the_cpu_joins_the_mesh():
    camera = glr.Camera(glr.cameras.look_at((1, 1, 3), (0, 0, 0)), torch.tensor(CAMERA.projection))
    mesh = SHAPE._replace(vertices=torch.tensor(SHAPE.vertices, device="meta"))
    assert glr.render_mesh(mesh, camera, SIZE)["color"].is_meta


@pytest.mark.host
def test_lists_alone_go_to_the_default_device():
    assert glr.draw(glr.Boxes([[2, 2, 1, 1, 0]]), (4, 4)).is_cpu
    with torch.device("meta"):
        assert glr.draw(glr.Boxes([[2, 2, 1, 1, 0]]), (4, 4)).is_meta


def test_threads_keep_their_own_devices(tensors):
    found = {}

    def work(device):
        given = [tensor.to(device) for tensor in tensors]
        found[device] = {step(*given).device for _ in range(20)}

    devices = tensors[0].device, torch.device("meta")
    threads = [threading.Thread(target=work, args=[device]) for device in devices]
    for action in threading.Thread.start, threading.Thread.join:
        list(map(action, threads))
    assert found == {device: {device} for device in devices}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["antialias", "scene", "artwork", "splats", "composite"])
def test_inductor(name, put):
    function, given = function_of(name), list(map(put, CASES[name].arrays))
    found = differentiated(compiled(function, backend="inductor"), *given)
    assert_equal(found, differentiated(function, *given), 1e-3)


@pytest.mark.gpu
def test_work_follows_the_current_stream_and_no_frame_is_stale(engine, put):
    """The inputs are ready only after a long wait on their stream, and are overwritten at once."""
    starts = [put(scenes.GOOD + np.float32([x, 0, 0, 0])) for x in np.linspace(-0.5, 0.5, 12)]
    triangles, colors = put(scenes.ONE), put(np.eye(3, dtype="f4"))

    def render(positions):
        fragments = glr.rasterize(positions, triangles, (64, 64), engine=engine)
        return glr.edge_gradients(glr.interpolate(colors, fragments), fragments)

    wanted = [differentiated(render, start) for start in starts]
    streams = [(torch.cuda.Stream(), torch.zeros_like(starts[0])) for _ in range(2)]
    torch.cuda.synchronize()
    found = []
    for index, start in enumerate(starts):
        stream, buffer = streams[index % 2]
        with torch.cuda.stream(stream):
            torch.cuda._sleep(20_000_000)
            found.append([x.clone() for x in differentiated(render, buffer.copy_(start))])
            buffer.zero_()
    torch.cuda.synchronize()
    for pair in zip(found, wanted, strict=True):
        assert_equal(*pair)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["edge_gradients", "scene", "splats", "draw"])
def test_a_step_does_not_wait_for_the_gpu(name, put):
    function, given = function_of(name), list(map(put, CASES[name].arrays))
    differentiated(function, *given)
    torch.cuda.synchronize()
    torch.cuda._sleep(1_000_000_000)
    differentiated(function, *given)
    assert not torch.cuda.current_stream().query()


def captured(function):
    """Return a CUDA graph of it, and the tensors that a replay fills."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        function()
    with torch.cuda.graph(graph, stream=stream):
        return graph, function()


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["mesh", "splats"])
def test_a_cuda_graph_replays_a_step(name, put):
    triangles, image = put(op_table.TRIANGLES), put(noise(8, 6, 3))

    def mesh(positions, uv):
        fragments = glr.rasterize(positions, triangles, SIZE)
        return glr.edge_gradients(glr.texture(image, glr.interpolate(uv, fragments)), fragments)

    def splats(means, scales, rotations, opacities, harmonics, *camera):
        gaussians = glr.Splats(means - 0.5, scales / 3, rotations, opacities, harmonics=harmonics)
        return glr.render_splats(gaussians, glr.Camera(*camera), SIZE)["color"]

    function, arrays = {
        "mesh": (mesh, (POSITIONS, noise(18, 2))),
        "splats": (splats, CASES["splats"].arrays),
    }[name]
    given = list(map(put, arrays))
    graph, found = captured(lambda: differentiated(function, *given))
    for _ in range(2):
        given[0][..., 0] += 0.05
        graph.replay()
        assert_equal(found, differentiated(function, *given))


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_a_cuda_graph_refuses_what_it_could_not_replay(put):
    positions, triangles, boxes = map(put, (scenes.GOOD, scenes.ONE, op_table.IN_A_SCENE[0]))
    for call in (
        lambda: glr.rasterize(positions, triangles, SIZE, engine="gl").depth,
        lambda: glr.rasterize(positions, scenes.ONE, SIZE).depth,
        lambda: glr.draw(glr.Boxes(boxes), SIZE),
    ):
        wanted = call()
        with pytest.raises(RuntimeError, match="CUDA graph"):
            captured(call)
        assert torch.equal(call(), wanted)


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_the_compiler_keeps_the_ops_out_of_its_cuda_graphs(put):
    function, given = function_of("scene"), list(map(put, CASES["scene"].arrays))
    fast = compiled(function, backend="inductor", mode="reduce-overhead")
    for _ in range(4):
        given[0] = given[0] * 1.02
        assert_equal(differentiated(fast, *given), differentiated(function, *given), 1e-3)
