"""Gives results a gradient in autograd."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from tf_glrender._backends import common
from tf_glrender._backends.torch import hooks, routes
from tf_glrender._core.backend import backend
from tf_glrender._core.declarations import Operation
from tf_glrender._core.protocol import Compute, Differentiate

_Tensors = list[torch.Tensor]


def _backward(context: Any, *upstream: Any) -> tuple[Any, ...]:
    differentiate, setting, count = context.kept
    for gradient in upstream:
        if gradient is not None:
            saved = context.saved_tensors
            arguments = saved[:count], saved[count:], upstream, context.needs_input_grad[2:]
            return None, None, *setting.call(differentiate, arguments, {})
    return (None,) * (2 + count)


def _remember(context: Any, differentiate: Any, sources: Sequence[Any], results: Any) -> None:
    context.kept = differentiate, backend.setting, len(sources)
    context.set_materialize_grads(False)
    context.save_for_backward(*sources, *results)


class Rendering(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, compute: Compute, differentiate: Any, *sources: Any) -> Any:
        results = compute(sources)
        _remember(context, differentiate, sources, results)
        return tuple(results)

    backward = staticmethod(_backward)


_apply = hooks.bare_apply(Rendering)


class TransformedRendering(torch.autograd.Function):
    """The form that torch.func needs. Applying it also binds its arguments, in Python."""

    generate_vmap_rule = True

    @staticmethod
    def forward(*arguments: Any) -> Any:
        compute, _, *sources = arguments
        return tuple(compute(sources))

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: Any) -> None:
        _remember(context, inputs[1], inputs[2:], output)

    backward = staticmethod(_backward)


def with_gradient(compute: Compute, differentiate: Differentiate, sources: _Tensors) -> _Tensors:
    if hooks.is_transforming():
        return list(TransformedRendering.apply(compute, differentiate, *sources))
    for source in sources:
        if source.requires_grad:
            return list(_apply(compute, differentiate, *sources))
    if hooks.is_in_forward_mode():  # Autograd then refuses any tangent.
        return list(_apply(compute, differentiate, *sources))
    return compute(sources)


def run(operation: Operation, attributes: tuple[str, ...], inputs: Sequence[Any]) -> _Tensors:
    """Autograd does not see the operation, so it must be told that there is no gradient."""
    if not torch.is_grad_enabled():
        return routes.run(operation, attributes, inputs)
    compute = functools.partial(routes.run, operation, attributes)
    return with_gradient(compute, common.refusal_for(operation), list(inputs))


def with_pull_back(compute: Compute, sources: _Tensors) -> tuple[_Tensors, Compute]:
    if hooks.is_transforming():
        found, pull = torch.func.vjp(compute, sources)[:2]
        return found, lambda upstream: pull(list(upstream))[0]
    is_recording = torch.is_grad_enabled()
    with torch.enable_grad():
        # One tensor that is given twice needs a gradient for each of its uses.
        sources = [
            x.view_as(x) if x.requires_grad else x.detach().requires_grad_() for x in sources
        ]
        results = compute(sources)

    def pull_back(upstream: Sequence[Any]) -> _Tensors:
        pairs = [(x, up) for x, up in zip(results, upstream, strict=True) if x.requires_grad]
        if not pairs:
            return list(map(torch.zeros_like, sources))
        moving, weights = zip(*pairs, strict=True)
        options = {"create_graph": is_recording, "materialize_grads": True}
        return list(torch.autograd.grad(moving, sources, weights, **options))

    return results, pull_back
