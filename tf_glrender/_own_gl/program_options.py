"""Checks the options of a shader pass, and writes them as the Shade operation's arguments."""

import numbers
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_choice, check_pixel_type, check_shape, shape_of
from tf_glrender._core.conversion import is_integer
from tf_glrender._core.declarations import choices_of
from tf_glrender._core.indices import as_indices
from tf_glrender._own_gl.glsl.declarations import Shader, tensor_type
from tf_glrender._own_gl.raw_images import empty

PRIMITIVES, CULLS, BLENDS, FILTERS, WRAPS = (
    choices_of("Shade", name) for name in ("primitive", "cull", "blend", "filter", "wrap")
)
ENGINES = choices_of("Rasterize", "engine")
SAMPLES = tuple(map(int, choices_of("Shade", "samples")))


class Output(NamedTuple):
    name: str
    channels: int
    dtype: str
    background: str

    @property
    def own_dtype(self) -> str:
        """In the shader."""
        return self.dtype if "int32" in self.dtype else "float32"


def by_name(label: str, option: Any, names: Collection[str], default: Any) -> dict[str, Any]:
    """Spread an option that is one value for all names, or a dict for some."""
    if not isinstance(option, Mapping):
        return dict.fromkeys(names, option)
    if unknown := [name for name in option if name not in names]:
        raise ValueError(f"{label} must be for some of {list(names)}, got {unknown}")
    return dict.fromkeys(names, default) | dict(option)


def choices_by_name(
    label: str, option: Any, names: Collection[str], choices: Sequence[str]
) -> dict[str, str]:
    for value in option.values() if isinstance(option, Mapping) else [option]:
        check_choice(label, value, choices)
    return by_name(label, option, names, choices[0])


def check_samples(function: str, samples: Any) -> str:
    """Return it as an operation's attribute."""
    if isinstance(samples, bool) or samples not in SAMPLES:
        raise ValueError(f"{function}: samples must be in {SAMPLES}, got {samples!r}")
    return str(int(samples))


def declared_outputs(function: str, fragment: Shader, wanted: Any) -> dict[str, tuple[str, int]]:
    """Return the dtype and channels of each wanted output."""
    declared = {v.name: v for v in fragment.variables("out") if not v.name.startswith("gl_")}
    names = list(declared) if wanted is None else [wanted] if isinstance(wanted, str) else wanted
    if not declared:
        raise ValueError(
            f"{function}: the fragment shader has no output; declare one, as in `out vec4 color;`"
        )
    if not isinstance(names, Sequence) or not names or any(n not in declared for n in names):
        raise ValueError(f"{function}: outputs must be some of {list(declared)}, got {wanted!r}")
    outputs = {}
    for name in names:
        dtype, shape = tensor_type(declared[name].type) or ("bool", ())
        if dtype == "bool" or len(shape) > 1 or declared[name].sizes:
            raise TypeError(
                f"{function}: the output {name!r} must be a float, int or uint scalar or vector"
            )
        outputs[name] = dtype, [1, *shape][-1]
    return outputs


def describe_outputs(
    function: str, declared: Mapping[str, tuple[str, int]], dtype: Any, background: Any
) -> list[Output]:
    dtypes = by_name(f"{function}: dtype", dtype, declared, "float32")
    backgrounds = by_name(f"{function}: background", background, declared, 0)
    outputs = []
    for name, (own, channels) in declared.items():
        chosen = check_pixel_type(f"{function}: dtype", dtypes[name])
        color = _as_background(
            f"{function}: the background of {name!r}", backgrounds[name], channels
        )
        outputs.append(Output(name, channels, chosen if own == "float32" else own, color))
    return outputs


def _as_background(label: str, value: Any, channels: int) -> str:
    values = value.tolist() if isinstance(value, np.ndarray) else value
    values = [values] * channels if isinstance(values, numbers.Real) else values
    if not isinstance(values, Sequence) or not all(isinstance(x, numbers.Real) for x in values):
        raise TypeError(
            f"{label} must be Python numbers, got {type(value).__name__}; lay the result over a "
            "tensor afterwards"
        )
    if len(values) != channels:
        raise ValueError(
            f"{label} must be a number or {channels} of them, got {value!r}; give a dict to set it "
            "for each output"
        )
    return " ".join(repr(float(number)) for number in values)


def as_primitives(function: str, primitive: Any, **indexed: Any) -> tuple[str, Tensor]:
    """Return the kind of primitive, and its indices. `indexed` holds `triangles` and `lines`."""
    if primitive is not None:
        check_choice(f"{function}: primitive", primitive, PRIMITIVES)
    given = [name for name, value in indexed.items() if value is not None]
    if not given:
        return primitive or "triangles", empty(0, dtype="uint32")
    name = given[0]
    if len(given) > 1 or primitive not in (None, name):
        other = "lines" if len(given) > 1 else f"primitive={primitive!r}"
        raise ValueError(f"{function}: got {name} and {other}; one call draws one kind")
    label = f"{function}: {name}"
    indices = as_indices(label, indexed[name])
    if shape_of(indices) == [0]:
        return name, empty(3 if name == "triangles" else 2, dtype="uint32")
    return name, check_shape(label, indices, *(("T", 3) if name == "triangles" else ("L", 2)))


def count_vertices(function: str, attributes: Mapping[str, Tensor], vertex_count: Any) -> Any:
    counts = {name: backend.extents(x)[-min(len(x.shape), 2)] for name, x in attributes.items()}
    if vertex_count is not None:
        is_scalar = backend.is_tensor(vertex_count) and is_integer(vertex_count)
        if not is_scalar and not (
            isinstance(vertex_count, numbers.Integral) and int(vertex_count) >= 0
        ):
            raise ValueError(f"{function}: vertex_count must be 0 or more, got {vertex_count!r}")
        counts["vertex_count"] = (
            backend.cast(vertex_count, "int32") if is_scalar else int(vertex_count)
        )
    if not counts:
        raise ValueError(f"{function}: there are no vertices; give attributes, or vertex_count")
    known = {name: count for name, count in counts.items() if isinstance(count, int)}
    if len(set(known.values())) > 1:
        raise ValueError(f"{function}: all attributes must have the same vertices, got {known}")
    return next(iter((known or counts).values()))
