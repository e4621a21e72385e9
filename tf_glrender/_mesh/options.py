"""Checks of the options that `render_mesh` and `MeshRenderer` share."""

import math
import numbers
from typing import Any

from tf_glrender._core.checks import check_choice, check_flag
from tf_glrender._core.declarations import choices_of
from tf_glrender._core.library import native

# The float outputs and their channels, where those are not the scene's; and the int32 outputs.
IMAGES = {"color": None, "albedo": None, "normal": 3, "depth": 1, "mask": 1, "position": 3, "uv": 2}
LABELS = ("triangle_id", "instance_id")
OUTPUTS = (*IMAGES, *LABELS)

CREASE_ANGLE = math.radians(30)
LAYERS = 4

_MOST_SAMPLES = 64
_CHOICES = {
    name: choices_of("RenderScene", name) for name in ("cull", "edges", "shading", "engine")
}


def check_style(
    function: str, crease_angle: Any, shadows: Any, layers: Any, **choices: Any
) -> None:
    check_flag(f"{function}: shadows", shadows)
    _check_count(f"{function}: layers", layers, native.MOST_BLENDED_LAYERS, f"{LAYERS} is usual")
    for name, value in choices.items():
        check_choice(f"{function}: {name}", value, _CHOICES[name])
    if not isinstance(crease_angle, numbers.Real) or not 0 <= float(crease_angle) <= math.pi:
        raise ValueError(
            f"{function}: crease_angle must be a number from 0 to pi, got {crease_angle!r}; give "
            "it in radians"
        )


def sample_grid(label: str, samples: Any) -> tuple[int, int]:
    """Return the rows and columns of samples in a pixel, as near to a square as there is."""
    count = _check_count(label, samples, _MOST_SAMPLES, "4, 9 or 16 is usual")
    rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
    return rows, count // rows


def _check_count(label: str, count: Any, most: int, remedy: str) -> int:
    if not isinstance(count, numbers.Integral) or isinstance(count, bool):
        raise TypeError(f"{label} must be a Python int, got {count!r}")
    if not 1 <= int(count) <= most:
        raise ValueError(f"{label} must be 1 to {most}, got {count}; {remedy}")
    return int(count)
