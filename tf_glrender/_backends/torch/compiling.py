"""Puts a whole public call into torch.compile's graph.

Dynamo reads `call` and `construct`, but not the package's checks and plans. Those run once, on
tensors without values, and only the operations that they make remain. What passes between the two
must be tensors and constants, so arguments travel as an outline of nested tuples, and its leaves.
"""

import ast
import collections
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from tf_glrender._backends.torch import backend  # noqa: F401  # It defines the ops.
from tf_glrender._core.choosing import as_arrays
from tf_glrender._core.records import Record

_PACKAGE = "tf_glrender."

# They loop on pixels' values, and take Python's objects.
_NOT_COMPILED = (f"{_PACKAGE}_own_gl", f"{_PACKAGE}_layers")

_Name = tuple[str, str]  # Of a module, and of something in it.


def call(function: Callable[..., Any], arguments: Any, named: Any) -> Any:
    if function.__module__.startswith(_NOT_COMPILED):
        return _outside(function, arguments, named)
    leaves: list[Any] = []
    outline = _take_apart((arguments, named), leaves)
    result = _inside((function.__module__, function.__name__), outline, *leaves)
    is_dict = isinstance(result, tuple) and type(result).__name__ == "Images"
    return {name: getattr(result, name) for name in result._fields} if is_dict else result


def construct(kind: type, arguments: Any, named: Any) -> Any:
    """Make a record."""
    leaves: list[Any] = []
    outline = _take_apart((arguments, named), leaves)
    dtypes = tuple([x.dtype if isinstance(x, torch.Tensor) else torch.float32 for x in leaves])
    return _put_together(_constructed((kind.__module__, kind.__name__), outline, dtypes), leaves)


@torch.compiler.assume_constant_result
def parse(text: str) -> Any:
    """Read a record's option."""
    return ast.literal_eval(text)


@torch.compiler.disable
def _outside(function: Callable[..., Any], arguments: Any, named: Any) -> Any:
    return function(*arguments, **named)


@torch.compiler.allow_in_graph
def _inside(function: _Name, outline: Any, *leaves: Any) -> Any:
    values = [float(leaf) if isinstance(leaf, torch.SymFloat) else leaf for leaf in leaves]
    arguments, named = _put_together(outline, values)
    result = _find(function)(*arguments, **named)
    return _images(tuple(result))(**result) if isinstance(result, dict) else result


@functools.cache
def _images(names: tuple[str, ...]) -> Any:
    """A node of the graph cannot return a dict."""
    return collections.namedtuple("Images", names)


@torch.compiler.assume_constant_result
def _constructed(kind: _Name, outline: Any, dtypes: Sequence[torch.dtype]) -> Any:
    """Return the record's outline. A constructor only passes tensors on, so any serve."""
    stand_ins = [torch.empty(0, dtype=dtype, device="meta") for dtype in dtypes]
    places = {id(each): place for place, each in enumerate(stand_ins)}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _outline_of(value.tolist(), describe)
        return ("leaf", places[id(value)]) if id(value) in places else value

    arguments, named = _put_together(outline, stand_ins)
    return _outline_of(_find(kind)(*arguments, **named), describe)


@torch.compiler.assume_constant_result
def _constant(value: Any) -> Any:
    """Such as the matrix of a camera that TensorFlow made from lists."""
    array = np.asarray(as_arrays("torch.compile", value))
    return array.dtype.name, array.shape, array.tobytes().hex()


def _take_apart(value: Any, leaves: list[Any]) -> Any:
    def describe(leaf: Any) -> Any:
        if isinstance(leaf, (torch.Tensor, np.ndarray, np.generic, float)):
            leaves.append(
                leaf if isinstance(leaf, (torch.Tensor, float)) else torch.as_tensor(leaf)
            )
            return "leaf", len(leaves) - 1
        if leaf is None or isinstance(leaf, (bool, str, torch.dtype)):
            return leaf
        # An int, such as a size, must not become a symbol.
        return operator.index(leaf) if isinstance(leaf, int) else ("array", *_constant(leaf))

    return _outline_of(value, describe)


def _outline_of(value: Any, describe: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return "dict", *[(name, _outline_of(item, describe)) for name, item in value.items()]
    if not isinstance(value, (list, tuple)):
        return describe(value)
    kind, head = type(value), "list" if isinstance(value, list) else "tuple"
    is_ours = kind not in (list, tuple) and kind.__module__.startswith(_PACKAGE)
    items = [_outline_of(item, describe) for item in value]
    return (kind.__module__, kind.__name__) if is_ours else head, *items


def _put_together(outline: Any, leaves: Sequence[Any]) -> Any:
    if not isinstance(outline, tuple):
        return outline
    head, *parts = outline
    if head == "leaf":
        return leaves[parts[0]]
    if head == "array":
        return np.frombuffer(bytes.fromhex(parts[2]), parts[0]).reshape(parts[1])
    if head == "dict":
        return {name: _put_together(item, leaves) for name, item in parts}
    items = [_put_together(item, leaves) for item in parts]
    if isinstance(head, str):
        return items if head == "list" else tuple(items)
    kind = _find(head)
    return tuple.__new__(kind, items) if issubclass(kind, Record) else kind(*items)


def _find(name: _Name) -> Any:
    return getattr(sys.modules[name[0]], name[1])
