"""2D records as a layer holds them: named fields, and a description that a config can store."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from tf_glrender._core.backend import backend
from tf_glrender._layers.fields import read
from tf_glrender._shapes.geometry import pad
from tf_glrender._shapes.groups import GROUPS, Group, Sheet
from tf_glrender._shapes.paints import LinearGradient, MixedPaint, Paint, RadialGradient
from tf_glrender._shapes.records import CHOICES

_GROUPS: dict[str, Any] = {each._kind: each for each in GROUPS}
_PAINTS: dict[str, Any] = {"linear": LinearGradient, "radial": RadialGradient, "mixed": MixedPaint}
_STYLES = (*CHOICES, "blend", "miter_limit", "stroked", "pen")
_SECTIONS = ("shapes", "clip", "mask")


def take_apart(name: str, item: Group | Sheet | Paint, fields: dict[str, Any]) -> dict[str, Any]:
    """Add its tensors to `fields`, as "name.field", and return the rest as its kind and style."""
    own = item._all_held()
    style: dict[str, Any] = {}
    if isinstance(item, Sheet):
        kind = "sheet"
        for section in _SECTIONS:
            if (items := own.pop(section)) is not None:
                inner = {f"{name}.{section}.{index}": each for index, each in enumerate(items)}
                style[section] = [take_apart(key, each, fields) for key, each in inner.items()]
    elif isinstance(item, Group):
        kind, own = item._kind, pad(own, f"ShapeRenderer: {name}.") | {"blend": item.blend}
        if own.get("outline") is None:
            own.pop("outline_opacity", None)
        for field in ("color", "outline"):
            if isinstance(own.get(field), Paint):
                style[field] = take_apart(f"{name}.{field}", own[field], fields)
                own[field] = None
    else:
        kind = next(key for key, each in _PAINTS.items() if isinstance(item, each))
    for field in [field for field in own if field in _STYLES]:
        if not (backend.is_variable(own[field]) or isinstance(own[field], keras.Variable)):
            value = read(own.pop(field))
            value = np.array(CHOICES[field])[value] if field in CHOICES else value
            style[field] = np.asarray(value).tolist()
    fields |= {f"{name}.{field}": value for field, value in own.items()}
    return {"kind": kind, "style": style}


def by_owner(fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Turn {"a.b.c": x} into {"a.b": {"c": x}}, without the fields that are None."""
    owners: dict[str, dict[str, Any]] = {}
    for key, value in fields.items():
        owner, _, field = key.rpartition(".")
        if value is not None:
            owners.setdefault(owner, {})[field] = value
    return owners


def assemble(name: str, description: Mapping[str, Any], owners: dict[str, dict[str, Any]]) -> Any:
    """Undo `take_apart`. A plain colour among the fields replaces a gradient."""
    kind, style = description["kind"], dict(description["style"])
    own = owners.get(name, {})
    if kind == "sheet":
        for section, items in style.items():
            style[section] = [
                assemble(f"{name}.{section}.{i}", x, owners) for i, x in enumerate(items)
            ]
        return Sheet(**own, **style)
    if kind in _PAINTS:
        paint = _PAINTS[kind]
        return paint(**dict.fromkeys(paint._required) | own | style)
    for field in ("color", "outline"):
        if field in style:
            style[field] = assemble(f"{name}.{field}", style[field], owners)
    if "value" in own:
        style.pop("color", None)
    if kind == "paths" and "point_widths" in own:
        own = own | {"width": None}
    group = _GROUPS[kind]
    return group(**dict.fromkeys(group._required) | style | own)


def required_fields(name: str, description: Mapping[str, Any]) -> list[str]:
    kind, style = description["kind"], description["style"]
    if kind == "sheet":
        inner = [
            (f"{name}.{key}.{i}", x) for key, items in style.items() for i, x in enumerate(items)
        ]
        own: list[str] = []
    else:
        inner = [(f"{name}.{key}", style[key]) for key in ("color", "outline") if key in style]
        own = sorted((_PAINTS.get(kind) or _GROUPS[kind])._required - {"kind"})
    return [f"{name}.{field}" for field in own] + [
        x for each in inner for x in required_fields(*each)
    ]
