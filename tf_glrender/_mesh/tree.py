"""A scene after its conversion: a tree of groups, whose leaves are meshes with their materials."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._core.backend import Tensor
from tf_glrender._mesh.records import Mesh


class Converted(NamedTuple):
    """A light or a material. Its fields are tensors, but those at their defaults are left out."""

    kind: type
    label: str
    fields: dict[str, Any]


class Lookup(NamedTuple):
    """A texture, and how a mesh reads it."""

    texels: Tensor
    mip_maps: Tensor | None
    is_srgb: bool
    filter: str
    wraps: tuple[str, str]
    uv: Tensor


class Part(NamedTuple):
    """Its lookups have the names of their fields: "texture", or those of a PbrMaterial."""

    mesh: Mesh
    material: Converted
    lookups: dict[str, Lookup]


class Group(NamedTuple):
    """Without an index, each item is drawn once, in place."""

    items: list["Part | Group"]
    choices: Tensor | None = None  # The instances' index,
    known_choices: np.ndarray | None = None  # and its values, if reading them costs no wait.
    transforms: Tensor | None = None
    colors: Tensor | None = None


def parts_of(node: Part | Group) -> list[Part]:
    return [each for each in nodes_of(node) if isinstance(each, Part)]


def nodes_of(node: Part | Group) -> Iterator[Part | Group]:
    """Yield each node after those that it holds."""
    for item in node.items if isinstance(node, Group) else ():
        yield from nodes_of(item)
    yield node
