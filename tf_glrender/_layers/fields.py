"""The base of most layers: named fields, stored as weights, that a call may replace."""

import base64
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import keras
import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.choosing import as_arrays
from tf_glrender._core.entry import entry_point
from tf_glrender._core.frameworks import FRAMEWORKS, part_of
from tf_glrender._layers.dense import LayerOnDenseTensors

Converter = Callable[[str, Any], Tensor]

_Function = TypeVar("_Function", bound=Callable[..., object])

FRAMEWORK = keras.backend.backend()

# A config holds the values of a field up to this size, so that a clone draws the same picture.
_MOST_BYTES_IN_A_CONFIG = 2**20

_TELLING_COUNT = 64  # So many bools do not match a pattern by chance.

# The farthest that a framework without float64 may move a place, in the scene's units.
_MOST_ROUNDING = 1e-3


def in_keras(function: _Function) -> _Function:
    """`entry_point`, in Keras's framework whatever the arguments are."""
    return entry_point(function, FRAMEWORK)


def read(value: Any) -> np.ndarray:
    """Return an array, a weight or an eager tensor as an array, even while tracing."""
    with part_of(FRAMEWORK, "backend").outside_of_tracing():
        array = np.asarray(as_arrays("a layer's constant", value))
    return array.astype(value.dtype) if isinstance(value, keras.Variable) else array


@in_keras
def _as_constant(label: str, value: Any, convert: Converter) -> np.ndarray:
    if backend.is_variable(value):
        raise TypeError(
            f"{label} is a {'tf.Variable' if FRAMEWORK == 'tensorflow' else 'Parameter'}, which "
            "Keras would neither train nor save; use a keras.Variable, or pass it in the call"
        )
    with backend.outside_of_tracing():
        return read(convert(label, value))


def flatten(inputs: Any) -> Any:
    """Turn {"a": {"b": x}} into {"a.b": x}."""
    if not isinstance(inputs, Mapping):
        return inputs
    flat: dict[Any, Any] = {}
    for name, value in inputs.items():
        is_group = isinstance(value, Mapping)
        flat |= {f"{name}.{k}": x for k, x in flatten(value).items()} if is_group else {name: value}
    return flat


