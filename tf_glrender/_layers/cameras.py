"""Lets the functions of `glr.cameras` take Keras's symbolic tensors, by becoming a layer."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import keras

from tf_glrender._core.backend import backend
from tf_glrender._core.conversion import as_double, leaves
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import FieldLayer
from tf_glrender._mesh import cameras

_Function = TypeVar("_Function", bound=Callable[..., Any])

_FUNCTIONS: dict[str, Callable[..., Any]] = {}


@keras.saving.register_keras_serializable(package="tf_glrender")
class CameraFunction(FieldLayer):
    """One call of such a function. `fields` has None for each tensor that the call supplies."""

    def __init__(
        self, function: str, fields: Mapping[str, Any], options: Mapping[str, Any], **kwargs: Any
    ) -> None:
        super().__init__(fields, lambda _: as_double, **kwargs)
        self._function, self._options = function, tuple(options.items())

    def call(self, inputs: Mapping[str, Any]) -> Any:
        result = _FUNCTIONS[self._function](**self._stored_beside(inputs), **dict(self._options))
        return result._asdict() if isinstance(result, cameras.Camera) else result

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"function": self._function, "options": dict(self._options)}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "CameraFunction":
        return cls(fields=fields, **config)


def _is_symbolic(value: Any) -> bool:
    return isinstance(value, keras.KerasTensor)


def _also_symbolic(function: _Function) -> _Function:
    name, signature = function.__name__, inspect.signature(function)
    _FUNCTIONS[name] = function

    @functools.wraps(function)
    def either(*arguments: Any, **named: Any) -> Any:
        if not any(map(_is_symbolic, leaves([*arguments, *named.values()]))):
            return function(*arguments, **named)
        given = dict(signature.bind(*arguments, **named).arguments)
        options: dict[str, Any] = {}
        if (dtype := given.pop("dtype", None)) is not None:
            options["dtype"] = backend.dtype_name(dtype)
        if "size" in given:
            options["size"] = list(as_size(f"{name}: size", given.pop("size")))
        inputs = {key: value for key, value in given.items() if _is_symbolic(value)}
        for key in given.keys() - inputs.keys():
            if any(map(_is_symbolic, leaves(given[key]))):
                raise TypeError(
                    f"{name}: {key} is a list that holds symbolic Keras tensors; make one tensor "
                    "of it, with keras.ops.stack or keras.ops.concatenate"
                )
        result = CameraFunction(name, given | dict.fromkeys(inputs), options)(inputs)
        return cameras.Camera(**result) if isinstance(result, dict) else result

    return cast(_Function, either)


from_opencv = _also_symbolic(cameras.from_opencv)
look_at = _also_symbolic(cameras.look_at)
orthographic = _also_symbolic(cameras.orthographic)
perspective = _also_symbolic(cameras.perspective)
rotation = _also_symbolic(cameras.rotation)
