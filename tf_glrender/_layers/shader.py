"""`Program` and `shade` as a layer."""

import contextlib
import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import dtype_of
from tf_glrender._core.indices import as_indices
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import Converter, FieldLayer, flatten, in_keras
from tf_glrender._layers.functions import load_gradient, store_gradient
from tf_glrender._own_gl.program import FullScreenProgram, Gradient, Program, Values
from tf_glrender._own_gl.program_inputs import ROLES, Input
from tf_glrender._own_gl.user_gradients import check_gradient

_INDICES = ("triangles", "lines")
_OPTIONS = (
    *("primitive", "vertex_count", "outputs", "depth_test", "cull", "blend", "samples"),
    *("background", "filter", "wrap", "dtype", "planar", "engine"),
)


@keras.saving.register_keras_serializable(package="tf_glrender")
class ShaderRenderer(FieldLayer):
    """A `Program`, or a fragment shader for `shade`, as a layer.

    The constructor holds what is constant. The call takes a dict that gives or replaces attributes,
    uniforms and textures by their GLSL names, and "triangles" or "lines".

        tint = glr.layers.ShaderRenderer(source, (64, 64), uniforms={"gain": 2.0})
        images = tint({"photo": photos})

    Constants become non-trainable weights. A `keras.Variable` is trained.

    Args:
        program: a `Program`, or the source of a fragment shader.
        size: (height, width).
        attributes, triangles, lines, uniforms, textures: as for calling a `Program`.
        output: the name of the one image to return. By default the layer returns the shader's only
            output, or a dict if it has several.
        gradient: as for a `Program`. A `.keras` file holds `finite_differences` whole. Of a
            function it holds only the name, so register that with Keras, or load with
            `custom_objects`.
        **kwargs: the other options of calling a `Program`, and those of `keras.layers.Layer`.
    """

    def __init__(
        self,
        program: Program | str,
        size: Sequence[int],
        *,
        attributes: Values = None,
        triangles: Any = None,
        lines: Any = None,
        uniforms: Values = None,
        textures: Values = None,
        output: str | None = None,
        gradient: Gradient | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(program, Program | str):
            raise TypeError(
                "ShaderRenderer: program must be a Program or a fragment shader's source, got "
                f"{type(program).__name__}"
            )
        check_gradient("ShaderRenderer", gradient)
        sources = (None, program) if isinstance(program, str) else program._sources
        program = FullScreenProgram(program) if isinstance(program, str) else program
        fields = {"triangles": triangles, "lines": lines}
        converters: dict[str, Converter] = dict.fromkeys(_INDICES, as_indices)
        for role, given in zip(ROLES, (attributes, uniforms, textures), strict=True):
            for name, value in (given or {}).items():
                with program._preferring_the_compilers_word():
                    variable = program._inputs.find("ShaderRenderer", role, name)
                fields[f"{role}s.{name}"] = value
                converters[f"{role}s.{name}"] = functools.partial(_as_constant, variable)
        options = {name: kwargs.pop(name) for name in _OPTIONS if name in kwargs}
        super().__init__(fields, converters.__getitem__, **kwargs)
        self._program, self._sources = program, sources
        self._size = as_size("ShaderRenderer: size", size)
        self._output, self._gradient = output, gradient
        self._options = json.dumps(options, default=_as_json)  # Keras would track a dict.

    @in_keras
    def call(self, inputs: Mapping[str, Any]) -> Tensor | dict[str, Tensor]:
        if not isinstance(inputs, Mapping):
            raise TypeError(
                f"ShaderRenderer: call it with a dict of some of {self._program._inputs.names()}, "
                f"got {type(inputs).__name__}"
            )
        fields = self._stored_beside({self._field(n): x for n, x in flatten(inputs).items()})
        options = json.loads(self._options) | ({"outputs": [self._output]} if self._output else {})
        images = self._program(self._size, **_nest(fields), **options, gradient=self._gradient)
        return images if len(images) > 1 else next(iter(images.values()))

    def _field(self, name: str) -> str:
        """Return "uniforms.gain" for "gain"."""
        if role := self._program._inputs.role_of(name):
            return f"{role}s.{name}"
        if name in _INDICES or name.startswith(tuple(f"{role}s." for role in ROLES)):
            return name
        with self._program._preferring_the_compilers_word():
            names = [*self._program._inputs.names(), *_INDICES]
            raise ValueError(f"ShaderRenderer: the fields are {names}, got {name!r}")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "vertex_source": self._sources[0],
            "fragment_source": self._sources[1],
            "size": list(self._size),
            "output": self._output,
            "gradient": store_gradient(self._gradient),
            "options": json.loads(self._options),
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "ShaderRenderer":
        vertex, fragment = config.pop("vertex_source"), config.pop("fragment_source")
        config |= _nest(fields) | config.pop("options")
        config["gradient"] = load_gradient("ShaderRenderer", config["gradient"])
        return cls(fragment if vertex is None else Program(vertex, fragment), **config)


def _nest(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields as a Program's arguments."""
    arguments: dict[str, Any] = {}
    for field, value in fields.items():
        group, _, name = field.partition(".")
        arguments[group] = arguments.get(group, {}) | {name: value} if name else value
    return arguments


def _as_constant(variable: Input, _: str, value: Any) -> Tensor:
    tensor = variable.convert("ShaderRenderer", value)
    # An int32 weight would lie on the host, where XLA cannot reach it from a GPU.
    return backend.bitcast(tensor, "uint32") if dtype_of(tensor) == "int32" else tensor


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, type) or not hasattr(value, "__array__"):  # A tensor is not its dtype.
        with contextlib.suppress(TypeError):
            return backend.dtype_name(value)
    raise TypeError(f"ShaderRenderer: options must be plain Python values, got {value!r}")
