"""Expands a shader's macros and takes its #if branches, with pcpp. Lines stay where they were."""

import re
from collections.abc import Callable
from typing import Any

import pcpp

from tf_glrender._own_gl.glsl.syntax import SourceError

_CHANGES_NO_TEXT = ("version", "extension", "pragma")


class _Preprocessor(pcpp.Preprocessor):
    def __init__(self, version: str) -> None:
        super().__init__()
        self.renumbered: list[
            tuple[int, int]
        ] = []  # Each line that follows a #line, and its number.
        number = re.search(r"\d+", version)
        self.define(f"__VERSION__ {number[0] if number else 450}")
        self.define("GL_FRAGMENT_PRECISION_HIGH 1")
        self.define("GL_ES 1" if version.endswith("es") else "GL_core_profile 1")

    def on_error(self, file: Any, line: int, message: str) -> None:
        raise SourceError(message, line)

    def on_directive_handle(self, directive: Any, tokens: list[Any], *_: Any) -> bool:
        words = "".join(token.value for token in tokens).strip()
        if directive.value == "line" and (number := re.match(r"\d+", words)):
            self.renumbered.append((directive.lineno + 1, int(number[0])))
        elif not re.fullmatch("define|undef|ifn?def|if|elif|else|endif", directive.value):
            if directive.value not in _CHANGES_NO_TEXT:  # Least of all may #include read a file.
                raise SourceError(f"#{directive.value} {words}", directive.lineno)
        else:
            return True
        raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)

    def line_for_user(self, line: int) -> int:
        first, number = max([(1, 1), *(each for each in self.renumbered if each[0] <= line)])
        return number + line - first


def preprocess(text: str, version: str) -> tuple[str, Callable[[int], int]]:
    """Return the plain text, and what its lines are called after any #line."""
    preprocessor = _Preprocessor(version)
    parts, line, last = [], 1, ""
    try:
        preprocessor.parse(text)
        while token := preprocessor.token():
            word = " " if token.value.isspace() else token.value
            if word != " " and token.lineno > line:
                parts.append("\n" * (token.lineno - line))
                line = token.lineno
            elif word[:1] in "+-" and last.endswith(word[:1]):
                parts.append(" ")  # As in `-N`, where N is -1.
            parts.append(last := word)
    except SourceError as error:
        raise SourceError(error.message, preprocessor.line_for_user(error.line or 1)) from None
    return "".join(parts), preprocessor.line_for_user
