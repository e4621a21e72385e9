"""Reads an SVG file as a tree, and weighs all that can make a small file large before it does."""

import gzip
import io
import re
import zlib
from collections import Counter
from xml.etree import ElementTree
from xml.parsers import expat

from tf_glrender._files.svg.reading.budget import ELEMENT, Budget, check_depth
from tf_glrender._files.text import decode

Element = ElementTree.Element

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_REFERENCE = re.compile(r"&([^\s&;#]+);")
_PREDEFINED = dict.fromkeys(("amp", "apos", "gt", "lt", "quot"), 1)


def parse(contents: bytes | str, budget: Budget, lost: set[str]) -> Element:
    """Return the root. The tags of SVG's own elements have no namespace."""
    text = contents if isinstance(contents, str) else decode(_unpack(contents, budget))
    budget.spend(_weigh(text), "text and elements")
    # Editors keep the declared encoding when they save in another, so the bytes decide.
    text = re.sub(r"\A\ufeff?(\s*)<\?xml\s[^>]*>", r"\1", text)
    try:
        _inspect(text, budget, lost)
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, expat.ExpatError) as error:
        raise ValueError(f"it is not well-formed XML, or is cut off ({error})") from None
    for element in root.iter():
        element.tag = element.tag.removeprefix(_NAMESPACE)
    if root.tag != "svg":
        raise ValueError(f"its root element is <{root.tag}>, not <svg>")
    return root


def _unpack(data: bytes, budget: Budget) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(int(budget.left) + 1)
        except (EOFError, OSError, zlib.error) as error:
            raise ValueError(f"its gzip data is cut off or damaged ({error})") from None
    budget.expect(len(data) + ELEMENT * (data.count(b"<") // 2), "text and elements")
    return data


def _weigh(text: str) -> int:
    return len(text) + ELEMENT * (text.count("<") - text.count("</"))


def _inspect(text: str, budget: Budget, lost: set[str]) -> None:
    """Illustrator writes entities, so they are weighed as they are declared, not refused."""
    uses, sizes = Counter(_REFERENCE.findall(text)), dict(_PREDEFINED)
    depth = 0
    defaults: Counter[str] = Counter()

    def declare(name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if is_parameter or (value is None and not uses[name]):
            return
        if value is None:
            raise ValueError(f"its entity &{name}; is in another file, and those are never opened")
        inner = _REFERENCE.findall(value)
        if unknown := set(inner) - sizes.keys():
            raise ValueError(f"its entity &{name}; uses &{min(unknown)}; before that is declared")
        sizes[name] = _weigh(value) + sum(sizes[each] for each in inner)
        budget.spend(sizes[name] * uses[name], "entities")

    def declare_default(tag: str, name: str, _: str, value: str | None, __: int) -> None:
        defaults[tag] += len(name) + len(value or "")

    def enter(tag: str, _: object) -> None:
        nonlocal depth
        depth += 1
        check_depth(depth)
        if defaults:
            budget.spend(defaults[tag], "default attributes")

    def leave(_: str) -> None:
        nonlocal depth
        depth -= 1

    def instruct(target: str, _: str) -> None:
        if target == "xml-stylesheet":
            lost.add("imported style sheets")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.AttlistDeclHandler = declare, declare_default
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.ProcessingInstructionHandler = instruct
    parser.Parse(text, True)
