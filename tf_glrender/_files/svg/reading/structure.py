"""Which elements are drawn, and how much work their references are sure to make."""

from tf_glrender._files.svg.reading.basic_shapes import SHAPES
from tf_glrender._files.svg.reading.budget import ELEMENT, check_depth
from tf_glrender._files.svg.reading.document import Document, address_of
from tf_glrender._files.svg.reading.source import Element
from tf_glrender._files.svg.reading.values import Link

LEFT_OUT = {"text": "text", "flowRoot": "text", "image": "images"}
LEFT_OUT |= {"foreignObject": "foreign objects"}
DRAWN = SHAPES | {"svg", "g", "a", "switch", "use", *LEFT_OUT}

# What changes a drawing from anywhere in the file.
ACTIVE = dict.fromkeys(
    ("animate", "animateColor", "animateMotion", "animateTransform"), "animation"
)
ACTIVE |= {"set": "animation", "script": "scripts"}

_LANGUAGE = "en"  # A file gives the same picture on every machine.


def applies(element: Element) -> bool:
    """Whether its conditions hold. As in SVG 2, `requiredFeatures` is none."""
    if "requiredExtensions" in element.attrib:
        return False
    languages = element.get("systemLanguage")
    return languages is None or any(
        each.strip().lower().split("-")[0] == _LANGUAGE for each in languages.split(",")
    )


def drawn_children(parent: Element) -> list[Element]:
    children = [child for child in parent if child.tag in DRAWN and applies(child)]
    return children[:1] if parent.tag == "switch" else children


def data_size(element: Element) -> int:
    return len(element.get("d", "")) + len(element.get("points", ""))


def check_copies(document: Document) -> None:
    """Refuse a file whose copies multiply, in the time that it takes to count them."""
    known: dict[Element, int] = {}

    def weigh(element: Element, depth: int) -> int:
        check_depth(depth)
        if element not in known:
            known[element] = 0  # A reference that leads back here draws nothing.
            declared = document.cascade.declared(element).values
            if declared.get("display") == "none":
                return 0
            links = [declared.get(name) for name in ("clip-path", "mask")]
            addresses = [link.address for link in links if isinstance(link, Link)]
            addresses += [address_of(element)] * (element.tag == "use")
            parts = [] if element.tag in SHAPES | {"use"} else drawn_children(element)
            total = ELEMENT + data_size(element)
            for part in [*parts, *map(document.named, addresses)]:
                total += 0 if part is None else weigh(part, depth + 1)
            known[element] = total
        return known[element]

    document.budget.expect(weigh(document.root, 1), "elements and their copies")
