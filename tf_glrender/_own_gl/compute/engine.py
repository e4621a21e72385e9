"""Draws with a pair of shaders without GL, and finds the gradient of what GL drew with them."""

import functools
from collections.abc import Collection, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import is_float
from tf_glrender._own_gl.call import INDICES, Call
from tf_glrender._own_gl.compiler.stage import Given, ParsedShader
from tf_glrender._own_gl.compute import checking, drawing, textures
from tf_glrender._own_gl.compute.plan import Plan, Settings, StageError, blaming
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.glsl.syntax import SourceError

Named = dict[str, Tensor]


class ComputeEngine:
    def __init__(self, vertex: Shader, fragment: Shader) -> None:
        self._sources = ParsedShader(vertex, "vertex"), ParsedShader(fragment, "fragment")
        self._plans = functools.lru_cache(maxsize=16)(self._compile)

    def _compile(self, settings: Settings) -> Plan | StageError:
        try:
            return Plan(*self._sources, settings)
        except StageError as error:
            return error
        except Exception as error:  # Whatever becomes of a source here, it must still draw on GL.
            return StageError("vertex or fragment", SourceError(f"the compiler failed: {error!r}"))

    def _plan(self, call: Call, tensors: Named) -> Plan | StageError:
        roles = {
            role: [x for x in call.inputs.values() if x.role == role]
            for role in ("uniform", "texture", "attribute")
        }
        uniforms = tuple(
            (x.name, tensors[x.name].shape[-x.axes(tensors[x.name])] if x.sizes else 1)
            for x in roles["uniform"]
        )
        samplers = tuple(
            textures.describe(x.name, tensors[x.name], call.filters[x.name], call.wraps[x.name])
            for x in roles["texture"]
        )
        components = tuple(
            (x.name, x.with_three_axes(tensors[x.name]).shape[-1]) for x in roles["attribute"]
        )
        is_widened = not call.primitive.startswith("triangle")
        options = call.covers_image, is_widened, call.depth_test, call.blend
        return self._plans(
            Settings(Given(uniforms, samplers), components, tuple(call.outputs), *options)
        )

    def find_syntax_error(self, function: str) -> Exception | None:
        try:
            for source in self._sources:
                with blaming(source):
                    source.tree  # noqa: B018
        except StageError as error:
            return _as_run_error(function, error)
        return None

    def draw(self, call: Call, tensors: Named) -> Named:
        plan = self._plan(call, tensors)
        if isinstance(plan, StageError):
            raise _as_run_error(call.function, plan)
        samplers = {each.name: each for each in plan.settings.given.samplers}
        given = {
            name: textures.levels_of(tensors[name], samplers[name])
            if name in samplers
            else [each.with_three_axes(tensors[name])]
            for name, each in call.inputs.items()
        }
        geometry = drawing.Geometry(
            call.primitive, tensors.get(INDICES), call.vertex_count, call.cull, call.samples
        )
        return drawing.draw(plan, given, call.size, geometry, call.planar)

    def obstacles(self, call: Call, tensors: Named, names: Collection[str]) -> dict[str, str]:
        """Return, for those of the inputs that can have no gradient, the reason."""
        plan = self._plan(call, tensors)
        if isinstance(plan, StageError):
            where = f" in line {plan.line}" if plan.line else ""
            return dict.fromkeys(names, f"the {plan.stage} shader{where}: {plan.message}")
        return {name: reason for name in names if (reason := plan.obstacle_for(name))}

    def pull_back(
        self, call: Call, tensors: Named, drawn: Named, upstream: Named, wanted: dict[str, Any]
    ) -> Named:
        """Return the gradients of a call that GL has drawn. `wanted` is as `Wanted`, by name."""
        image = backend.extents(next(iter(drawn.values())))
        call = call._replace(size=image[-2:] if call.planar else image[-3:-1])
        gradients: Named = {}
        for need in (True, None):
            names = [
                name for name, own in wanted.items() if own is need and is_float(tensors[name])
            ]

            def compute(sources: Sequence[Tensor], names: list[str] = names) -> list[Tensor]:
                images = self.draw(call, tensors | dict(zip(names, sources, strict=True)))
                return [images[name] for name in upstream]

            if names:
                computed, pull = backend.with_pull_back(compute, [tensors[name] for name in names])
                pictures = drawn, dict(zip(upstream, computed, strict=True))
                checked = checking.compare(call.function, *pictures, upstream, call.planar)
                gradients |= zip(names, pull(list(checked.values())), strict=True)
        return gradients


def _as_run_error(function: str, error: StageError) -> Exception:
    """In the words and the form of a driver's."""
    line = f"0({error.line}) : " if error.line else ""
    message = (
        f"{function}: the {error.stage} shader does not compile:\n{line}error: {error.message}"
    )
    return backend.error("argument", message)
