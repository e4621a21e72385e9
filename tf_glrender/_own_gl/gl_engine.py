"""Draws with a pair of shaders on GL, through the Shade operation."""

import functools
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tf_glrender._core import operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.sizes import size_carrier
from tf_glrender._own_gl import program_options as options
from tf_glrender._own_gl.call import INDICES, Call
from tf_glrender._own_gl.glsl.adapt import adapt, with_version
from tf_glrender._own_gl.glsl.compute_shader import as_compute_shader
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.program_inputs import Input, root
from tf_glrender._own_gl.raw_images import empty, from_bytes, image_like

_NO_INPUT = {
    "input_name": "",
    "role": "none",
    "input_type": "uint8",
    "filter": "linear",
    "wrap": "clamp",
}
_NO_OUTPUT = {"output_name": "", "output_type": "uint8", "background": ""}


class GlEngine:
    def __init__(self, vertex: Shader, fragment: Shader) -> None:
        self._shaders = vertex, fragment
        self._adapt = functools.cache(functools.partial(adapt, vertex, fragment))
        self._may_leave_pixels = bool(re.search("discard|demote|gl_SampleMask|##", fragment.text))

    def draw(self, call: Call, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        uniforms = frozenset(root(x.name) for x in call.inputs.values() if x.role == "uniform")
        vertex, fragment = self._adapt(uniforms)
        compute_source = ""
        if call.covers_image:
            kinds = tuple((x.name, (x.own_dtype, x.channels)) for x in call.outputs)
            has_mip_maps = "mipmap" in call.filters.values()
            compute_source = as_compute_shader(fragment, kinds, has_mip_maps=has_mip_maps)
        arguments = {
            "vertex_source": vertex,
            "fragment_source": fragment,
            "compute_source": compute_source,
            "indices": tensors[INDICES] if INDICES in tensors else empty(0, dtype="uint32"),
            "size": size_carrier(*call.size),
            "vertices": size_carrier(call.vertex_count),
            "primitive": call.primitive,
            "cull": call.cull,
            "depth_test": _flag(call.depth_test),
            "blend": call.blend,
            "samples": str(call.samples),
            "fills_image": _flag(call.covers_image and not self._may_leave_pixels),
            "planar": _flag(call.planar),
        }
        given = [_input_slot(call, each, tensors[name]) for name, each in call.inputs.items()]
        wanted = [_output_slot(each, call.size, call.planar) for each in call.outputs]
        drawn = zip(call.outputs, _run(given, wanted, arguments), strict=False)
        return {output.name: from_bytes(image, output.dtype) for output, image in drawn}

    def find_syntax_error(self) -> Exception | None:
        error = _compile(*(with_version(each, each.text) for each in self._shaders))
        return error if "does not compile" in str(error) else None


def gl_starts() -> bool:
    """On the device that operations now go to."""
    return _starts_on(backend.current_device())


@functools.cache
def _starts_on(device: str) -> bool:
    error = _compile("", "")
    if error is None or backend.fault_of(error) != "precondition":
        return True
    reason = getattr(error, "message", error)
    message = f'shaders on {device} use engine="compute", because GL cannot start: {reason}'
    warnings.warn(message, RuntimeWarning, stacklevel=1)
    return False


def _compile(vertex: str, fragment: str) -> Exception | None:
    """Return why a call fails that asks for an output which no shader has. It takes no target."""
    arguments = dict.fromkeys(("depth_test", "fills_image", "planar"), "false") | {
        "vertex_source": vertex,
        "fragment_source": fragment,
        "compute_source": "",
        "primitive": "points",
        "cull": "none",
        "blend": "none",
        "samples": "1",
    }
    with backend.outside_of_tracing():
        output = _output_slot(options.Output("glr", 1, "uint8", ""), (1, 1), planar=False)
        shapes = {"size": size_carrier(1, 1), "vertices": size_carrier(0)}
        try:
            indices = {"indices": empty(0, dtype="uint32")}
            backend.known_value(_run([], [output], arguments | shapes | indices)[0])  # It waits.
        except Exception as error:
            if not backend.fault_of(error):
                raise
            return error
    return None


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _input_slot(call: Call, variable: Input, tensor: Tensor) -> dict[str, Any]:
    return {
        "data": variable.pack(tensor),
        "input_name": variable.name,
        "role": variable.role,
        "input_type": variable.element(tensor),
        "filter": call.filters.get(variable.name, _NO_INPUT["filter"]),
        "wrap": call.wraps.get(variable.name, _NO_INPUT["wrap"]),
    }


def _output_slot(output: options.Output, size: Sequence[Any], planar: bool) -> dict[str, Any]:
    return {
        "like": image_like(size, output.channels, output.dtype, planar),
        "output_name": output.name,
        "output_type": output.dtype,
        "background": output.background,
    }


def _run(
    inputs: list[dict[str, Any]], outputs: list[dict[str, Any]], arguments: Mapping[str, Any]
) -> list[Tensor]:
    """The operation has as many inputs as outputs, so the fewer are padded."""
    if missing := len(inputs) - len(outputs):
        nothing = empty(0, 0, 0, 0) if missing > 0 else empty(0, 0, 0)
        outputs = outputs + [_NO_OUTPUT | {"like": nothing}] * missing
        inputs = inputs + [_NO_INPUT | {"data": nothing}] * -missing
    listed: dict[str, Any] = {}
    for slots in (inputs, outputs):
        for name in slots[0]:
            column = [slot[name] for slot in slots]
            listed[name] = ",".join(column) if isinstance(column[0], str) else column
    return operations.call_without_gradient("Shade", **listed, **arguments)["image"]
