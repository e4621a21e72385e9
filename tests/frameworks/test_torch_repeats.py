"""A call that is like earlier ones skips its checks, and must give what it would have given."""

import gc
import weakref

import numpy as np
import pytest
import torch

import tf_glrender as glr
from frameworks.ways import assert_equal, differentiated
from support import scenes
from support.op_table import POSITIONS, SIZE, TRIANGLES, noise
from tf_glrender._backends.torch import repeating
from tf_glrender._core import entry, operations

ENOUGH = 3  # The third call is the first repeat.


@pytest.fixture(autouse=True)
def _forget():
    repeating._known.clear()


@pytest.fixture
def checks(monkeypatch):
    """The names of the operations whose arguments were checked."""
    names, real = [], operations._checked
    monkeypatch.setattr(operations, "_checked", lambda x, y: names.append(x) or real(x, y))
    return names


@pytest.fixture
def in_full(monkeypatch):
    def call(function, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(entry, "repeat", None)
            return function(*arguments)

    return call


@pytest.fixture
def triangles(put):
    return put(np.int32(TRIANGLES))


def every_primitive(triangles, positions, uv, image, faces):
    near = glr.rasterize(positions, triangles, SIZE, cull="none")
    far = glr.rasterize(positions, triangles, SIZE, behind=near)
    steps = glr.pixel_derivatives(uv, near)
    color = glr.texture(image, glr.interpolate(uv, near), steps, wrap="clamp")
    sky = glr.texture_cube(faces, glr.interpolate(positions[..., :3], far, triangles))
    return (
        glr.edge_gradients(color + sky, [near, far])
        + glr.antialias(color, near)
        + far.depth[..., None]
    )


@pytest.mark.parametrize("has_batch", [True, False])
@pytest.mark.parametrize("has_gradient", [True, False])
def test_a_repeat_works_on_new_values(has_batch, has_gradient, put, triangles, checks, in_full):
    def run(*given):
        if has_gradient:
            return differentiated(lambda *x: every_primitive(triangles, *x), *given)
        with torch.no_grad():
            return [every_primitive(triangles, *given)]

    for seed in range(ENOUGH + 1):
        arrays = (
            scenes.soup(seed, 6, batch=(2,))[0],
            noise(18, 2),
            noise(8, 6, 3),
            noise(6, 2, 2, 3),
        )
        given = [put(x if has_batch else x[0]) * (1 + seed) for x in arrays]
        checks.clear()
        found = run(*given)
        assert bool(checks) == (seed < ENOUGH - 1)
        assert_equal(found, in_full(run, *given))


def test_whatever_differs_is_another_call(put, triangles, in_full):
    positions = put(POSITIONS)
    changes = [
        {},
        {"cull": "back"},
        {"size": SIZE[::-1]},
        {"size": put(SIZE)},
        {"size": put((5, 7))},
        {"positions": positions[:1]},
        {"positions": positions.double()},
        {"positions": positions.flip(0).double()},
        {"positions": positions.cpu()},
        {"triangles": triangles.long()},
        {"triangles": triangles[:0]},
        {"triangles": [[0, 1, 2]]},
        {"triangles": [[3, 4, 5]]},
    ]
    for change in changes * ENOUGH:
        named = {"positions": positions, "triangles": triangles, "size": SIZE} | change
        found, wanted = glr.rasterize(**named), in_full(lambda x: glr.rasterize(**x), named)
        assert type(found) is glr.Fragments
        assert all(
            map(torch.equal, (found.triangle_id, found.depth), (wanted.triangle_id, wanted.depth))
        )
    with pytest.raises(TypeError, match="whole pixels"):
        glr.rasterize(positions=positions, triangles=triangles, size=tuple(map(float, SIZE)))
    with pytest.raises(ValueError, match="positions must have shape"):
        glr.rasterize(positions=positions[..., :3], triangles=triangles, size=SIZE)


def test_one_tensor_in_two_roles_is_not_taken_for_two(put, in_full):
    first, second = put(noise(4, 4, 2)), put(noise(4, 4, 2) / 2)
    for pair in [(first, first)] * ENOUGH + [(first, second)] * ENOUGH:
        assert torch.equal(glr.texture(*pair), in_full(glr.texture, *pair))


def test_the_gradient_goes_to_what_needs_it_now(put, in_full):
    image, uv = put(noise(4, 4, 3)), put(noise(*SIZE, 2))
    for mode in torch.inference_mode, torch.no_grad, torch.enable_grad:
        with mode():
            assert not any(glr.texture(image, uv).requires_grad for _ in range(ENOUGH))
    wanted = in_full(differentiated, glr.texture, image, uv)
    assert_equal(differentiated(lambda x: glr.texture(x, uv), image), wanted[:2])
    assert_equal(differentiated(lambda x: glr.texture(image, x), uv), wanted[::2])
    assert_equal([torch.func.grad(lambda x: glr.texture(x, uv).square().sum())(image)], wanted[1:2])


def test_no_tensor_is_kept_and_outlines_are_bounded(put, triangles):
    kept = []
    for _ in range(ENOUGH):
        fragments = glr.rasterize(put(POSITIONS).requires_grad_(), triangles.clone(), SIZE)
        image = glr.edge_gradients(put(noise(*SIZE, 3)), fragments)
        kept += map(weakref.ref, (*fragments, image))
    del fragments, image
    gc.collect()
    assert all(each() is None for each in kept)
    positions = put(POSITIONS)
    for width in range(1, 400):
        glr.rasterize(positions, triangles, (1, width))
    assert len(repeating._known) < 300
