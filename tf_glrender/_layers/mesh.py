"""`render_mesh` as a layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras

from tf_glrender._core.backend import Tensor
from tf_glrender._core.conversion import is_list
from tf_glrender._core.entry import entry_point
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import FieldLayer, flatten
from tf_glrender._mesh import inputs, origin
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.inputs import AXES
from tf_glrender._mesh.lights import LIGHTS
from tf_glrender._mesh.records import Material, Mesh
from tf_glrender._mesh.render import CREASE_ANGLE, render_mesh

_KINDS: dict[str, Any] = {"Mesh": Mesh, "Camera": Camera, "Material": Material, **LIGHTS}
_REQUIRED = ("vertices", "triangles", "view", "projection", "direction", "position", "coefficients")


@keras.saving.register_keras_serializable(package="tf_glrender")
class MeshRenderer(FieldLayer):
    """`render_mesh` as a layer.

    The constructor holds what is constant. The call takes a dict of tensors that replace fields by
    name: those of `Mesh` and `Camera`, and "background". The meshes of a list, the lights and the
    materials each have a dict of their own, under "mesh_0", "light_0", "material_0" and so on.

        renderer = glr.layers.MeshRenderer(mesh, camera, (64, 64), lights=glr.lights.Ambient())
        images = renderer({"vertices": vertices, "view": views, "light_0": {"color": colors}})

    Constants become non-trainable weights, and a `keras.Variable` is trained. A field that every
    call supplies may be None, and so may the whole mesh or camera. No dtype policy lowers its
    precision.

    Args:
        mesh: the mesh, or a list of them.
        camera: the camera.
        size: (height, width).
        output: one output of `render_mesh`, for a tensor; or several, for a dict.
        lights, materials, background, samples, edges, shading, crease_angle, engine: as for
            `render_mesh`.
        **kwargs: passed to `keras.layers.Layer`.
    """

    def __init__(
        self,
        mesh: Mesh | Sequence[Mesh] | None,
        camera: Camera | None,
        size: Sequence[int],
        output: str | Sequence[str] = "color",
        *,
        lights: Any = None,
        materials: Material | Sequence[Material] | None = None,
        background: Any = 0.0,
        samples: int = 1,
        edges: str = "gradients",
        shading: str = "auto",
        crease_angle: float = CREASE_ANGLE,
        engine: str = "auto",
        **kwargs: Any,
    ) -> None:
        records = _name_records(mesh, camera, lights, materials)
        fields = {
            f"{prefix}{name}": value
            for _, prefix, record in records
            for name, value in record._asdict().items()
            if name in AXES
        }
        in_doubles = origin.needs_doubles((k.rpartition(".")[2], x) for k, x in fields.items())
        super().__init__(
            fields | {"background": background},
            lambda name: inputs.converter_for(name.rpartition(".")[2], in_doubles),
            **kwargs,
        )
        # Tuples, because Keras would wrap and track lists and dicts.
        self._records = tuple(
            (
                argument,
                prefix,
                type(record).__name__,
                tuple(item for item in record._asdict().items() if item[0] not in AXES),
            )
            for argument, prefix, record in records
        )
        self._is_lit = lights is not None
        names = inputs.check_outputs("MeshRenderer: output", output)
        self._output = output if isinstance(output, str) else names
        self._size = as_size("MeshRenderer: size", size)
        inputs.sample_grid("MeshRenderer: samples", samples)
        inputs.check_style("MeshRenderer", edges, shading, crease_angle)
        self._options = (
            ("samples", int(samples)),
            ("edges", edges),
            ("shading", shading),
            ("crease_angle", float(crease_angle)),
            ("engine", engine),
        )

    @entry_point
    def call(self, inputs: Mapping[str, Any]) -> Tensor | dict[str, Tensor]:
        required = [name for name in self._names if name.rpartition(".")[2] in _REQUIRED]
        fields = self._merge(flatten(inputs), required)
        options: dict[str, Any] = dict(self._options)
        images = render_mesh(
            **_assemble(self._records, self._is_lit, fields),
            size=self._size,
            outputs=self._output,
            **options,
        )
        return images[self._output] if isinstance(self._output, str) else images

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "records": [
                {"argument": argument, "prefix": prefix, "kind": kind, "style": dict(style)}
                for argument, prefix, kind, style in self._records
            ],
            "is_lit": self._is_lit,
            "size": list(self._size),
            "output": self._output if isinstance(self._output, str) else list(self._output),
            **dict(self._options),
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "MeshRenderer":
        records = [
            (r["argument"], r["prefix"], r["kind"], r["style"]) for r in config.pop("records")
        ]
        return cls(**_assemble(records, config.pop("is_lit"), fields), **config)


def _name_records(
    mesh: Any, camera: Any, lights: Any, materials: Any
) -> list[tuple[str, str, Any]]:
    """Return each named tuple, after its argument and what its fields' names start with."""

    def numbered(argument: str, stem: str, value: Any, *kinds: Any) -> list[tuple[str, str, Any]]:
        items = inputs.name_items("MeshRenderer", argument, [] if value is None else value, *kinds)
        return [(argument, f"{stem}_{i}.", item) for i, item in enumerate(items.values())]

    def alone(argument: str, value: Any, kind: Any) -> list[tuple[str, str, Any]]:
        value = kind(None, None) if value is None else value
        return [(argument, "", inputs.as_kind(f"MeshRenderer: {argument}", value, kind))]

    are_many = is_list(mesh) and len(mesh) > 0
    return [
        *(numbered("mesh", "mesh", mesh, Mesh) if are_many else alone("mesh", mesh, Mesh)),
        *alone("camera", camera, Camera),
        *numbered("lights", "light", lights, *LIGHTS.values()),
        *numbered("materials", "material", materials, Material),
    ]


def _assemble(records: Sequence[Any], is_lit: bool, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments that hold tensors."""
    background = fields.get("background")
    arguments: dict[str, Any] = {"background": 0.0 if background is None else background}
    arguments |= {"lights": []} if is_lit else {}
    for argument, prefix, kind, style in records:
        own = {name: fields.get(prefix + name) for name in _KINDS[kind]._fields}
        record = _KINDS[kind](**own | dict(style))
        arguments[argument] = [*arguments.get(argument, []), record] if prefix else record
    return arguments
