"""Gives `discard` to a compute shader, where only returning from `main` ends a thread."""

import re
from typing import NamedTuple

from tf_glrender._own_gl.glsl.declarations import blank

_MARK = "glrIsDiscarded = true"
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_VOID_FUNCTION = re.compile(r"\s*void\s+(\w+)\s*\([^()]*\)\s*")
# A discard may be all that keeps a loop finite, or an index within its array.
_NEEDS_THE_THREAD_TO_END = re.compile(r"\b(?:for|while)\b|\[(?!\s*\d*\s*\])")


class _Block(NamedTuple):
    """A pair of outermost braces."""

    start: int
    end: int
    void_function: str | None  # The name of the one whose body it is.


def without_discards(text: str, needs_quads: bool) -> str:
    """Return a text that sets glrIsDiscarded instead, or "" if that could change the picture."""
    if not re.search(r"\bdiscard\b", text):
        return text
    if not _NEEDS_THE_THREAD_TO_END.search(text):
        return re.sub(r"\bdiscard\b", _MARK, text)
    # A thread that has returned is missing from its neighbours' derivatives.
    return "" if needs_quads else _returning(text)


def _returning(text: str) -> str:
    """Return at each discard, and after each call that may have reached one."""
    directives = "\n".join(_DIRECTIVE.findall(text))
    code = _DIRECTIVE.sub(lambda directive: blank(directive[0]), text)
    blocks = _blocks(code)
    if not blocks or re.search(r"[{}]", directives):
        return ""
    edits, names = [], ["discard"]
    for name in names:  # It grows by the callers.
        if re.search(rf"\b{name}\b", directives):
            return ""
        for use in re.finditer(rf"\b{name}\b", code):
            block = next((each for each in blocks if each.start < use.start() < each.end), None)
            if block is None:  # Its definition, or a prototype.
                continue
            # Braces round anything but a whole statement do not compile.
            rest = re.compile(r"[^;{}#]*;").match(text, use.end())
            if not rest or not block.void_function:
                return ""
            call = text[use.start() : rest.end()]
            ending = f"{_MARK};" if name == "discard" else f"{call} if (glrIsDiscarded)"
            edits.append((use.start(), rest.end(), f"{{ {ending} return; }}"))
            if block.void_function not in names:
                names.append(block.void_function)
    parts, done = [], 0
    for start, end, statement in sorted(edits):
        if start < done:
            return ""
        parts += [text[done:start], statement]
        done = end
    return "".join([*parts, text[done:]])


def _blocks(code: str) -> list[_Block]:
    """Return none if the braces do not pair, as where two branches of an #if each open one."""
    blocks, header, start, depth = [], 0, 0, 0
    for mark in re.finditer(r"[;{}]", code):
        if mark[0] == "{" and depth == 0:
            start = mark.start()
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth < 0:
            return []
        if depth == 0 and mark[0] == "}":
            function = _VOID_FUNCTION.fullmatch(code, header, start)
            blocks.append(_Block(start, mark.end(), function[1] if function else None))
        if depth == 0:
            header = mark.end()
    return [] if depth else blocks
