"""`draw` as a layer."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from tf_glrender._core.backend import Tensor
from tf_glrender._core.checks import check_pixel_type
from tf_glrender._core.sizes import as_size
from tf_glrender._layers.fields import FieldLayer, flatten, in_keras, read
from tf_glrender._layers.shape_fields import assemble, by_owner, required_fields, take_apart
from tf_glrender._shapes.draw import draw
from tf_glrender._shapes.fields import CONVERTERS
from tf_glrender._shapes.groups import Group, Sheet

_OWN_FIELDS = ("transform", "background")


@keras.saving.register_keras_serializable(package="tf_glrender")
class ShapeRenderer(FieldLayer):
    """`draw` as a layer.

    The constructor holds what is constant. The call takes a dict that replaces "transform",
    "background", or fields of a group by name.

        renderer = glr.layers.ShapeRenderer({"road": lanes, "cars": glr.Boxes(None)}, (224, 224))
        images = renderer({"cars": {"boxes": boxes}, "transform": transforms})

    A gradient's fields stand under "color" or "outline", as in {"sky": {"color": {"end": end}}}. A
    sheet's parts are numbered, as in {"art": {"shapes": {0: {"points": points}}, "opacity": x}}.

    Constants become non-trainable weights, and a `keras.Variable` is trained. A field that every
    call supplies may be None. Geometry keeps its precision under any dtype policy.

    Args:
        shapes: the groups and sheets by name, in painting order.
        size: (height, width).
        channels: by default, just enough for the groups and the background given here.
        transform, background, antialias, engine: as for `draw`.
        dtype: of the images: float32, float16 or uint8.
        **kwargs: passed to `keras.layers.Layer`.
    """

    def __init__(
        self,
        shapes: Mapping[str, Group | Sheet],
        size: Sequence[int],
        *,
        channels: int | None = None,
        transform: Any = None,
        background: Any = 0.0,
        antialias: bool = True,
        dtype: Any = "float32",
        engine: str = "auto",
        **kwargs: Any,
    ) -> None:
        _check_groups(shapes)
        fields = {"transform": transform, "background": background}
        groups = [{"name": name} | take_apart(name, x, fields) for name, x in shapes.items()]
        super().__init__(fields, lambda name: CONVERTERS[name.rpartition(".")[2]], **kwargs)
        self._groups = json.dumps(groups)  # Keras would wrap and track lists and dicts.
        self._size = as_size("ShapeRenderer: size", size)
        self._channels = self._count_channels(groups) if channels is None else channels
        self._antialias = antialias
        self._image_dtype = check_pixel_type("ShapeRenderer: dtype", dtype)
        self._engine = engine

    def _count_channels(self, groups: list[dict[str, Any]]) -> int:
        def last_axis(name: str) -> int:
            return [1, *self._stored[name].shape][-1] if name in self._stored else 1

        def count(name: str, description: dict[str, Any]) -> int:
            if description["kind"] == "sheet":
                parts = enumerate(description["style"]["shapes"])
                return max((count(f"{name}.shapes.{i}", each) for i, each in parts), default=1)
            starts = read(self._stored.get(f"{name}.channel", 0)).astype(np.int32)
            colors = ("color", "outline", "color.colors", "outline.colors")
            return int(starts.max(initial=0)) + max(last_axis(f"{name}.{x}") for x in colors)

        return max([last_axis("background"), *(count(each["name"], each) for each in groups)])

    @in_keras
    def call(self, inputs: Mapping[str, Any]) -> Tensor:
        groups = json.loads(self._groups)
        required = [field for each in groups for field in required_fields(each["name"], each)]
        fields = self._merge(_flatten(inputs), required)
        owners = by_owner(fields)
        return draw(
            [assemble(each["name"], each, owners) for each in groups],
            self._size,
            channels=self._channels,
            transform=fields["transform"],
            background=0.0 if fields["background"] is None else fields["background"],
            antialias=self._antialias,
            dtype=self._image_dtype,
            engine=self._engine,
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "groups": json.loads(self._groups),
            "size": list(self._size),
            "channels": self._channels,
            "antialias": self._antialias,
            "dtype": self._image_dtype,
            "engine": self._engine,
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "ShapeRenderer":
        config = keras.saving.deserialize_keras_object(config)
        owners = by_owner(fields)
        shapes = {
            each["name"]: assemble(each["name"], each, owners) for each in config.pop("groups")
        }
        config.update({name: fields.get(name) for name in _OWN_FIELDS})
        return cls(shapes, **config)


def _check_groups(shapes: Any) -> None:
    if not isinstance(shapes, Mapping) or not all(
        isinstance(each, Group | Sheet) for each in shapes.values()
    ):
        raise TypeError(
            "ShapeRenderer: shapes must be a dict of groups, such as Boxes, or of Sheets, got "
            f"{type(shapes).__name__}; name each group, as in {{'cars': glr.Boxes(boxes)}}"
        )
    for name in shapes:
        if not isinstance(name, str) or name in _OWN_FIELDS or {".", "/"} & set(name):
            raise ValueError(
                f"ShapeRenderer: a group's name must be a string without '.' or '/', and not one "
                f"of {_OWN_FIELDS}, got {name!r}; rename it"
            )


def _flatten(inputs: Any) -> Any:
    """A group's value replaces its colour too, and its colour its value."""
    flat = flatten(inputs)
    for name in list(flat) if isinstance(flat, dict) else ():
        group, _, field = str(name).rpartition(".")
        if group and field in ("value", "color"):
            flat = {f"{group}.value": None, f"{group}.color": None} | flat
    return flat
