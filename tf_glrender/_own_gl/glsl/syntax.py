"""From GLSL to its syntax tree. grammar.lark names the nodes."""

import functools
from importlib import resources
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import lark

Tree: TypeAlias = Any  # A lark.Tree, whose children are trees, tokens or None.


class SourceError(Exception):
    """A mistake in a shader, or GLSL that only a driver understands."""

    def __init__(self, message: str, line: int | None = None, position: int = 0) -> None:
        super().__init__(message)
        self.message, self.line, self.position = message, line, position


@functools.cache
def _parser() -> "lark.Lark":
    import lark

    grammar = resources.files(__package__).joinpath("grammar.lark").read_text()
    starts = ["unit", "statement_alone"]
    return lark.Lark(grammar, parser="lalr", start=starts, propagate_positions=True)


def parse(text: str, start: str = "unit") -> Tree:
    """The text must have neither comments nor directives."""
    import lark

    try:
        return _parser().parse(text, start)
    except lark.UnexpectedInput as error:
        found = getattr(error, "token", None) or getattr(error, "char", "")
        what = f"`{found}`" if found else "end"
        message = f"syntax error, unexpected {what}"
        raise SourceError(message, max(error.line, 1), error.pos_in_stream or 0) from None


def words_of(qualifiers: Tree | None) -> set[str]:
    """Return the qualifiers other than `layout`."""
    return {str(x) for x in qualifiers.children if isinstance(x, str)} if qualifiers else set()
