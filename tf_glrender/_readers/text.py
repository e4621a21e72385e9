"""Turns the bytes of a text file into text, and its words into numbers."""

import io
import json
from collections.abc import Sequence

import numpy as np

# Python keeps a byte that is not UTF-8 as a surrogate, both in text and in the names of files.
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def decode(data: bytes) -> str:
    """Return Unicode or Windows-1252 text, with no byte-order mark and with LF line ends."""
    encoding = json.detect_encoding(data)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return legible(io.TextIOWrapper(io.BytesIO(data), encoding, errors).read()).removesuffix("\x1a")


def legible(text: str) -> str:
    """Read the bytes that were not UTF-8 as Windows-1252."""
    return text if text.isascii() else text.translate(_WINDOWS_1252)


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        hint = " (decimals need a point, and numbers a space between them)" if "," in word else ""
        raise ValueError(f"{word[:40]!r} is not a number{hint}") from None


def numbers(words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(number, words), np.float64, len(words))
