"""The base of the layers: named fields, stored as weights, that a call may replace."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_glrender._hooks import HAS_XLA

Converter = Callable[[str, Any], tf.Tensor]


def flatten(inputs: Any) -> Any:
    """Turn {"a": {"b": x}} into {"a.b": x}."""
    if not isinstance(inputs, Mapping):
        return inputs
    flat: dict[Any, Any] = {}
    for name, value in inputs.items():
        is_group = isinstance(value, Mapping)
        flat |= {f"{name}.{field}": x for field, x in value.items()} if is_group else {name: value}
    return flat


def require_tensorflow(layer: keras.layers.Layer) -> None:
    if keras.backend.backend() != "tensorflow":
        raise RuntimeError(
            f"{type(layer).__name__} needs Keras's TensorFlow backend, got "
            f"{keras.backend.backend()!r}; set KERAS_BACKEND=tensorflow"
        )


class FieldLayer(keras.layers.Layer):
    """Holds each field that is not None as a weight. The config has only their shapes and types.

    Args:
        fields: every field of the layer, by name.
        converter_for: gives the function of `_inputs` that converts a constant of this name.
    """

    def __init__(
        self,
        fields: Mapping[str, Any],
        converter_for: Callable[[str], Converter],
        **kwargs: Any,
    ) -> None:
        require_tensorflow(self)
        # Half precision would move vertices by whole pixels.
        super().__init__(**kwargs | {"dtype": "float32", "autocast": False})
        self.supports_jit = HAS_XLA
        self._names = tuple(fields)
        self._stored = {
            name: self._store(name, value, converter_for(name))
            for name, value in fields.items()
            if value is not None
        }
        self._trained = tuple(name for name, weight in self._stored.items() if weight.trainable)
        self.built = True

    def _store(self, name: str, value: Any, convert: Converter) -> keras.Variable:
        label = f"{type(self).__name__}: {name}"
        if isinstance(value, keras.Variable):
            return value
        if isinstance(value, tf.Variable):
            raise TypeError(
                f"{label} is a tf.Variable, which Keras would neither train nor save; use a "
                "keras.Variable, or pass it in the call"
            )
        if isinstance(value, keras.KerasTensor):
            raise TypeError(f"{label} is a symbolic Keras tensor; pass it in the call")
        with tf.init_scope():
            constant = np.asarray(convert(label, value))
        return self.add_weight(
            name=name,
            shape=constant.shape,
            dtype=constant.dtype.name,
            initializer=lambda shape, dtype: constant,
            trainable=False,
        )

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
        fields = dict.fromkeys(self._names) | dict(self._stored) | dict(inputs)
        if missing := [name for name in required if fields[name] is None]:
            raise ValueError(f"{layer}: {missing} must be given to the constructor or the call")
        return fields

    def save_own_variables(self, store: Any) -> None:
        # By name: Keras's own numbering depends on which weights are frozen.
        for name, weight in self._stored.items():
            store[name] = weight

    def load_own_variables(self, store: Any) -> None:
        if set(store.keys()) != set(self._stored):
            raise ValueError(
                f"{type(self).__name__}: the file holds the fields {sorted(store.keys())}, but the "
                f"layer has {sorted(self._stored)}; construct it as the saved one was"
            )
        for name, weight in self._stored.items():
            weight.assign(store[name])

    def get_config(self) -> dict[str, Any]:
        fields = {
            name: {"shape": list(w.shape), "dtype": w.dtype, "trainable": name in self._trained}
            for name, w in self._stored.items()
        }
        return {"name": self.name, "trainable": self.trainable, "fields": fields}

    @staticmethod
    def _blank_fields(described: Mapping[str, Mapping[str, Any]]) -> dict[str, keras.Variable]:
        """Return the fields of a config, as zeros for Keras to load the weights into."""
        return {
            name: keras.Variable(
                np.zeros(field["shape"]),
                dtype=field["dtype"],
                trainable=field["trainable"],
                name=name,
            )
            for name, field in described.items()
        }
