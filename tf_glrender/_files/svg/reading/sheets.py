"""Style sheets: which of their declarations apply to each element, and in which order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cssselect2
import tinycss2

from tf_glrender._files.svg.reading.budget import Budget
from tf_glrender._files.svg.reading.source import Element

_CAUSE = "style sheets"
_TEST = 5  # The steps of trying one selector on one element.
_HARMLESS_RULES = ("charset", "font-face", "namespace", "keyframes", "-webkit-keyframes", "page")


class Declaration(NamedTuple):
    name: str
    text: str
    is_important: bool = False


def declarations(block: Any) -> list[Declaration]:
    """Of a style attribute's text, or of a rule's tokens."""
    return [
        Declaration(
            each.name if each.name.startswith("--") else each.lower_name,
            tinycss2.serialize(x for x in each.value if x.type != "comment").strip(),
            each.important,
        )
        if each.type == "declaration"
        else Declaration("nested rules", each.type)
        for each in tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True)
        if each.type != "error"
    ]


def match(root: Element, budget: Budget, lost: set[str]) -> dict[Element, list[Declaration]]:
    """Return the declarations for each element, with the weakest first."""
    sheets = [
        "".join(style.itertext()) if _is_for_screens(style.get("media", ""), lost) else ""
        for style in root.iter("style")
        if style.get("type", "").strip().lower() in ("", "text/css")
    ]
    matcher = cssselect2.Matcher()
    for sheet in sheets:
        for rule in _rules(tinycss2.parse_stylesheet(sheet, True, True), lost):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except (cssselect2.SelectorError, SyntaxError):  # Python's limits on nesting.
                lost.add("style rules with unknown selectors")
                continue
            block = declarations(rule.content)
            for selector in selectors:
                if selector.pseudo_element is None:
                    selector.test = _metered(selector.test, _TEST + len(block), budget)
                    matcher.add_selector(selector, block)
    if not matcher.order:
        return {}
    wrapper = _metered_wrapper(budget, any("of-type" in sheet.lower() for sheet in sheets))
    return {
        each.etree_element: [x for *_, block in matcher.match(each) for x in block]
        for each in wrapper.from_xml_root(root).iter_subtree()
    }


def _rules(rules: list[Any], lost: set[str]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type != "at-rule" or rule.lower_at_keyword in _HARMLESS_RULES:
            continue
        elif rule.lower_at_keyword == "import":
            lost.add("imported style sheets")
        elif rule.lower_at_keyword != "media":
            lost.add("conditional style rules")
        elif _is_for_screens(tinycss2.serialize(rule.prelude), lost):
            yield from _rules(tinycss2.parse_rule_list(rule.content or [], True, True), lost)


def _is_for_screens(query: str, lost: set[str]) -> bool:
    media = {each.strip().removeprefix("only ") for each in query.lower().split(",")}
    if media & {"", "all", "screen"}:
        return True
    if media != {"print"}:
        lost.add("conditional style rules")
    return False


def _metered(test: Any, steps: int, budget: Budget) -> Any:
    def run(element: Any) -> Any:
        budget.spend(steps, _CAUSE)
        return test(element)

    return run


def _metered_wrapper(budget: Budget, scans_siblings: bool) -> Any:
    """Selectors backtrack, so one can visit its relatives exponentially often."""

    def relatives(element: Any, link: str) -> Iterator[Any]:
        while (element := getattr(element, link)) is not None:
            budget.spend(_TEST, _CAUSE)
            yield element

    class Wrapper(cssselect2.ElementWrapper):
        ancestors = property(lambda self: relatives(self, "parent"))
        previous_siblings = property(lambda self: relatives(self, "previous"))

        @property
        def etree_siblings(self) -> list[Element]:
            budget.spend(len(self._siblings) // 10 * scans_siblings, _CAUSE)
            return self._siblings

        @etree_siblings.setter
        def etree_siblings(self, siblings: list[Element]) -> None:
            budget.spend(_TEST, _CAUSE)
            self._siblings = siblings

    return Wrapper
