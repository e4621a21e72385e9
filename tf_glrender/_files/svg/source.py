"""Reads an SVG file as a tree, with a bound on all that can make a small file large."""

import gzip
import io
import re
import zlib
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from tf_glrender._files.text import decode

Element = ElementTree.Element

_DEEPEST = 200  # The tree is walked by recursion, here and in svgelements.
_MOST_UNPACKED_BYTES = 100_000_000
_MOST_ADDED_CHARACTERS = 10_000_000
_MOST_GROWTH = 50  # A plot may well copy one marker for each of its many points.
_ELEMENT_CHARACTERS = 100  # An element takes about as long to read as this much path data.
_REFERENCE = re.compile(r"&([^\s&;#]+);")
_PREDEFINED = dict.fromkeys(("amp", "apos", "gt", "lt", "quot"), 1)


def parse(path: Path) -> Element:
    # Editors keep the declared encoding when they save in another, so the bytes decide.
    text = re.sub(r"\A(\s*)<\?xml\s[^>]*>", r"\1", decode(_unpack(path.read_bytes())))
    try:
        _check_entities_and_depth(text)
        return ElementTree.fromstring(text)
    except (ElementTree.ParseError, expat.ExpatError) as error:
        raise ValueError(f"it is not well-formed XML, or is cut off ({error})") from None


def _unpack(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_UNPACKED_BYTES + 1)
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"its gzip data is cut off or damaged ({error})") from None
    if len(data) > _MOST_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {_MOST_UNPACKED_BYTES:,} bytes")
    return data


def _check_entities_and_depth(text: str) -> None:
    """Illustrator writes entities, so they are weighed as they are declared, not refused."""
    uses, sizes = Counter(_REFERENCE.findall(text)), dict(_PREDEFINED)
    added = depth = 0

    def declare(name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        nonlocal added
        if is_parameter or (value is None and not uses[name]):
            return
        if value is None:
            raise ValueError(f"its entity &{name}; is in another file, and those are never opened")
        inner = _REFERENCE.findall(value)
        if unknown := set(inner) - sizes.keys():
            raise ValueError(f"its entity &{name}; uses &{min(unknown)}; before that is declared")
        sizes[name] = len(value) + sum(sizes[each] for each in inner)
        added += sizes[name] * uses[name]
        if added > _MOST_ADDED_CHARACTERS:
            raise ValueError(f"its entities make more than {_MOST_ADDED_CHARACTERS:,} characters")

    def step(change: int) -> None:
        nonlocal depth
        depth += change
        _check_depth(depth)

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declare
    parser.StartElementHandler = lambda *_: step(1)
    parser.EndElementHandler = lambda _: step(-1)
    parser.Parse(text, True)


def _check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise ValueError(f"its elements are nested more than {_DEEPEST} deep")


def check_copies(root: Element) -> None:
    """Bound what the <use> elements make. Each has either no `href`, or "#" and an id."""
    named = {f"#{each.attrib['id']}": each for each in root.iter() if "id" in each.attrib}
    known: dict[Element, tuple[int, int] | None] = {}

    def own_size(element: Element) -> int:
        return (
            _ELEMENT_CHARACTERS + len(element.text or "") + sum(map(len, element.attrib.values()))
        )

    def measure(element: Element, depth: int) -> tuple[int, int]:
        """Return the size and the height of an element, with its copies."""
        _check_depth(depth)
        if element not in known:
            known[element] = None
            target = named.get(element.get("href", "")) if element.tag == "use" else None
            size, height = own_size(element), 0
            for part in [*element, *([] if target is None else [target])]:
                part_size, part_height = measure(part, depth + 1)
                size, height = size + part_size, max(height, part_height + 1)
            known[element] = size, height
        if (result := known[element]) is None:
            raise ValueError("a <use> element contains itself")
        _check_depth(depth + result[1])
        return result

    written = sum(map(own_size, root.iter()))
    if measure(root, 1)[0] > max(written + _MOST_ADDED_CHARACTERS, written * _MOST_GROWTH):
        raise ValueError(f"its <use> elements make it more than {_MOST_GROWTH} times as large")
