"""`render_mesh` as a layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from tf_glrender._inputs import as_size
from tf_glrender._layers.fields import FieldLayer
from tf_glrender._mesh import Mesh
from tf_glrender._render_mesh import check_outputs, check_types, converter_for, render_mesh
from tf_glrender._tracing import without_autograph
from tf_glrender.cameras import Camera


@keras.saving.register_keras_serializable(package="tf_glrender")
class MeshRenderer(FieldLayer):
    """`render_mesh` as a layer.

    The constructor holds what is constant. The call takes a dict of tensors that replace fields by
    name: those of `Mesh` and `Camera`, and "background".

        renderer = glr.layers.MeshRenderer(mesh, camera, (64, 64))
        images = renderer({"vertices": vertices, "view": views})

    Constants become non-trainable weights, and a `keras.Variable` is trained. A field that every
    call supplies may be None, and so may the whole mesh or camera. The layer computes in float32,
    under any dtype policy.

    Args:
        mesh: the mesh.
        camera: the camera.
        size: (height, width).
        output: one output of `render_mesh`, for a tensor; or several, for a dict.
        background: the colour behind the mesh.
        engine: "gl" or "auto".
        **kwargs: passed to `keras.layers.Layer`.
    """

    def __init__(
        self,
        mesh: Mesh | None,
        camera: Camera | None,
        size: Sequence[int],
        output: str | Sequence[str] = "color",
        *,
        background: Any = 0.0,
        engine: str = "auto",
        **kwargs: Any,
    ) -> None:
        mesh = Mesh(None, None) if mesh is None else mesh
        camera = Camera(None, None) if camera is None else camera
        check_types("MeshRenderer", mesh, camera)
        super().__init__(
            mesh._asdict() | camera._asdict() | {"background": background},
            converter_for,
            **kwargs,
        )
        names = check_outputs("MeshRenderer: output", output)
        self._output = output if isinstance(output, str) else names
        self._size = as_size("MeshRenderer: size", size)
        self._engine = engine

    @without_autograph
    def call(self, inputs: Mapping[str, Any]) -> tf.Tensor | dict[str, tf.Tensor]:
        fields = self._merge(inputs, required=("vertices", "triangles", "view", "projection"))
        images = render_mesh(
            Mesh(*(fields[name] for name in Mesh._fields)),
            Camera(*(fields[name] for name in Camera._fields)),
            self._size,
            outputs=self._output,
            background=fields["background"],
            engine=self._engine,
        )
        return images[self._output] if isinstance(self._output, str) else images

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "size": list(self._size),
            "output": self._output if isinstance(self._output, str) else list(self._output),
            "engine": self._engine,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "MeshRenderer":
        config = dict(config)
        fields = cls._blank_fields(config.pop("fields"))
        return cls(
            Mesh(*(fields.get(name) for name in Mesh._fields)),
            Camera(*(fields.get(name) for name in Camera._fields)),
            background=fields.get("background"),
            **config,
        )
