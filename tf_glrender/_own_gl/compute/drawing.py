"""Takes the tensors of a call through the stages of its plan."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import dtype_of
from tf_glrender._core.indices import NO_INDEX
from tf_glrender._core.sizes import empty, size_carrier
from tf_glrender._mesh.edges import edge_gradients
from tf_glrender._mesh.primitives import Fragments, covered, rasterize
from tf_glrender._own_gl.compute import vertices
from tf_glrender._own_gl.compute.fragments import DEPTHS, IDS, WINNERS
from tf_glrender._own_gl.compute.kernel import Kernel
from tf_glrender._own_gl.compute.plan import Plan
from tf_glrender._own_gl.compute.vertices import POINT_SIZES, POSITIONS, TRIANGLES
from tf_glrender._own_gl.compute.widening import OUTLINES, widen
from tf_glrender._own_gl.program_options import Output

# A graph is laid out before it is known how many triangles will meet at one pixel.
MOST_TRACED_LAYERS = 16

# Vulkan's standard places of the samples, which GL's drivers use too, in sixteenths of a pixel.
_SAMPLES = {
    1: "88",
    2: "cc 44",
    4: "62 e6 2a ae",
    8: "95 7b d9 53 3d 17 bf f1",
    16: "99 75 5a c7 36 ad db b3 6e 81 42 2c 08 f4 ef 10",
}

Arrays = dict[Any, list[Tensor]]


class Geometry(NamedTuple):
    primitive: str
    indices: Tensor | None
    vertex_count: Any
    cull: str
    samples: int


def draw(
    plan: Plan, given: Arrays, size: Sequence[Any], geometry: Geometry, planar: bool
) -> dict[str, Tensor]:
    if plan.placing is None:
        images = plan.shading(given, size)
    else:
        mesh = _Mesh(plan, given, size, geometry)
        each = [
            mesh.draw(*(int(digit, 16) / 16 - 0.5 for digit in x))
            for x in _SAMPLES[geometry.samples].split()
        ]
        images = {
            name: sum(x[name] for x in each) / len(each)
            if each[1:] and dtype_of(image) == "float32"
            else image
            for name, image in each[0].items()
        }
    return {each.name: _finished(images[each.name], each, planar) for each in plan.settings.outputs}


def _finished(image: Tensor, output: Output, planar: bool) -> Tensor:
    if output.dtype == "uint8":
        image = 255 * backend.where(image > 0, backend.clip(image, 0.0, 1.0), 0.0) + 0.5
    image = backend.cast(image, output.dtype)
    return backend.stack(backend.unstack(image, output.channels, -1), -3) if planar else image


class _Mesh:
    def __init__(self, plan: Plan, given: Arrays, size: Sequence[Any], geometry: Geometry) -> None:
        assert plan.placing
        primitive, indices, count, cull, _ = geometry
        read = {name: tensors for name, tensors in given.items() if name in plan.placing.reads}
        placed = plan.placing(read, (1, count))
        indices = vertices.indices_in_order(primitive, count) if indices is None else indices
        if plan.settings.is_widened:
            placed |= widen(placed, indices, size_carrier(*size))
            indices, cull = placed[TRIANGLES], "none"
        placed[TRIANGLES] = indices[..., None, :, :]
        self._plan, self._size, self._indices, self._cull = plan, size, indices, cull
        self._given = given | {
            n: [x] for n, x in placed.items() if n not in (POINT_SIZES, OUTLINES)
        }
        self._positions = placed[POSITIONS][..., 0, :, :]
        self._outlines = placed[OUTLINES][..., 0, :, :] if OUTLINES in placed else self._positions

    def draw(self, right: float, down: float) -> dict[str, Tensor]:
        """For the sample so far from each pixel's centre. The shader still runs at the centre."""
        positions, outlines, plan = self._positions, self._outlines, self._plan
        if right or down:
            height, width = (backend.cast(backend.convert(x), "float32") for x in self._size)
            shift = backend.stack([-2 * right / width, 2 * down / height, 0 * width, 0 * width], 0)
            positions, outlines = (x + shift * x[..., 3:] for x in (positions, outlines))
        is_blended = plan.settings.blend != "none"
        if is_blended:
            images, layers = self._blend(_in_their_order(positions))
        else:
            layers = [
                self._find_winners(plan.finding, _in_their_order(positions))
                if plan.finding
                else self._rasterize(positions)
            ]
            images = self._shade(plan.shading, layers[0])
        if is_blended or not plan.settings.depth_test:
            outlines = _in_their_order(outlines)
        layers = [each._replace(positions=outlines) for each in layers]
        return {
            name: edge_gradients(x, layers) if dtype_of(x) == "float32" else x
            for name, x in images.items()
        }

    def _rasterize(self, positions: Tensor, behind: Fragments | None = None) -> Fragments:
        fixed = backend.stop_gradient(positions)
        return rasterize(
            fixed, self._indices, self._size, cull=self._cull, behind=behind, engine="compute"
        )

    def _shade(
        self, kernel: Kernel, layer: Fragments, more: Arrays | None = None
    ) -> dict[str, Tensor]:
        lanes = [2 * side if self._plan.has_own_quads else side for side in self._size]
        given = self._given | {IDS: [layer.raw_triangle_id[..., None]]} | (more or {})
        return kernel(given, lanes, self._size)

    def _lay_over(
        self, kernel: Kernel, layer: Fragments, below: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        earlier = {("below", name): [below.get(name, empty([0, 0, 0]))] for name in kernel.results}
        return self._shade(kernel, layer, earlier)

    def _find_winners(self, kernel: Kernel, positions: Tensor) -> Fragments:
        fixed = copy.copy(self)
        fixed._given = {n: list(map(backend.stop_gradient, x)) for n, x in self._given.items()}
        first = self._rasterize(positions)

        def as_layer(state: Sequence[Tensor]) -> Fragments:
            return first._replace(raw_triangle_id=state[0], depth=state[1])

        def step(layer: Fragments, below: Mapping[str, Tensor]) -> list[Tensor]:
            found, following = (
                fixed._lay_over(kernel, layer, below),
                self._rasterize(positions, layer),
            )
            return [following.raw_triangle_id, following.depth, found[DEPTHS], found[WINNERS]]

        state = backend.while_loop(
            lambda state: _has_any(as_layer(state)),
            lambda state: step(as_layer(state), {DEPTHS: state[2], WINNERS: state[3]}),
            step(first, {}),
        )
        return first._replace(raw_triangle_id=state[3][..., 0])

    def _blend(self, flat: Tensor) -> tuple[dict[str, Tensor], list[Fragments]]:
        layers: list[Fragments] = []
        images: dict[str, Tensor] = {}
        layer = self._rasterize(flat)
        while not layers or (
            len(layers) < MOST_TRACED_LAYERS if backend.is_tracing() else _has_any(layer)
        ):
            layers.append(layer)
            images = self._lay_over(self._plan.shading, layer, images)
            layer = self._rasterize(flat, layer)
        del images[DEPTHS], images[WINNERS]
        if backend.is_tracing():
            images = {name: _unless_more(x, layer) for name, x in images.items()}
        return images, layers


def _in_their_order(positions: Tensor) -> Tensor:
    """Triangles of one depth are peeled by their indices."""
    return positions * backend.convert(np.array([1, 1, 0, 1], np.float32))


def _has_any(layer: Fragments) -> Tensor:
    return backend.sum(covered(layer), [*range(len(layer.raw_triangle_id.shape) + 1)]) > 0


def _unless_more(image: Tensor, beyond: Fragments) -> Tensor:
    """XLA drops the check, so the pixels in question also become NaN, and their gradients too."""
    is_whole = beyond.raw_triangle_id == NO_INDEX
    message = (
        f"in a traced function, at most {MOST_TRACED_LAYERS} triangles may blend at one pixel, "
        'for engine="compute" or a gradient; call it eagerly, or draw them in several calls'
    )
    if dtype_of(image) == "float32":
        image = image * backend.where(is_whole, 1.0, np.nan)[..., None]
    return backend.checked(image, is_whole, message)
