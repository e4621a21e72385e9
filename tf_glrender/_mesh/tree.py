"""A scene after its conversion: a tree of groups, whose leaves are meshes with their materials."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tf_glrender._core.backend import Tensor
from tf_glrender._mesh.records import Material, Mesh


class Lookup(NamedTuple):
    """How a mesh reads its texture."""

    mip_maps: Tensor | None
    is_srgb: bool
    filter: str
    wraps: tuple[str, str]
    uv: Tensor


class Part(NamedTuple):
    """A field of the material that was left at its default is None."""

    mesh: Mesh
    material: Material
    lookup: Lookup | None


class Group(NamedTuple):
    """Without an index, each item is drawn once, in place."""

    items: list["Part | Group"]
    choices: Tensor | None = None  # The instances' index,
    known_choices: np.ndarray | None = None  # and its values, if reading them costs no wait.
    transforms: Tensor | None = None
    colors: Tensor | None = None


def nodes_of(node: Part | Group) -> Iterator[Part | Group]:
    """Yield each node after those that it holds."""
    for item in node.items if isinstance(node, Group) else ():
        yield from nodes_of(item)
    yield node
