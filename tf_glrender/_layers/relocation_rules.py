"""The mathematics of "3D Gaussian Splatting as Markov Chain Monte Carlo" (Kheradmand et al. 2024).

All shapes are fixed, and nothing is read on the host.
"""

import math

import keras
import numpy as np
from keras import ops
from keras.random import SeedGenerator

from tf_glrender._core.backend import Tensor
from tf_glrender._splats.records import Splats

_CHANCE_LEVELS = 2**20
_GATE_SHARPNESS = 100  # Noise falls by e for each hundredth of opacity.
_MOST_OPACITY = 1 - 1e-6  # Keeps the logarithms finite.
_STEP, _STEPS = 0.2, 28  # Of the integral below, whose integrand is even and smooth.


def sample(chances: Tensor, seed: SeedGenerator) -> Tensor:
    """Return [N] indices, each drawn in proportion to `chances` [N], which lie from 0 to 1."""
    count = chances.shape[0]
    # Sums of floats would round, and could then pick an entry that has no chance.
    ends = ops.cumsum(ops.cast(ops.ceil(chances * _CHANCE_LEVELS), "int64"), dtype="int64")
    total = ends[-1] + ops.cast(ends[-1] == 0, "int64")
    draws = keras.random.randint([count], 0, 2**62, "int64", seed) % total
    # A binary search, because XLA's own compares every pair.
    found = ops.zeros([count], "int32")
    for bit in reversed(range((count - 1).bit_length())):
        further = ops.minimum(found + 2**bit, count - 1)
        found = ops.where(ops.take(ends, further - 1) <= draws, further, found)
    return found


def share(opacities: Tensor, copies: Tensor, least: float) -> tuple[Tensor, Tensor]:
    """Return the opacity, and the factor on the scales, with which n copies look like one Gaussian.

    At the centre, 1 - (1 - p)^n = o gives the opacity p. The factor keeps the integral along each
    line through the centre: it is o sqrt(pi) over that of 1 - (1 - p exp(-x^2))^n. The paper
    expands this into an alternating sum, which cancels badly for large n; the trapezoid rule does
    not.
    """
    opacities = ops.clip(opacities, least, _MOST_OPACITY)
    shared = ops.maximum(-ops.expm1(ops.log1p(-opacities) / copies), least)
    falloff = ops.convert_to_tensor(np.exp(-((_STEP * np.arange(_STEPS)) ** 2)), "float32")
    covered = -ops.expm1(copies[:, None] * ops.log1p(-shared[:, None] * falloff))
    integral = _STEP * (2 * ops.sum(covered, -1) - covered[:, 0])
    return shared, opacities * math.sqrt(math.pi) / integral


def wander(splats: Splats, strength: Tensor, least: float, seed: SeedGenerator) -> Tensor:
    """Return [N,3]: `strength` times each covariance times a normal vector.

    It fades out as the opacity passes `least`. Unlike the paper's, it is never wider than the
    Gaussian itself: one step would throw a large one out of every view, where it cannot recover.
    """
    scales, opacities, rotations = splats.scales, splats.opacities, splats.rotations
    turns = rotations * ops.rsqrt(ops.sum(rotations * rotations, -1, keepdims=True))
    # The covariance is R S^2 R^T, and R^T leaves a normal vector's distribution as it is.
    widths = scales * ops.minimum(strength * scales, 1.0)
    own = widths * keras.random.normal(scales.shape, dtype="float32", seed=seed)
    twice = 2 * _cross(turns[:, 1:], own)
    turned = own + turns[:, :1] * twice + _cross(turns[:, 1:], twice)
    moves = turned * ops.sigmoid(_GATE_SHARPNESS * (least - opacities))[:, None]
    return ops.where(ops.isfinite(moves) & (opacities[:, None] > 0), moves, 0.0)


def _cross(a: Tensor, b: Tensor) -> Tensor:
    pairs = ((1, 2), (2, 0), (0, 1))
    return ops.stack([a[:, i] * b[:, j] - a[:, j] * b[:, i] for i, j in pairs], -1)
