"""How much light each pixel's surface scatters, and how much it mirrors toward the camera."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._mesh.lights import Ambient, Directional, Point
from tf_glrender._mesh.vectors import cross, dot, normalize


class Surface(NamedTuple):
    """Images [B,H,W,C] in the scene's space. Those that no light needs are None."""

    position: Tensor | None
    normal: Tensor
    toward_eye: Tensor | None
    shininess: Tensor | None


def per_pixel(value: Tensor) -> Tensor:
    """[B,C] -> [B,1,1,C]."""
    return value[..., None, None, :]


def toward_eye(to_clip: Tensor, position: Tensor) -> Tensor:
    """Return unit vectors from points [B,H,W,3] toward a camera, whose matrix is [B,4,4].

    The eye is the homogeneous point that has x = y = w = 0 in clip space, and z < 0. For an
    orthographic camera it lies at infinity.
    """
    x, y, z, w = backend.unstack(to_clip[..., :3], 4, -2)
    x0, y0, z0, w0 = backend.unstack(to_clip[..., 3:], 4, -2)
    eye, scale = -(x0 * cross(y, w) + y0 * cross(w, x) + w0 * cross(x, y)), dot(x, cross(y, w))
    sign = backend.stop_gradient(-backend.sign(dot(z, eye) + z0 * scale))
    return normalize(per_pixel(sign * eye) - per_pixel(sign * scale) * position)


def illuminate(lights: Sequence[Any], surface: Surface) -> tuple[Any, Any]:
    """Return the factors of the diffuse and the specular colour."""
    terms = [_terms(light, surface) for light in lights]
    diffuse, gloss = zip(*terms, strict=True) if terms else ([0.0], [0.0])
    return sum(diffuse[1:], diffuse[0]), sum(gloss[1:], gloss[0])


def _terms(light: Any, surface: Surface) -> tuple[Any, Any]:
    if isinstance(light, Ambient):
        return per_pixel(light.color), per_pixel(light.color)
    if isinstance(light, Directional):
        return _beam(per_pixel(normalize(light.direction)), per_pixel(light.color), surface)
    if isinstance(light, Point):
        offset = per_pixel(light.position) - surface.position
        squared = dot(offset, offset)
        squared = backend.where(squared > 1e-18, squared, 1.0)
        fading = backend.exp(-0.5 * per_pixel(light.falloff[..., None]) * backend.log(squared))
        return _beam(normalize(offset), per_pixel(light.color) * fading, surface)
    return _surroundings(light.coefficients, surface)


def _beam(direction: Tensor, color: Tensor, surface: Surface) -> tuple[Any, Any]:
    """Lambert's term, and Blinn-Phong's, scaled to reflect about the same at any shininess."""
    arriving = color * backend.clip(dot(surface.normal, direction), 0)
    if surface.shininess is None:
        return arriving, 0.0
    cosine = dot(surface.normal, normalize(direction + surface.toward_eye))
    lobe = backend.exp(surface.shininess * backend.log(backend.clip(cosine, 1e-12)))
    return arriving, arriving * lobe * (surface.shininess + 8) / 8


def _surroundings(coefficients: Tensor, surface: Surface) -> tuple[Any, Any]:
    """Average the light over a cosine around the normal, and a lobe around the mirror image."""
    diffuse = _blurred(coefficients, surface.normal, 1.0)
    if surface.shininess is None:
        return diffuse, 0.0
    mirrored = 2 * dot(surface.normal, surface.toward_eye) * surface.normal - surface.toward_eye
    # Angles to the mirror image are twice those to the half-way vector.
    return diffuse, _blurred(coefficients, mirrored, surface.shininess / 4)


def _blurred(coefficients: Tensor, axis: Tensor, power: Any) -> Tensor:
    """Return the mean of the harmonics, weighted by a power of the cosine to `axis`."""
    x, y, z = backend.split(axis, [1, 1, 1], -1)
    first = math.sqrt(3) * (power + 1) / (power + 2)
    second = math.sqrt(15) * power / (power + 3)
    basis = [1.0, first * y, first * z, first * x]
    if coefficients.shape[-2] == 9:
        zonal, sectoral = (3 * z * z - 1) / math.sqrt(12), (x * x - y * y) / 2
        basis += [second * term for term in (x * y, y * z, zonal, x * z, sectoral)]
    colors = backend.unstack(coefficients / math.sqrt(4 * math.pi), coefficients.shape[-2], -2)
    return sum(per_pixel(color) * term for color, term in zip(colors, basis, strict=False))
