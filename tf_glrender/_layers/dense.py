"""The base of every layer here, none of which takes a sparse tensor."""

from typing import Any

import keras


class LayerOnDenseTensors(keras.layers.Layer):
    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """Keras 3.12, the last for Python 3.10, takes a symbolic `x * 2` to be sparse."""
        args, kwargs = keras.tree.map_structure(_as_dense, (args, kwargs))
        return super().compute_output_spec(*args, **kwargs)


def _as_dense(value: Any) -> Any:
    is_sparse = isinstance(value, keras.KerasTensor) and value.sparse
    return keras.KerasTensor(value.shape, value.dtype) if is_sparse else value
