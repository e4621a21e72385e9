"""Turns the bytes of a text file into text, and its words into numbers."""

import math
from collections.abc import Sequence

import numpy as np

# Latin-1 takes the five bytes that Windows-1252 leaves undefined.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Return the text, with no byte-order mark or DOS end mark, and with LF line ends."""
    from charset_normalizer import from_bytes

    # Tables of numbers look less like prose than any threshold allows. Editors keep a declared
    # encoding when they save in another, so it does not count.
    text = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    ).best()
    return str(text).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        hint = " (decimals need a point, and numbers a space between them)" if "," in word else ""
        raise ValueError(f"{word[:40]!r} is not a number{hint}") from None


def numbers(words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(number, words), np.float64, len(words))
