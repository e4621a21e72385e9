"""The form in which Gaussians are trained and stored.

Each weight is a quantity over its unit. Adam moves every weight by about its learning rate, so the
unit sets how fast the quantity moves, and one rate serves all.
"""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from keras import ops

from tf_glrender._core.backend import Tensor
from tf_glrender._core.records import restored
from tf_glrender._layers.fields import read
from tf_glrender._splats.records import HARMONIC_COUNTS, Splats, are_sound

USUAL_RATE = 0.01  # The learning rate for which the units are chosen.

# In the order of the weights. That of the means is in extents. A config holds the units it was made
# with, so these may change.
UNITS = {
    "means": 1 / 16,
    "log_scales": 1.0,
    "rotations": 1 / 4,
    "logit_opacities": 4.0,
    "colors": 1 / 4,
    "first_harmonics": 1 / 2,
    "higher_harmonics": 1 / 32,
}

# In float32, exp and sigmoid give exactly 0 here, and so does their gradient. Unlike an infinity,
# it survives weight decay and averaging.
LOG_OF_ZERO = -200.0
_LOGIT_OF_ONE = 17.0

_AXES: dict[str, tuple[int | str, ...]] = {
    "means": (3,),
    "scales": (3,),
    "rotations": (4,),
    "opacities": (),
    "colors": ("C",),
    "harmonics": ("K", 3),
}


def to_quantities(splats: Any) -> dict[str, np.ndarray]:
    """Return what the weights stand for. A Gaussian that cannot be drawn becomes padding."""
    fields = _as_arrays(splats)
    is_sound = are_sound(fields)
    for values in fields.values():
        values[~is_sound] = 0
    fields["rotations"][~is_sound, 0] = 1
    # At another length, a quaternion would turn at another rate.
    turns = fields["rotations"].astype(np.float64)
    opacities = fields["opacities"].clip(0, 1)
    with np.errstate(divide="ignore"):
        logits = np.log(opacities) - np.log1p(-opacities)
        found = {
            "means": fields["means"],
            "log_scales": np.log(np.abs(fields["scales"])).clip(LOG_OF_ZERO),
            "rotations": (turns / np.linalg.norm(turns, axis=-1, keepdims=True)).astype(np.float32),
            "logit_opacities": logits.clip(LOG_OF_ZERO, _LOGIT_OF_ONE),
        }
    if "colors" in fields:
        return found | {"colors": fields["colors"]}
    first, higher = np.split(fields["harmonics"], [1], axis=1)
    return (
        found | {"first_harmonics": first} | ({"higher_harmonics": higher} if higher.size else {})
    )


def to_splats(quantities: Mapping[str, Tensor]) -> Splats:
    bands = [x for name, x in quantities.items() if name.endswith("harmonics")]
    return Splats(
        quantities["means"],
        ops.exp(quantities["log_scales"]),
        quantities["rotations"],
        ops.sigmoid(quantities["logit_opacities"]),
        quantities.get("colors"),
        ops.concatenate(bands, 1) if bands else None,
    )


def is_padding(logit_opacities: Any) -> Any:
    return logit_opacities < LOG_OF_ZERO / 2


def extent_of(quantities: Mapping[str, np.ndarray]) -> float:
    """Return the radius that holds nine in ten of the means, or 1 if they lie in one place."""
    means = quantities["means"][~is_padding(quantities["logit_opacities"])].astype(np.float64)
    if not len(means):
        return 1.0
    return float(np.quantile(np.linalg.norm(means - np.median(means, 0), axis=-1), 0.9)) or 1.0


def choose_units(names: list[str], extent: float, rates: Any) -> dict[str, float]:
    if not isinstance(rates, Mapping) or not set(rates) <= set(UNITS):
        raise ValueError(
            f"SplatRenderer: rates must be a dict with keys among {list(UNITS)}, got {rates!r}"
        )
    return {
        name: UNITS[name]
        * (extent if name == "means" else 1)
        * as_amount(f"SplatRenderer: rates[{name!r}]", rates.get(name, 1), may_be_zero=False)
        for name in names
    }


def as_amount(label: str, value: Any, *, may_be_zero: bool = True) -> float:
    is_number = isinstance(value, numbers.Real) and 0 <= float(value) < math.inf
    if not is_number or (value == 0 and not may_be_zero):
        wanted = "a number of at least 0" if may_be_zero else "a positive number"
        raise ValueError(f"{label} must be {wanted}, got {value!r}")
    return float(value)


def _as_arrays(splats: Any) -> dict[str, np.ndarray]:
    if (record := restored(splats, Splats)) is None:
        raise TypeError(
            f"SplatRenderer: splats must be a Splats, got {type(splats).__name__}; make one with "
            "glr.Splats.from_points or glr.io.load_splats"
        )
    with np.errstate(over="ignore"):
        given = {name: read(values) for name, values in record[0].items()}
        fields = {name: values.astype(np.float32) for name, values in given.items()}
    if "colors" in given and given["colors"].dtype == np.uint8:
        fields["colors"] /= 255
    for name, values in fields.items():
        axes = (*fields["means"].shape[:1], *_AXES[name])
        if values.ndim != 1 + len(_AXES[name]) or any(
            extent not in HARMONIC_COUNTS if axis == "K" else axis not in ("C", extent)
            for axis, extent in zip(axes, values.shape, strict=True)
        ):
            pattern = ", ".join(map(str, ("N", *_AXES[name])))
            raise ValueError(
                f"SplatRenderer: splats.{name} must have shape [{pattern}]"
                f"{' with K = 1, 4, 9 or 16' if name == 'harmonics' else ''}, got "
                f"{list(values.shape)}; the layer holds one set, without a batch axis, and all of "
                "its fields have the same N"
            )
    return fields
