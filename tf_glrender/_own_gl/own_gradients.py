"""The gradient that shaders have by themselves, or an error that names what is in its way."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import is_float
from tf_glrender._core.protocol import Wanted
from tf_glrender._own_gl.call import Call
from tf_glrender._own_gl.compute.engine import ComputeEngine, Named
from tf_glrender._own_gl.gl_engine import GlEngine


def with_own_gradient(
    gl: GlEngine | None,
    compute: ComputeEngine,
    call: Call,
    tensors: Named,
    constants: Collection[str],
) -> Named:
    """Draw with `gl`, if there is one. `constants` names the inputs that came as arrays."""
    names = [name for name, x in tensors.items() if is_float(x) and name not in constants]
    if not names or not backend.is_recording():
        return (gl or compute).draw(call, tensors)
    obstacles = compute.obstacles(call, tensors, names)
    tensors = tensors | {x: _refusing(call, x, why, tensors[x]) for x, why in obstacles.items()}
    if gl is None:
        return compute.draw(call, tensors)

    def forward(given: Sequence[Tensor]) -> list[Tensor]:
        return list(gl.draw(call, dict(zip(tensors, given, strict=True))).values())

    def backward(
        given: Sequence[Tensor], images: Sequence[Tensor], upstream: Sequence[Any], wanted: Wanted
    ) -> list[Any]:
        inputs, drawn = dict(zip(tensors, given, strict=True)), _by_output(call, images)
        incoming = {
            name: gradient
            for name, gradient in _by_output(call, upstream).items()
            if gradient is not None and is_float(drawn[name])
        }
        needs = {x: need for x, need in zip(tensors, wanted, strict=True) if x not in obstacles}
        found = compute.pull_back(call, inputs, drawn, incoming, needs) if incoming else {}
        # An input with an obstacle needs some gradient for its refusal to raise.
        return [
            x * math.nan if name in obstacles else found.get(name) for name, x in inputs.items()
        ]

    return _by_output(call, backend.with_gradient(forward, backward, list(tensors.values())))


def _by_output(call: Call, items: Sequence[Any]) -> Named:
    return {output.name: item for output, item in zip(call.outputs, items, strict=True)}


def _refusing(call: Call, name: str, reason: str, tensor: Tensor) -> Tensor:
    message = (
        f"{call.function} cannot differentiate {name!r}, because of {reason}; pass gradient=, such "
        "as glr.finite_differences(), or stop that input's gradient"
    )
    return backend.without_gradient([tensor], [tensor], message)[0]
