"""Users' own GLSL, with tensors as its inputs and outputs."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tf_glrender._core.backend import Tensor
from tf_glrender._core.batches import check_batches
from tf_glrender._core.checks import check_choice, check_flag
from tf_glrender._core.conversion import is_on_host
from tf_glrender._core.entry import entry_point
from tf_glrender._core.indices import check_indices
from tf_glrender._core.sizes import as_size
from tf_glrender._own_gl import program_options as options
from tf_glrender._own_gl.call import INDICES, Call
from tf_glrender._own_gl.compute.engine import ComputeEngine
from tf_glrender._own_gl.finite_differences import FiniteDifferences
from tf_glrender._own_gl.gl_engine import GlEngine, gl_starts
from tf_glrender._own_gl.glsl.adapt import full_screen
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.own_gradients import with_own_gradient
from tf_glrender._own_gl.program_inputs import ROLES, Input, Inputs
from tf_glrender._own_gl.user_gradients import Named, check_gradient, differentiable

Values = Mapping[str, Any] | None
Gradient = Callable[[Named, Named, Named], Mapping[str, Any]] | FiniteDifferences


class Program:
    """A vertex and a fragment shader, which a call draws with.

    They compile once on each device, at the first call there. Without a `#version` line they are
    GLSL 4.50. `gl_Position` is in clip space with y up, and `gl_FragCoord.y` counts from the top.
    """

    _function = "Program"
    _is_full_screen = False

    def __init__(self, vertex_source: str, fragment_source: str) -> None:
        self._sources = (vertex_source, fragment_source)
        self._vertex = read_source(f"{self._function}: vertex_source", vertex_source)
        self._fragment = read_source(f"{self._function}: fragment_source", fragment_source)
        self._inputs = Inputs(self._vertex, self._fragment)
        self._gl = GlEngine(self._vertex, self._fragment)
        self._compute = ComputeEngine(self._vertex, self._fragment)

    @entry_point
    def __call__(
        self,
        size: Any,
        attributes: Values = None,
        triangles: Any = None,
        uniforms: Values = None,
        textures: Values = None,
        *,
        lines: Any = None,
        primitive: str | None = None,
        vertex_count: Any = None,
        outputs: Sequence[str] | None = None,
        depth_test: bool | None = None,
        cull: str = "none",
        blend: str = "none",
        samples: int = 1,
        background: Any = 0.0,
        filter: str | Mapping[str, str] = "linear",
        wrap: str | Mapping[str, str] = "clamp",
        dtype: Any = "float32",
        planar: bool = False,
        gradient: Gradient | None = None,
        engine: str = "auto",
    ) -> dict[str, Tensor]:
        """Draw an image for each item of the batch. Any tensor may omit its batch axis.

        Differentiable with respect to float uniforms, textures and attributes, also through the
        edges of triangles. An edge that `step` or `if` draws has no derivative.

        Args:
            size: (height, width).
            attributes: [B,V,C] for each `in` of the vertex shader.
            triangles: [B,T,3] vertex indices. One with a negative index is padding.
            uniforms: by name, as in "lights[0].color". A float is [B], a vec3 [B,3], a mat4
                [B,4,4] that acts on column vectors, and an array of N vec3 [B,N,3].
            textures: [B,H,W,C] for each sampler2D, with 1 to 4 channels of uint8, float16 or
                float32. (0, 0) is the top-left corner.
            lines: [B,L,2] vertex indices, in place of `triangles`.
            primitive: without indices, what the vertices make in their order: "triangles" (the
                default), "triangle_strip", "lines", "line_strip" or "points".
            vertex_count: for a vertex shader without attributes.
            outputs: the names of the outputs to return; by default all.
            depth_test: keep the nearest fragment, and of equals the first. By default it is on
                unless `blend` is.
            cull: "none", "back" or "front". Front is counter-clockwise.
            blend: "none", "over", "premultiplied", "add", "max" or "min". The first two of those
                that blend take the opacity from an output's fourth channel.
            samples: 1, 2, 4, 8 or 16 in each pixel (MSAA), as far as the driver has them.
            background: a number or a colour, or a dict of those by output.
            filter: "linear", "nearest" or "mipmap", or a dict of those by texture.
            wrap: "clamp", "repeat", "mirror" or "zero", or a dict of those by texture.
            dtype: of float outputs: float32, float16, or uint8, for which 0 to 1 becomes 0 to
                255. Or a dict of those by output.
            planar: return [B,C,H,W].
            gradient: in place of the shaders' own. gradient(inputs, outputs, upstream) takes three
                dicts by GLSL name. It returns a dict with the gradient of each float input that
                is a tensor, or None for it. Or `finite_differences()`.
            engine: "gl"; "compute", which needs no GL; or "auto", which is "gl" where that starts.

        Returns:
            [B,H,W,C] for each `out` of the fragment shader, by name.
        """
        function = self._function
        size = as_size(f"{function}: size", size)
        check_gradient(function, gradient)
        check_choice(f"{function}: cull", cull, options.CULLS)
        check_choice(f"{function}: blend", blend, options.BLENDS)
        sample_count = options.check_samples(function, samples)
        check_choice(f"{function}: engine", engine, options.ENGINES)
        with self._preferring_the_compilers_word(engine):
            inputs, values = self._find_inputs(attributes, uniforms, textures)
            declared = options.declared_outputs(function, self._fragment, outputs)
            tensors = {name: each.convert(function, values[name]) for name, each in inputs.items()}
        images = options.describe_outputs(function, declared, dtype, background)
        primitive, indices = options.as_primitives(
            function, primitive, triangles=triangles, lines=lines
        )
        batches = {n: x.shape[0] for n, x in tensors.items() if len(x.shape) > inputs[n].axes(x)}
        check_batches(
            function, batches | {primitive: indices.shape[0] if len(indices.shape) > 2 else 1}
        )
        vertex_count = options.count_vertices(
            function, {name: tensors[name] for name in attributes or ()}, vertex_count
        )
        given = triangles if lines is None else lines
        if isinstance(vertex_count, int) and given is not None:
            check_indices(f"{function}: {primitive}", given, vertex_count)
        filters, wraps = (
            options.choices_by_name(f"{function}: {option}", value, textures or (), choices)
            for option, value, choices in [
                ("filter", filter, options.FILTERS),
                ("wrap", wrap, options.WRAPS),
            ]
        )
        depth_test = blend == "none" if depth_test is None else depth_test
        for name, flag in [("depth_test", depth_test), ("planar", planar)]:
            check_flag(f"{function}: {name}", flag)
        indexed = {} if given is None else {INDICES: indices}
        is_plain = (blend, cull, sample_count) == ("none", "none", "1") and not indexed
        call = Call(
            function,
            inputs,
            images,
            size,
            filters,
            wraps,
            primitive,
            vertex_count,
            cull,
            bool(depth_test),
            blend,
            int(sample_count),
            bool(planar),
            covers_image=self._is_full_screen and is_plain,
        )
        constants = [name for name, value in values.items() if is_on_host(value)]
        gl = self._gl if self._uses_gl(engine) else None
        if gradient is None:
            return with_own_gradient(gl, self._compute, call, tensors | indexed, constants)

        def draw(tensors: Named) -> Named:
            return (gl or self._compute).draw(call, tensors | indexed)

        return differentiable(function, draw, gradient, tensors, constants, batches)

    @staticmethod
    def _uses_gl(engine: str) -> bool:
        return engine == "gl" or (engine == "auto" and gl_starts())

    def _find_inputs(self, *by_role: Values) -> tuple[dict[str, Input], dict[str, Any]]:
        inputs: dict[str, Input] = {}
        values: dict[str, Any] = {}
        for role, given in zip(ROLES, by_role, strict=True):
            if not isinstance(given, Mapping | None):
                raise TypeError(
                    f"{self._function}: {role}s must be a dict by GLSL name, got "
                    f"{type(given).__name__}"
                )
            if twice := [name for name in given or () if name in inputs]:
                raise ValueError(f"{self._function}: {twice} are given twice; give each input once")
            inputs |= {name: self._inputs.find(self._function, role, name) for name in given or ()}
            values |= given or {}
        self._inputs.check_complete(self._function, inputs)
        return inputs, values

    @contextlib.contextmanager
    def _preferring_the_compilers_word(self, engine: str = "auto") -> Iterator[None]:
        """A mistake in the source can hide a declaration. Then the source is to blame."""
        try:
            yield
        except (TypeError, ValueError):
            if self._uses_gl(engine):
                log = self._gl.find_syntax_error()
            else:
                log = self._compute.find_syntax_error(self._function)
            if log:
                raise log from None
            raise


class FullScreenProgram(Program):
    _function = "shade"
    _is_full_screen = True

    def __init__(self, fragment_source: str) -> None:
        read_source("shade: fragment_source", fragment_source)
        super().__init__(*full_screen(fragment_source))

    def __call__(self, size: Any, *arguments: Any, **named: Any) -> dict[str, Tensor]:
        named.update(vertex_count=3, primitive="triangles", depth_test=False)
        return super().__call__(size, *arguments, **named)


_cached_full_screen_program = functools.lru_cache(maxsize=256)(FullScreenProgram)


@entry_point
def shade(
    fragment_source: str,
    size: Any,
    uniforms: Values = None,
    textures: Values = None,
    *,
    outputs: Sequence[str] | None = None,
    background: Any = 0.0,
    filter: str | Mapping[str, str] = "linear",
    wrap: str | Mapping[str, str] = "clamp",
    dtype: Any = "float32",
    planar: bool = False,
    gradient: Gradient | None = None,
    engine: str = "auto",
) -> dict[str, Tensor]:
    """Run a fragment shader at every pixel. The arguments are those of calling a `Program`.

    The shader gets `in vec2 uv`, which is (0, 0) at the image's top-left corner and (1, 1) at its
    bottom-right, so `texture(image, uv)` keeps an image upright.

    Returns:
        [B,H,W,C] for each `out` of the shader, by name.
    """
    make = _cached_full_screen_program if isinstance(fragment_source, str) else FullScreenProgram
    return make(fragment_source)(
        size,
        uniforms=uniforms,
        textures=textures,
        outputs=outputs,
        background=background,
        filter=filter,
        wrap=wrap,
        dtype=dtype,
        planar=planar,
        gradient=gradient,
        engine=engine,
    )


def read_source(label: str, source: Any) -> Shader:
    if not isinstance(source, str):
        raise TypeError(f"{label} must be GLSL in a Python string, got {type(source).__name__}")
    if "\0" in source:
        raise ValueError(f"{label} holds a NUL character; read the file as UTF-8")
    shader = Shader(source)
    if shader.version and re.search(r"\b1[0-4]0\b", shader.version):
        raise ValueError(f"{label} must be GLSL 1.50 or later, got `{shader.version}`")
    return shader
