"""Turns what `save_splats` is given into the arrays that a writer takes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tf_glrender._core.backend import backend
from tf_glrender._core.conversion import as_color, as_float
from tf_glrender._core.records import fields_of, restored
from tf_glrender._splats.records import HARMONIC_COUNTS, Splats, are_sound, first_harmonic

# The shapes that one Gaussian's value may have, and how a message gives those of the field.
_SHAPES: dict[str, tuple[list[tuple[int, ...]], str]] = {
    "means": ([(3,)], "[N, 3]"),
    "scales": ([(3,)], "[N, 3]"),
    "rotations": ([(4,)], "[N, 4]"),
    "opacities": ([()], "[N]"),
    "colors": ([(1,), (3,)], "[N, C] with C = 1 or 3"),
    "harmonics": ([(count, 3) for count in HARMONIC_COUNTS], "[N, K, 3] with K = 1, 4, 9 or 16"),
}


def gather(given: Any, warn: Callable[[str], None]) -> Splats:
    """Return finite float32 with no batch axis, harmonics, and no negative scale."""
    if (splats := restored(given, Splats)) is None:
        raise TypeError(f"save_splats: splats must be a glr.Splats, got {type(given).__name__}")
    arrays = {name: _as_array(name, x) for name, x in fields_of(splats).items() if x is not None}
    count = len(arrays["means"])
    for name, array in arrays.items():
        if len(array) != count:
            raise ValueError(
                f"save_splats: splats.{name} has {len(array)} rows, but splats.means has {count}"
            )
    if "colors" in arrays:
        first = first_harmonic(arrays.pop("colors"))
        arrays["harmonics"] = np.broadcast_to(first[:, None], (count, 1, 3))

    is_drawn = are_sound(arrays)
    if undrawn := np.count_nonzero(~is_drawn):
        warn(f"Gaussians that are not finite or have a zero quaternion are left out: {undrawn:,}")
        arrays = {name: array[is_drawn] for name, array in arrays.items()}
    opacities = np.clip(arrays["opacities"], 0, 1)
    if clipped := np.count_nonzero(opacities != arrays["opacities"]):
        warn(f"opacities outside 0 to 1 are clipped, in {clipped:,} of the Gaussians")
    # Only the square of a scale shapes a Gaussian.
    return Splats(**arrays | {"opacities": opacities, "scales": np.abs(arrays["scales"])})


def _as_array(name: str, value: Any) -> np.ndarray:
    label, (shapes, pattern) = f"save_splats: splats.{name}", _SHAPES[name]
    array = backend.known_value((as_color if name == "colors" else as_float)(label, value))
    if array is None:
        raise TypeError(f"{label} has no value while tracing; call this outside tf.function")
    has_batch = array.ndim == len(shapes[0]) + 2
    if array.ndim <= has_batch or array.shape[1 + has_batch :] not in shapes:
        raise ValueError(f"{label} must have shape {pattern}, got {list(array.shape)}")
    if has_batch and len(array) != 1:
        raise ValueError(
            f"{label} of shape {list(array.shape)} has a batch of {len(array)}; save one at a time"
        )
    return array[0] if has_batch else array
