"""Tells whether a gradient comes from the picture that GL drew."""

import functools
import warnings
from collections.abc import Mapping

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._own_gl.compiler import arrays
from tf_glrender._own_gl.compiler.graph import Graph
from tf_glrender._own_gl.compute.kernel import Kernel

# Two drivers differ too: on edges, and in how they filter. So it takes this share of the pixels,
# each off by this share of the largest value.
_PIXELS, _VALUE = 0.02, 0.05


def compare(
    function: str,
    drawn: Mapping[str, Tensor],
    computed: Mapping[str, Tensor],
    upstream: Mapping[str, Tensor],
    planar: bool,
) -> dict[str, Tensor]:
    """Warn if they differ. Return `upstream`, which in a graph makes the check run."""
    checked = {}
    for name, gradient in upstream.items():
        a, b = (backend.cast(backend.stop_gradient(x[name]), "float32") for x in (drawn, computed))
        axes = list(range(len(a.shape)))
        is_off = abs(a - b) > _VALUE * backend.max(abs(a), axes)
        pixels = backend.max(backend.cast(is_off, "float32"), -3 if planar else -1)
        excess = backend.sum(pixels - _PIXELS, axes[:-1])
        if backend.is_tracing():
            one = _warning()({"excess": [backend.reshape(excess, [1, 1, 1])]}, (1, 1))["one"]
            gradient = gradient * backend.cast(one, backend.dtype_name(gradient.dtype))
        elif excess > 0:
            warnings.warn(
                f"{function}: the gradient of {name!r} comes from another picture than GL drew, as "
                'happens with hashes such as fract(sin(x) * 43758.5); use engine="compute", with '
                "which both agree",
                RuntimeWarning,
                stacklevel=1,
            )
        checked[name] = gradient
    return checked


@functools.cache
def _warning() -> Kernel:
    """A graph may run without Python, so the machine prints it."""
    graph = Graph()
    graph("warn", arrays.load(graph, "excess", 0) > 0.0)
    arrays.store_row(graph, "one", graph("place", value=0), [graph.constant(1.0)])
    return Kernel(graph, {"one": (1, "float32")}, is_list=True)
