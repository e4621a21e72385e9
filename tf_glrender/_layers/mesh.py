"""`render_mesh` as a layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras

from tf_glrender._core.backend import Tensor
from tf_glrender._core.checks import check_outputs
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import Converter, FieldLayer, flatten, in_keras
from tf_glrender._layers.mesh_records import Entry, put_together, take_apart
from tf_glrender._mesh import options, origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.fields import converter_for
from tf_glrender._mesh.records import AnyMaterial, Mesh, Scene
from tf_glrender._mesh.render import render_mesh
from tf_glrender._textures.preparing import as_texels

_REQUIRED = (
    *("vertices", "triangles", "index", "view", "projection"),
    *("direction", "position", "target", "coefficients", "image"),
)


@keras.saving.register_keras_serializable(package="tf_glrender")
class MeshRenderer(FieldLayer):
    """`render_mesh` as a layer.

    The constructor holds what is constant. The call takes a dict of tensors that replace fields by
    name: those of `Mesh` and `Camera`, and "background". The meshes of a list, the lights and the
    materials each have a dict of their own, under "mesh_0", "light_0", "material_0" and so on. So
    do those of a `Scene`, and its "instances". "texture" replaces a `Texture`'s image, and
    "texture.uv" and "texture.transform" its other fields. So do the textures of a material.

        renderer = glr.layers.MeshRenderer(mesh, camera, (64, 64), lights=glr.lights.Ambient())
        images = renderer({"vertices": vertices, "view": views, "light_0": {"color": colors}})
        images = glr.layers.MeshRenderer(scene, camera, size)({"instances": {"transforms": poses}})

    Constants become non-trainable weights, and a `keras.Variable` is trained. A field that every
    call supplies may be None, and so may the whole mesh or camera. No dtype policy lowers its
    precision.

    Args:
        mesh: a `Mesh`, a `Scene`, or a list of them.
        camera: the camera.
        size: (height, width).
        output: one output of `render_mesh`, for a tensor; or several, for a dict.
        lights, materials, background, samples, edges, shading, crease_angle, cull, shadows, layers,
            engine: as for `render_mesh`.
        **kwargs: passed to `keras.layers.Layer`.
    """

    def __init__(
        self,
        mesh: Mesh | Scene | Sequence[Mesh | Scene] | None,
        camera: Camera | None,
        size: Sequence[int],
        output: str | Sequence[str] = "color",
        *,
        lights: Any = None,
        materials: AnyMaterial | Sequence[AnyMaterial] | None = None,
        background: Any = 0.0,
        samples: int = 1,
        edges: str = "gradients",
        shading: str = "auto",
        crease_angle: float = options.CREASE_ANGLE,
        cull: str = "none",
        shadows: bool = False,
        layers: int = options.LAYERS,
        engine: str = "auto",
        **kwargs: Any,
    ) -> None:
        entries, fields = take_apart(mesh, camera, lights, materials)
        in_doubles = origin.needs_doubles((k.rpartition(".")[2], x) for k, x in fields.items())
        images = {entry.field_names()["image"] for entry in entries if entry.kind == "Texture"}

        def converter(name: str) -> Converter:
            return (
                as_texels if name in images else converter_for(name.rpartition(".")[2], in_doubles)
            )

        super().__init__(fields | {"background": background}, converter, **kwargs)
        # Plain tuples, because Keras would wrap and track anything else.
        self._entries = tuple(map(tuple, entries))
        self._is_lit = lights is not None
        names = check_outputs("MeshRenderer: output", output, options.OUTPUTS)
        self._output = output if isinstance(output, str) else names
        self._size = as_size("MeshRenderer: size", size)
        options.sample_grid("MeshRenderer: samples", samples)
        style = {"edges": edges, "shading": shading, "cull": cull, "engine": engine}
        options.check_style("MeshRenderer", crease_angle, shadows, layers, **style)
        self._options: tuple[tuple[str, Any], ...] = (
            ("samples", int(samples)),
            ("crease_angle", float(crease_angle)),
            ("shadows", bool(shadows)),
            ("layers", int(layers)),
            *style.items(),
        )

    @in_keras
    def call(self, inputs: Mapping[str, Any]) -> Tensor | dict[str, Tensor]:
        required = [name for name in self._names if name.rpartition(".")[2] in _REQUIRED]
        fields = self._merge(flatten(inputs), required)
        arguments = _assemble([Entry._make(x) for x in self._entries], self._is_lit, fields)
        images = render_mesh(
            **arguments | dict(self._options), size=self._size, outputs=self._output
        )
        return images[self._output] if isinstance(self._output, str) else images

    def get_config(self) -> dict[str, Any]:
        entries = map(Entry._make, self._entries)
        return super().get_config() | {
            "records": [each._asdict() | {"style": dict(each.style)} for each in entries],
            "is_lit": self._is_lit,
            "size": list(self._size),
            "output": self._output if isinstance(self._output, str) else list(self._output),
            **dict(self._options),
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "MeshRenderer":
        entries = [Entry(**each) for each in config.pop("records")]
        return cls(**_assemble(entries, config.pop("is_lit"), fields), **config)


def _assemble(entries: Sequence[Entry], is_lit: bool, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments that hold tensors."""
    background = fields.get("background")
    arguments: dict[str, Any] = {"background": 0.0 if background is None else background}
    return arguments | ({"lights": []} if is_lit else {}) | put_together(entries, fields)
