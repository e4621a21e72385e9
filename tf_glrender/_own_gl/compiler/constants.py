"""Works out operations on constants, as the machine would. A word is an int from 0 to 2^32 - 1."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def bits_of(number: float | int) -> int:
    if isinstance(number, float):
        with np.errstate(over="ignore"):
            return int(np.float32(number).view(np.uint32))
    return int(number) % 2**32


def signed(bits: int) -> int:
    return bits - (bits >> 31 << 32)


def _float(bits: int) -> np.float32:
    return np.uint32(bits).view(np.float32)


def _divide(a: int, b: int) -> int:
    return 0 if b == 0 else abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def _truncate(a: np.float32, most: int) -> int:
    return int(min(max(float(a), -(2**31)), most)) if a == a else 0


_OF_FLOATS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "min": np.fmin,
    "max": np.fmax,
    "negate": operator.neg,
    "abs": abs,
    "floor": np.floor,
    "round": np.rint,
    "sqrt": np.sqrt,
    "inverse_sqrt": lambda a: np.float32(1) / np.sqrt(a),
    "exp": np.exp2,
    "log": np.log2,
    "pow": np.power,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan2,
    "tanh": np.tanh,
    "less": operator.lt,
    "less_or_equal": operator.le,
    "equal": operator.eq,
    "to_int": lambda a: _truncate(a, 2**31 - 128),
    "to_uint": lambda a: _truncate(a, 2**32 - 256),
}
_OF_INTS: dict[str, Callable[..., Any]] = {
    "int_divide": _divide,
    "int_less": operator.lt,
    "int_shift_right": lambda a, b: a >> b % 32,
    "from_int": np.float32,
}
_OF_UINTS: dict[str, Callable[..., Any]] = {
    "int_add": operator.add,
    "int_subtract": operator.sub,
    "int_multiply": operator.mul,
    "uint_divide": _divide,
    "uint_less": operator.lt,
    "int_equal": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda a, b: a << b % 32,
    "uint_shift_right": lambda a, b: a >> b % 32,
    "from_uint": np.float32,
    "bits_of": int,
}

FOLDED: dict[str, tuple[Any, Callable[..., Any]]] = {
    op: (read, function)
    for read, table in [(_float, _OF_FLOATS), (signed, _OF_INTS), (int, _OF_UINTS)]
    for op, function in table.items()
}

# The second operand that changes nothing.
NEUTRAL = dict.fromkeys(["add", "subtract", "int_add", "int_subtract", "or", "xor"], 0) | {
    "multiply": bits_of(1.0),
    "divide": bits_of(1.0),
    "int_multiply": 1,
}


def fold(op: str, operands: Sequence[Any]) -> int:
    read, function = FOLDED[op]
    with np.errstate(all="ignore"):
        result = function(*map(read, operands))
    return bits_of(float(result) if isinstance(result, np.floating) else int(result))
