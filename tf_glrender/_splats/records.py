"""The type that holds a set of Gaussians."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tf_glrender._core.choosing import as_arrays
from tf_glrender._core.records import Record
from tf_glrender._splats.points import check_options, choose_points, padded, spacing

HARMONIC_COUNTS = (1, 4, 9, 16)
_FIRST_HARMONIC = 0.28209479177387814  # A colour is 0.5 plus this times its coefficient.


class Splats(Record):
    """3D Gaussians. The batch axis of each field is optional, and all are differentiable.

    One that is not finite, or has a zero quaternion, draws nothing and gets zero gradient.

    Args:
        means: [B,N,3].
        scales: [B,N,3], standard deviations along the Gaussian's own axes.
        rotations: [B,N,4], quaternions (w, x, y, z) of any length.
        opacities: [B,N], from 0 to 1. A Gaussian with 0 is padding.
        colors: [B,N,C], for any C.
        harmonics: in place of `colors`, [B,N,K,3] with K = 1, 4, 9 or 16: a colour that changes
            with the direction from which it is seen.
    """

    def __new__(
        cls,
        means: Any,
        scales: Any,
        rotations: Any,
        opacities: Any,
        colors: Any = None,
        harmonics: Any = None,
    ) -> "Splats":
        if (colors is None) == (harmonics is None):
            given = "neither" if colors is None else "both"
            raise ValueError(f"Splats: give either colors or harmonics, got {given}")
        return cls._holding(
            means=means,
            scales=scales,
            rotations=rotations,
            opacities=opacities,
            colors=colors,
            harmonics=harmonics,
        )

    @classmethod
    def from_points(
        cls,
        points: Any,
        colors: Any = 0.5,
        *,
        count: int | None = None,
        degree: int | None = 3,
        opacity: float = 0.1,
        scale: float = 1.0,
        seed: int = 0,
    ) -> "Splats":
        """Return a start for training, in NumPy arrays: a faint, round Gaussian at each point.

        Args:
            points: [N,3]. Those that are not finite, or whose colour is not, are left out.
            colors: [N,C], [C] or a number: floats from 0 to 1, or uint8.
            count: how many Gaussians to return. More points are thinned at random, and fewer are
                followed by padding, for `RelocateSplats` to grow into.
            degree: of the harmonics, from 0 to 3. None gives `colors`, of any number of channels.
            opacity: of each Gaussian.
            scale: its standard deviation, over the root mean square of the distances to the three
                nearest points that lie elsewhere. Where there are none, that distance is 1.
            seed: of the thinning.
        """
        check_options(count, degree, opacity, scale)
        points, colors = as_arrays("Splats.from_points", (points, colors))
        means, colors = choose_points(points, colors, count, seed)
        fields = {
            "means": means,
            "scales": np.repeat(scale * spacing(means)[:, None], 3, -1),
            "opacities": np.full(len(means), opacity),
        }
        if degree is None:
            fields["colors"] = colors
        elif colors.shape[1] in (1, 3):
            fields["harmonics"] = np.zeros((len(means), HARMONIC_COUNTS[degree], 3), np.float32)
            fields["harmonics"][:, 0] = first_harmonic(colors)
        else:
            raise ValueError(
                f"Splats.from_points: harmonics need 3 channels, got {colors.shape[1]}; drop "
                "alpha, or pass degree=None"
            )
        fields = {name: padded(values, count) for name, values in fields.items()}
        unturned = np.tile(np.array([1, 0, 0, 0], np.float32), (len(fields["means"]), 1))
        return cls(rotations=unturned, **fields)


def first_harmonic(colors: np.ndarray) -> np.ndarray:
    return (colors - 0.5) / _FIRST_HARMONIC


def are_sound(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return [N], for fields with no batch axis: whether each is finite and has a rotation."""
    found = np.any(fields["rotations"] != 0, axis=-1)
    for values in fields.values():
        found &= np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    return np.asarray(found)
