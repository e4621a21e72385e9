"""Checks of the options that `render_mesh` and `MeshRenderer` share."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

from tf_glrender._core.checks import check_choice
from tf_glrender._core.declarations import choices_of

# The float outputs and their channels, where those are not the scene's; and the int32 outputs.
IMAGES = {"color": None, "albedo": None, "normal": 3, "depth": 1, "mask": 1, "position": 3, "uv": 2}
LABELS = ("triangle_id", "instance_id")
OUTPUTS = (*IMAGES, *LABELS)

CREASE_ANGLE = math.radians(30)

_MOST_SAMPLES = 64
_CHOICES = {
    name: choices_of("RenderScene", name) for name in ("cull", "edges", "shading", "engine")
}


def check_outputs(label: str, outputs: Iterable[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A single name may stand alone."""
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not names or any(name not in OUTPUTS for name in names):
        raise ValueError(f"{label} must be one or more of {OUTPUTS}, got {outputs!r}")
    return names


def check_style(function: str, crease_angle: Any, **choices: Any) -> None:
    for name, value in choices.items():
        check_choice(f"{function}: {name}", value, _CHOICES[name])
    if not isinstance(crease_angle, numbers.Real) or not 0 <= float(crease_angle) <= math.pi:
        raise ValueError(
            f"{function}: crease_angle must be a number from 0 to pi, got {crease_angle!r}; give "
            "it in radians"
        )


def sample_grid(label: str, samples: Any) -> tuple[int, int]:
    """Return the rows and columns of samples in a pixel, as near to a square as there is."""
    if not isinstance(samples, numbers.Integral) or isinstance(samples, bool):
        raise TypeError(f"{label} must be a Python int, got {samples!r}")
    count = int(samples)
    if not 1 <= count <= _MOST_SAMPLES:
        raise ValueError(f"{label} must be 1 to {_MOST_SAMPLES}, got {count}; 4, 9 or 16 is usual")
    rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
    return rows, count // rows
