"""Reads the tables of a PLY file, whatever they mean."""

import codecs
import re
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tf_glrender._files import text

_TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"}
_TYPES |= {"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"}
_TYPES |= {"int64": "q", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"}
_TYPES |= {"float": "f", "double": "d"}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n|\Z)", re.IGNORECASE)


class Column(NamedTuple):
    values: np.ndarray  # Of one row after another. It may be a view of the file's bytes.
    sizes: np.ndarray  # How many belong to each row.


Tables = dict[str, dict[str, Column]]


class _Property(NamedTuple):
    name: str
    code: str
    size_code: str | None  # Only a list has one.


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


def read(data: bytes, warn: Callable[[str], None]) -> tuple[Tables, list[str]]:
    """Return the columns of each element, and the header's comments."""
    if b"\0" in data[:4]:  # UTF-16 or UTF-32, so not binary.
        data = text.decode(data).encode()
    if data[:1024].removeprefix(codecs.BOM_UTF8).lstrip()[:3].lower() != b"ply":
        raise ValueError("it does not start with 'ply'")
    if not (end := _END.search(data)):
        raise ValueError("it is cut off before 'end_header'")
    # After a header with bare CR line ends, an LF is the first byte of the data.
    start = end.end() - (end[1] == b"\r\n" and end[0].startswith(b"\r"))
    order, elements, comments = _parse_header(text.decode(data[: end.start()]))
    if order != "=":
        return _read_tables(memoryview(data)[start:], order, elements), comments
    body = text.decode(data[start:])
    try:
        return _read_ascii(body.split(), elements), comments
    except ValueError:
        if (words := _trim_rows(body, elements)) is None:
            raise
    warn("its rows hold more numbers than its header names, and the extra ones are left out")
    return _read_ascii(words, elements), comments


def _read_ascii(words: list[str], elements: list[_Element]) -> Tables:
    """As doubles, the numbers of an ASCII file are a binary file."""
    return _read_tables(memoryview(text.numbers(words).tobytes()), "=", elements)


def _trim_rows(body: str, elements: list[_Element]) -> list[str] | None:
    """Return the words that the header names, if each row is one line that has them all.

    Some versions of MeshLab write colours for each corner, and declare them for each face.
    """
    lines = [words for line in body.split("\n") if (words := line.split())]
    if len(lines) != sum(element.rows for element in elements):
        return None
    kept = []
    owners = (element for element in elements for _ in range(element.rows))
    for element, words in zip(owners, lines, strict=True):
        end = 0
        for each in element.properties:
            is_list = each.size_code and end < len(words) and words[end].isdecimal()
            end += 1 + int(words[end]) if is_list else 1
        if end > len(words):
            return None
        kept += words[:end]
    return kept


def _read_tables(body: memoryview, order: str, elements: list[_Element]) -> Tables:
    tables, at = {}, 0
    for element in elements:
        stored = element.properties
        if order == "=":
            stored = [_Property(name, "d", size and "d") for name, _, size in stored]
        try:
            columns, at = _read_element(body, at, order, element.rows, stored)
        except struct.error:
            raise ValueError(
                f"it is cut off, or damaged, within the {element.rows:,} '{element.name}' rows "
                "that its header promises"
            ) from None
        tables[element.name] = {
            each.name: Column(_as_declared(values, each.code), sizes)
            for each, (values, sizes) in zip(element.properties, columns, strict=True)
        }
    if body[at:] if order == "=" else bytes(body[at:]).strip():
        hint = "" if order == "=" else ", as happens when a binary file is copied as text"
        raise ValueError(f"it holds more than its header promises{hint}")
    return tables


def _as_declared(values: np.ndarray, code: str) -> np.ndarray:
    """An ASCII file may hold what its declared type cannot, and that stays as it is written."""
    cast = values.astype(code, copy=False)
    return cast if cast is values or np.array_equal(cast, values) else values


def _parse_header(header: str) -> tuple[str, list[_Element], list[str]]:
    order, comments = None, []
    elements: list[_Element] = []
    for number, line in enumerate(header.split("\n"), 1):
        try:
            match line.lower().split():
                case ["format", name, *_]:
                    order = _ORDERS[name]
                case ["comment", *_]:
                    comments.append(line.strip()[len("comment") :].strip())
                case ["element", name, rows] if rows.isdecimal():
                    elements.append(_Element(name, int(rows), []))
                case ["property", "list", size, kind, name]:
                    elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[size]))
                case ["property", kind, name]:
                    elements[-1].properties.append(_Property(name, _TYPES[kind], None))
                case ["element" | "property", *_]:
                    raise LookupError
        except LookupError:
            raise ValueError(f"line {number}: {line[:60]!r} is not valid in a header") from None
    if order is None:
        raise ValueError("its header has no 'format' line")
    return order, elements, comments


def _read_element(
    body: memoryview, at: int, order: str, rows: int, properties: list[_Property]
) -> tuple[list[Column], int]:
    """Return the columns, and where they end. Raise struct.error if they do not fit."""
    if not rows or not properties:
        return [Column(np.zeros(0), np.zeros(0, int)) for _ in properties], at

    # Rows are nearly always alike, and are then one array.
    first, end = _read_rows(body, at, order, 1, properties)
    if at + rows * (end - at) <= len(body):
        table = np.frombuffer(body, np.uint8, rows * (end - at), at).reshape(rows, -1)
        columns, offset = [], 0

        def take(code: str, count: int) -> np.ndarray:
            nonlocal offset
            start, offset = offset, offset + count * struct.calcsize(order + code)
            return table[:, start:offset].view(order + code).reshape(-1)

        for (_, code, size_code), (values, _) in zip(properties, first, strict=True):
            if size_code and (take(size_code, 1) != len(values)).any():
                break
            columns.append(Column(take(code, len(values)), np.broadcast_to(len(values), rows)))
        else:
            return columns, at + table.size
    elif not any(each.size_code for each in properties):
        raise struct.error  # Row by row, millions of them would take minutes to show it.
    return _read_rows(body, at, order, rows, properties)


def _read_rows(
    body: memoryview, at: int, order: str, rows: int, properties: list[_Property]
) -> tuple[list[Column], int]:
    columns: list[tuple[list[float], list[int]]] = [([], []) for _ in properties]
    for _ in range(rows):
        for (_, code, size_code), (values, sizes) in zip(properties, columns, strict=True):
            size = 1
            if size_code:
                (size,) = struct.unpack_from(order + size_code, body, at)
                at += struct.calcsize(order + size_code)
            layout = f"{order}{size:.10g}{code}"  # Invalid unless the size is a count.
            values += struct.unpack_from(layout, body, at)
            sizes.append(int(size))
            at += struct.calcsize(layout)
    return [Column(np.array(values), np.array(sizes)) for values, sizes in columns], at
