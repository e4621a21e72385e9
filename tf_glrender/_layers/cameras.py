"""The layer that a function of `glr.cameras` becomes, on Keras's symbolic tensors."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import keras

from tf_glrender._core.backend import backend
from tf_glrender._core.conversion import as_double, leaves
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import FieldLayer, in_keras
from tf_glrender._mesh import cameras

# A config names one of these.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(cameras, name)
    for name in ("from_opencv", "look_at", "orthographic", "perspective", "rotation")
}


@keras.saving.register_keras_serializable(package="tf_glrender")
class CameraFunction(FieldLayer):
    """One call of such a function. `fields` has None for each tensor that the call supplies."""

    __module__ = "tf_glrender.layers"  # As a .keras file names it, even before that is imported.

    def __init__(
        self, function: str, fields: Mapping[str, Any], options: Mapping[str, Any], **kwargs: Any
    ) -> None:
        super().__init__(fields, lambda _: as_double, **kwargs)
        self._function, self._options = function, tuple(options.items())

    @in_keras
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


def call_as_layer(function: Callable[..., Any], arguments: Any, named: Any) -> Any:
    name = function.__name__
    given = dict(inspect.signature(function).bind(*arguments, **named).arguments)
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
