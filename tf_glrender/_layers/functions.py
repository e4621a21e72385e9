"""Users' functions in a layer's config, which holds their names and never their code."""

from collections.abc import Callable
from typing import Any

import keras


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
