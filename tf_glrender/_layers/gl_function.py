"""`gl_function` as a layer."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import keras

from tf_glrender._core.backend import Tensor
from tf_glrender._core.checks import check_pixel_type
from tf_glrender._core.entry import for_tensorflow
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.dense import LayerOnDenseTensors
from tf_glrender._layers.functions import load_gradient, look_up, name_of, store_gradient

if TYPE_CHECKING:
    from tf_glrender._own_gl.gl_function import Gradient


@keras.saving.register_keras_serializable(package="tf_glrender")
class GLFunction(LayerOnDenseTensors):
    """`gl_function` as a layer. It takes a batch, or a list of batches, and draws each image.

    It turns XLA off for its model. A `.keras` file holds only the names of the two functions, so
    load it with `custom_objects`. It holds `finite_differences` whole.

    Args:
        draw, size, gradient, batched, dtype, planar, samples: as for `gl_function`.
        **kwargs: passed to `keras.layers.Layer`.
    """

    def __init__(
        self,
        draw: Callable[..., Any],
        size: Sequence[int],
        *,
        gradient: "Gradient | None" = None,
        batched: bool = True,
        dtype: Any = "float32",
        planar: bool = False,
        samples: int = 1,
        **kwargs: Any,
    ) -> None:
        if keras.backend.backend() != "tensorflow":
            raise RuntimeError(
                f"GLFunction needs Keras's TensorFlow backend, got {keras.backend.backend()!r}; "
                "set KERAS_BACKEND=tensorflow"
            )
        from tf_glrender._own_gl.gl_function import gl_function  # It imports TensorFlow.

        super().__init__(**kwargs | {"dtype": "float32", "autocast": False})
        self.supports_jit = False
        self._render = gl_function(
            draw,
            size,
            gradient=gradient,
            batched=batched,
            dtype=dtype,
            planar=planar,
            samples=samples,
        )
        # A tuple and JSON, because Keras would wrap and track a dict.
        self._options = (
            ("draw", name_of(draw)),
            ("size", as_size("GLFunction: size", size)),
            ("gradient", json.dumps(store_gradient(gradient))),
            ("batched", batched),
            ("dtype", check_pixel_type("GLFunction: dtype", dtype)),
            ("planar", planar),
            ("samples", int(samples)),
        )
        self.built = True

    @for_tensorflow
    def call(self, inputs: Any) -> Tensor:
        return self._render(*inputs) if isinstance(inputs, list | tuple) else self._render(inputs)

    def get_config(self) -> dict[str, Any]:
        config = {"name": self.name, "trainable": self.trainable, **dict(self._options)}
        return config | {"size": list(config["size"]), "gradient": json.loads(config["gradient"])}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "GLFunction":
        draw = look_up("GLFunction", config["draw"])
        gradient = load_gradient("GLFunction", config["gradient"])
        return cls(**config | {"draw": draw, "gradient": gradient})
