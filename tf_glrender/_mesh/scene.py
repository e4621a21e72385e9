"""Meshes that have been rasterized together, and the images that are made from them."""

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from tf_glrender._core import batches, operations
from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import as_float
from tf_glrender._core.indices import LARGEST_INDEX, NO_INDEX
from tf_glrender._mesh import lighting, vectors
from tf_glrender._mesh.inputs import SceneInputs
from tf_glrender._mesh.lights import Point
from tf_glrender._mesh.primitives import (
    Fragments,
    covered,
    find_fragments,
    interpolate,
    pixel_derivatives,
)
from tf_glrender._mesh.records import Material, Mesh
from tf_glrender._textures.lookups import texture

# In it, depths are told apart by their distance alone, wherever the near and far planes are.
DEPTH_RANGE = "half"


@dataclasses.dataclass
class _Part:
    """One of the meshes, with fragments in which all others are background."""

    mesh: Mesh
    material: Material
    fragments: Fragments

    @functools.cached_property
    def mask(self) -> Tensor:
        return covered(self.fragments)


# Normals, and their triangles if they belong to corners.
_Normals = tuple[Tensor, Tensor | None]


def _total(images: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, images)


def _join(arrays: Sequence[Tensor]) -> Tensor:
    return arrays[0] if len(arrays) == 1 else backend.concat(batches.align(arrays, 2), -2)


def _rows(array: Tensor) -> Any:
    return (
        rows if isinstance(rows := backend.extents(array)[-2], int) else backend.cast(rows, "int64")
    )


def _join_triangles(meshes: Sequence[Mesh]) -> Tensor:
    """Padding stays padding, and an index past its own mesh stays past the last vertex."""
    if len(meshes) == 1:
        return meshes[0].triangles
    first, parts = 0, []
    for mesh in meshes:
        own, count = backend.cast(mesh.triangles, "int64"), _rows(mesh.vertices)
        parts.append(backend.where(own < count, own + first, backend.clip(own, LARGEST_INDEX)))
        first += count
    return backend.cast(_join(parts), "uint32")


