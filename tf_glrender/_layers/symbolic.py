"""Lets the functions of `glr.cameras` take Keras's symbolic tensors. It does not import Keras."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tf_glrender._core.conversion import leaves
from tf_glrender._mesh import cameras

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _also_symbolic(function: _Function) -> _Function:
    @functools.wraps(function)
    def either(*arguments: Any, **named: Any) -> Any:
        keras, given = sys.modules.get("keras"), [*arguments, *named.values()]
        if keras is None or not any(isinstance(x, keras.KerasTensor) for x in leaves(given)):
            return function(*arguments, **named)
        from tf_glrender._layers.cameras import call_as_layer

        return call_as_layer(function, arguments, named)

    return cast(_Function, either)


from_opencv = _also_symbolic(cameras.from_opencv)
look_at = _also_symbolic(cameras.look_at)
orthographic = _also_symbolic(cameras.orthographic)
perspective = _also_symbolic(cameras.perspective)
rotation = _also_symbolic(cameras.rotation)