class FieldLayer(LayerOnDenseTensors):
    """Holds each field that is not None as a weight. The config has the values of the small ones.

    Args:
        fields: every field of the layer, by name.
        converter_for: gives the function that converts a constant of this name.
    """

    _UNDESCRIBED: tuple[str, ...] = ()  # Fields whose values no config holds, however small.

    def __init__(
        self,
        fields: Mapping[str, Any],
        converter_for: Callable[[str], Converter],
        **kwargs: Any,
    ) -> None:
        if FRAMEWORK not in FRAMEWORKS:
            raise RuntimeError(
                f"{type(self).__name__} needs one of Keras's backends {FRAMEWORKS}, got "
                f"{FRAMEWORK!r}; set KERAS_BACKEND"
            )
        # Half precision would move vertices by whole pixels.
        super().__init__(**kwargs | {"dtype": "float32", "autocast": False})
        self.supports_jit = part_of(FRAMEWORK, "backend").can_compile
        self._names = tuple(fields)
        self._stored = {
            name: self._store(name, value, converter_for(name))
            for name, value in fields.items()
            if value is not None
        }
        self._trained = tuple(name for name, weight in self._stored.items() if weight.trainable)
        self._awaited: tuple[str, ...] = ()  # Fields that a config gave no values for.
        self.built = True

    def _store(self, name: str, value: Any, convert: Converter) -> keras.Variable:
        label = f"{type(self).__name__}: {name}"
        if isinstance(value, keras.Variable):
            return value
        if isinstance(value, keras.KerasTensor):
            raise TypeError(f"{label} is a symbolic Keras tensor; pass it in the call")
        constant = _holdable(label, _as_constant(label, value, convert))
        weight = self.add_weight(
            name=_weight_name(name),
            shape=constant.shape,
            dtype=constant.dtype.name,
            initializer=lambda shape, dtype: constant,
            trainable=False,
        )
        if FRAMEWORK == "torch":  # There an initializer's result passes through float32.
            weight.assign(constant)
        return weight

    def _merge(self, inputs: Mapping[str, Any], required: Collection[str]) -> dict[str, Any]:
        """Return every field: from the call, or else as stored, or else None."""
        layer = type(self).__name__
        if not isinstance(inputs, Mapping):
            raise TypeError(
                f"{layer}: call it with a dict of fields, such as {{{self._names[0]!r}: tensor}}, "
                f"got {type(inputs).__name__}"
            )
        if unknown := [name for name in inputs if name not in self._names]:
            raise ValueError(f"{layer}: the fields are {list(self._names)}, got {unknown}")
        fields = dict.fromkeys(self._names) | self._stored_beside(inputs)
        if missing := [name for name in required if fields[name] is None]:
            raise ValueError(f"{layer}: {missing} must be given to the constructor or the call")
        return fields

    def _stored_beside(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the given fields, and the stored ones that they do not replace."""
        fields = dict(self._stored) | dict(given)
        # Keras traces a model to build it, before it loads the weights.
        if not self._awaited or backend.is_inferring_shapes():
            return fields
        if FRAMEWORK == "jax" and backend.is_tracing():  # There the weights are arguments.
            return fields | {x: self._unless_blank(x) for x in self._awaited if x not in given}
        self._awaited = tuple(filter(self._is_blank, self._awaited))
        if missing := [name for name in self._awaited if name not in given]:
            raise ValueError(self._lack_of(missing))
        return fields

    def _lack_of(self, names: list[str]) -> str:
        return (
            f"{type(self).__name__}: it was made from a config that lacks the values of {names}, "
            f"as any does for Gaussians, and for a field over {_MOST_BYTES_IN_A_CONFIG:,} bytes; "
            "copy the weights, with clone.set_weights(model.get_weights())"
        )

    def _unless_blank(self, name: str) -> Tensor:
        values = self._stored[name].value
        start = values.reshape(-1)[:_TELLING_COUNT]
        differs = (start != _blank(start.shape, start.dtype)).any() | (start.size == 0)
        return backend.checked(values, differs, self._lack_of([name]))

    def _is_blank(self, name: str) -> bool:
        """Weights arrive in many ways, so only their values can tell."""
        values = read(self._stored[name])
        is_telling = values.size > (_TELLING_COUNT if values.dtype == bool else 0)
        return is_telling and np.array_equal(values, _blank(values.shape, values.dtype))

    def save_own_variables(self, store: Any) -> None:
        # By name: Keras's own numbering depends on which weights are frozen.
        for name, weight in self._stored.items():
            store[name] = read(weight)

    def load_own_variables(self, store: Any) -> None:
        if set(store.keys()) != set(self._stored):
            raise ValueError(
                f"{type(self).__name__}: the file holds the fields {sorted(store.keys())}, but the "
                f"layer has {sorted(self._stored)}; construct it as the saved one was"
            )
        for name, weight in self._stored.items():
            weight.assign(_holdable(f"{type(self).__name__}: {name}", np.asarray(store[name])))
        self._awaited = tuple(filter(self._is_blank, self._awaited))

    def get_config(self) -> dict[str, Any]:
        fields = {name: self._describe(name, weight) for name, weight in self._stored.items()}
        return {"name": self.name, "trainable": self.trainable, "fields": fields}

    def _describe(self, name: str, weight: keras.Variable) -> dict[str, Any]:
        field = {
            "shape": list(weight.shape),
            "dtype": weight.dtype,
            "trainable": name in self._trained,
        }
        size = math.prod(weight.shape) * np.dtype(weight.dtype).itemsize
        is_left_out = size > _MOST_BYTES_IN_A_CONFIG or name in self._UNDESCRIBED
        if is_left_out or (name in self._awaited and self._is_blank(name)):
            return field
        return field | {"bytes": base64.b64encode(read(self._stored[name]).tobytes()).decode()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "FieldLayer":
        config = dict(config)
        described = config.pop("fields")
        layer = cls._from_fields({k: _as_variable(k, x) for k, x in described.items()}, config)
        layer._awaited = tuple(name for name, field in described.items() if "bytes" not in field)
        return layer

    @classmethod
    def _from_fields(
        cls, fields: dict[str, keras.Variable], config: dict[str, Any]
    ) -> "FieldLayer":
        """Construct the layer from its fields and the rest of its config."""
        raise NotImplementedError


def _weight_name(field: str) -> str:
    return field.replace(".", ":") if FRAMEWORK == "torch" else field  # It refuses a dot.


def _holdable(label: str, values: np.ndarray) -> np.ndarray:
    """Return them in a type that a weight can have."""
    if values.dtype != np.float64 or part_of(FRAMEWORK, "backend").keeps_doubles():
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = values.astype(np.float32)
        moved = np.abs(values - rounded).max(initial=0, where=np.isfinite(rounded))
    if moved > _MOST_ROUNDING:
        raise ValueError(
            f"{label} lies so far from the origin that float32 would move it by {moved:.2g}; set "
            "JAX_ENABLE_X64=1"
        )
    return rounded


def _as_variable(name: str, field: Mapping[str, Any]) -> keras.Variable:
    dtype = np.dtype(field["dtype"])
    if "bytes" in field:
        data = bytearray(base64.b64decode(field["bytes"]))
        values = _holdable(name, np.frombuffer(data, dtype).reshape(field["shape"]))
    else:
        values = _blank(field["shape"], _holdable(name, np.zeros(0, dtype)).dtype)
    options = {"trainable": field["trainable"], "name": _weight_name(name)}
    return keras.Variable(values, dtype=values.dtype.name, **options)


def _blank(shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Return values that no real field has, for weights that are yet to be loaded."""
    pattern = np.array(
        [0, 1, 1, 0, 1, 0, 0] if np.dtype(dtype) == bool else [-1234567.9, 7654321.1]
    )
    if np.dtype(dtype).kind in "iu":
        pattern = pattern.astype(np.int64)
    with np.errstate(over="ignore"):
        count = math.prod(shape)
        return np.tile(pattern.astype(dtype), count // len(pattern) + 1)[:count].reshape(shape)