class MeshScene:
    """Every image is 0 on the background, and is made only when asked for."""

    def __init__(
        self, inputs: SceneInputs, size: Any, shading: str, crease_angle: float, engine: str
    ) -> None:
        self._inputs, self._shading, self._crease_angle = inputs, shading, crease_angle
        self._vertices = _join([mesh.vertices for mesh in inputs.meshes])
        projected = operations.call(
            "Project", vertices=self._vertices, **inputs.camera._asdict(), depth_range=DEPTH_RANGE
        )
        self._distances = projected["distances"]
        # With a batch that only the shading has, all outputs still share it.
        positions = batches.with_batch_of(inputs.batched, projected["positions"], 2)
        triangles = _join_triangles(inputs.meshes)
        self.fragments = find_fragments(positions, triangles, size, engine, depth_range=DEPTH_RANGE)

    @functools.cached_property
    def mask(self) -> Tensor:
        return self._parts[0].mask if len(self._inputs.meshes) == 1 else covered(self.fragments)

    def depth(self) -> Tensor:
        return interpolate(self._distances, self.fragments)

    def normal(self) -> Tensor:
        matrix = vectors.normal_matrix(self._inputs.camera.view[..., :3, :3])
        return self._blend_normals(lambda normals: vectors.transform(matrix, normals))

    def color(self) -> Tensor:
        color = _total(self._albedo(part) for part in self._parts)
        diffuse, specular, emission = map(self._material, ("diffuse", "specular", "emission"))
        if diffuse is not None:
            color *= diffuse
        if self._inputs.lights is not None:
            surface = self._surface(is_shiny=specular is not None)
            scattered, mirrored = lighting.illuminate(self._inputs.lights, surface)
            color *= scattered
            if specular is not None:
                color += self.mask * specular * mirrored
        if emission is not None:
            color += self.mask * emission
        is_plain = all(m.colors is None and m.texture is None for m in self._inputs.meshes)
        return backend.concat([color] * 3, -1) if is_plain and color.shape[-1] == 1 else color

    @functools.cached_property
    def _parts(self) -> list[_Part]:
        meshes, materials = self._inputs.meshes, self._inputs.materials
        if len(meshes) == 1:
            return [_Part(meshes[0], materials[0], self.fragments)]
        ids = backend.cast(self.fragments.raw_triangle_id, "int64")
        first_vertex, parts = 0, []
        for index, mesh in enumerate(meshes):
            end_vertex, count = first_vertex + _rows(mesh.vertices), _rows(mesh.triangles)
            own_ids = backend.where((ids >= 0) & (ids < count), ids, np.int64(NO_INDEX))
            own = self.fragments._replace(
                raw_triangle_id=backend.cast(own_ids, "uint32"),
                positions=self.fragments.positions[..., first_vertex:end_vertex, :],
                triangles=mesh.triangles,
            )
            parts.append(_Part(mesh, materials[index % len(materials)], own))
            ids, first_vertex = ids - count, end_vertex
        return parts

    @staticmethod
    def _albedo(part: _Part) -> Tensor:
        mesh, material = part.mesh, part.material
        color = part.mask if mesh.colors is None else interpolate(mesh.colors, part.fragments)
        if mesh.texture is None:
            return color
        has_mip_maps = material.filter == "trilinear"
        return color * texture(
            mesh.texture,
            interpolate(mesh.uv, part.fragments),
            pixel_derivatives(mesh.uv, part.fragments) if has_mip_maps else None,
            filter="linear" if has_mip_maps else material.filter,
            wrap=material.wrap,
        )

    def _material(self, name: str) -> Any:
        """Return a field for each pixel, or None if every material leaves it at its default."""

        def of(material: Material) -> Any:
            value = getattr(material, name)
            if value is None:
                return Material._field_defaults[name]
            return lighting.per_pixel(value[..., None] if name == "shininess" else value)

        materials = self._inputs.materials
        if all(getattr(material, name) is None for material in materials):
            return None
        if len(materials) == 1:
            return of(materials[0])
        return _total(part.mask * of(part.material) for part in self._parts)

    def _surface(self, is_shiny: bool) -> lighting.Surface:
        normal = self._blend_normals(lambda normals: normals)
        two_sided = [part.mask for part in self._parts if part.material.two_sided]
        needs_eye = is_shiny or two_sided
        if not needs_eye and not any(isinstance(x, Point) for x in self._inputs.lights or ()):
            return lighting.Surface(None, normal, None, None)
        position = interpolate(self._vertices, self.fragments)
        if not needs_eye:
            return lighting.Surface(position, normal, None, None)
        view, projection = self._inputs.camera
        to_clip = vectors.transform(projection, backend.matrix_transpose(view))
        toward_eye = lighting.toward_eye(backend.matrix_transpose(to_clip), position)
        if two_sided:
            # The triangle's own plane decides, since a smooth normal may lean away from the camera.
            steps = backend.unstack(pixel_derivatives(self._vertices, self.fragments), 2, -1)
            plane = vectors.cross(*steps)
            is_away = (vectors.dot(plane, normal) > 0) != (vectors.dot(plane, toward_eye) > 0)
            normal = backend.where(is_away & (_total(two_sided) > 0), -normal, normal)
        shininess = self._material("shininess") if is_shiny else None
        if is_shiny and shininess is None:
            shininess = Material().shininess
        return lighting.Surface(position, normal, toward_eye, shininess)

    def _blend_normals(self, convert: Callable[[Tensor], Tensor]) -> Tensor:
        def blend(part: _Part, choices: list[_Normals]) -> Tensor:
            image, *spare = (interpolate(convert(n), part.fragments, own) for n, own in choices)
            return backend.where(vectors.is_usable(image), image, *spare) if spare else image

        return vectors.normalize(_total(map(blend, self._parts, self._normals)))

    @functools.cached_property
    def _normals(self) -> list[list[_Normals]]:
        """For each mesh, its normals; and then its faces', to stand in where those may be zero."""
        return [self._normals_of(*item) for item in enumerate(self._inputs.meshes)]

    def _normals_of(self, index: int, mesh: Mesh) -> list[_Normals]:
        if self._shading == "flat":
            return [_corner_normals(mesh, None)]
        if self._shading == "creased":
            sums, corners = _corner_normals(mesh, self._crease_angle)
            normals: _Normals = vectors.normalize(sums), corners
            is_whole = self._crease_angle < math.pi / 2  # Only opposed faces cancel.
        elif self._shading == "auto" and mesh.normals is not None:
            normals, is_whole = (mesh.normals, None), self._inputs.has_every_normal(index)
        else:
            sums = operations.call(
                "VertexNormals", vertices=mesh.vertices, triangles=mesh.triangles
            )
            normals, is_whole = (vectors.normalize(sums["normals"]), None), False
        return [normals] if is_whole else [normals, _corner_normals(mesh, None)]


def _corner_normals(mesh: Mesh, crease_angle: float | None) -> _Normals:
    """Return them weighted by area. Without an angle, each corner has its own face's."""
    sums = operations.call(
        "CornerNormals",
        vertices=mesh.vertices,
        triangles=mesh.triangles,
        crease_cosine=as_float("", [2.0 if crease_angle is None else math.cos(crease_angle)]),
    )["normals"]
    count = _rows(mesh.triangles)
    normals = backend.reshape(sums, [*backend.extents(sums)[:-3], 3 * backend.extents(sums)[-3], 3])
    corners = backend.reshape(backend.arange(3 * count, "int64"), [-1, 3])
    return normals, backend.cast(corners, "uint32")
