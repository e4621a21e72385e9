"""What several formats store in the same way."""

from collections.abc import Iterator

import numpy as np

from tf_glrender._files.bounds import Bound
from tf_glrender._files.links import Links
from tf_glrender._splats.records import HARMONIC_COUNTS

STORED_HARMONIC_COUNTS = (*HARMONIC_COUNTS, 25)  # By degree.
ANTIALIASED = "it was trained with antialiasing, so pass antialias=True to render_splats"
SMALLER_COMPONENT = 0.5**0.5  # Only one component of a unit quaternion can exceed this.
OTHER_COMPONENTS = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]], np.uint8)

_BLOCK_ROWS = 4096  # So many rows of a file stay in the cache while their columns are copied.
_SHAPE_NUMBERS = 11  # A mean, scales, a quaternion and an opacity.


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))


def admit(count: int, stored: int, links: Links) -> int:
    """Hold Gaussians with `stored` harmonics to the bounds. Return how many harmonics are kept."""
    links.budget.spend(Bound.GAUSSIAN_NUMBERS, count * (_SHAPE_NUMBERS + 3 * stored))
    if stored > HARMONIC_COUNTS[-1]:
        links.warn("its harmonics of degree 4 are left out")
    return min(stored, HARMONIC_COUNTS[-1])


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def fractions(codes: np.ndarray, top: int = 255) -> np.ndarray:
    return codes.astype(np.float32) / top


def bit_fields(words: np.ndarray, *widths: int) -> np.ndarray:
    """Return [N,len(widths)] from the low bits of uint32 [N], the highest field first."""
    shifts = np.array([sum(widths[place + 1 :]) for place in range(len(widths))], np.uint32)
    return words[:, None] >> shifts & np.array([2**width - 1 for width in widths], np.uint32)


def unit_quaternions(smaller: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """Return [N,4] from three components [N,3], and the place [N] of a fourth that is positive."""
    quaternions = np.empty((len(smaller), 4), np.float32)
    quaternions[:] = np.sqrt(np.maximum(1 - np.einsum("ni,ni->n", smaller, smaller), 0))[:, None]
    np.put_along_axis(quaternions, OTHER_COMPONENTS[largest], smaller, axis=1)
    return quaternions
