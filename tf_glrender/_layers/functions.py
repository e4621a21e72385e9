"""Users' functions in a layer's config, which holds their names and never their code."""

from collections.abc import Callable
from typing import Any

import keras

from tf_glrender._own_gl.finite_differences import FiniteDifferences, finite_differences


def name_of(function: Callable[..., Any] | None) -> str | None:
    if function is None:
        return None
    if not hasattr(function, "__name__"):
        return type(function).__name__
    return keras.saving.get_registered_name(function)


def look_up(layer: str, name: str | None) -> Any:
    found = None if name is None else keras.saving.get_registered_object(name)
    if name is not None and found is None:
        raise ValueError(
            f"{layer}: a file holds no Python code; load it with "
            f"custom_objects={{{name!r}: your_function}}"
        )
    return found


def store_gradient(gradient: Callable[..., Any] | FiniteDifferences | None) -> Any:
    """A dict of steps becomes pairs, because JSON would turn a position into a string."""
    if not isinstance(gradient, FiniteDifferences):
        return name_of(gradient)
    step = gradient.step
    return {"finite_differences": list(map(list, step.items())) if isinstance(step, dict) else step}


def load_gradient(layer: str, stored: Any) -> Any:
    if not isinstance(stored, dict):
        return look_up(layer, stored)
    step = stored["finite_differences"]
    return finite_differences(dict(step) if isinstance(step, list) else step)
