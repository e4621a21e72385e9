"""Finds the inputs, outputs and uniforms of a shader, without GL, so that tracing knows shapes.

It is no compiler: it passes over what it does not understand, and reads every branch of an #if.
The driver has the last word where the op runs.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"//(?:\\\n|[^\n])*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:\\\n|[^\n])*", re.MULTILINE)
_QUALIFIERS = re.compile(
    r"(?:\s*(?:layout\s*\([^)]*\)|(?:in|out|uniform|flat|smooth|noperspective|centroid|sample"
    r"|invariant|precise|highp|mediump|lowp)\b))*\s*"
)
_SIZES = r"(?:\s*\[[^\]]*\])*"
_TYPE = re.compile(rf"(\w+)({_SIZES})\s*")
_DECLARATOR = re.compile(rf"\s*(\w+)({_SIZES})\s*(=.*)?", re.DOTALL)
_AGGREGATE = re.compile(r"(struct\s+)?(\w+)\s*\{(.*)\}\s*(\w*)\s*", re.DOTALL)
_SCALARS = {"float": "float32", "int": "int32", "uint": "uint32", "bool": "bool"}
_VECTORS = {"": "float32", "i": "int32", "u": "uint32", "b": "bool"}


class Variable(NamedTuple):
    name: str
    type: str
    sizes: tuple[str, ...]  # Of an array, as written.
    initializer: str  # With its "=", or empty.
    qualifiers: str


class Declaration(NamedTuple):
    """One statement that declares variables outside of any function."""

    storage: str  # "in", "out", "uniform", or "block" for the members of a uniform block.
    variables: tuple[Variable, ...]
    start: int
    end: int
    section: int  # 0 outside of every #if. Others share a number if no #if or #else parts them.


def tensor_type(glsl_type: str) -> tuple[str, tuple[int, ...]] | None:
    """Return the dtype and shape of a scalar, vector or matrix."""
    if glsl_type in _SCALARS:
        return _SCALARS[glsl_type], ()
    if found := re.fullmatch(r"([iub]?)vec([234])", glsl_type):
        return _VECTORS[found[1]], (int(found[2]),)
    if found := re.fullmatch(r"mat([234])(?:x([234]))?", glsl_type):
        return "float32", (int(found[2] or found[1]), int(found[1]))
    return None


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


class Shader:
    """`text` is the source with spaces for comments, and its lines where they were."""

    def __init__(self, source: str) -> None:
        source = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
        self.text = _COMMENT.sub(lambda comment: blank(comment[0]), source)
        directives = list(_DIRECTIVE.finditer(self.text))
        self.version = next((d[0].strip() for d in directives if d[1] == "version"), None)
        self._branches = [d for d in directives if d[1].startswith(("if", "el", "endif"))]
        self.has_branches = bool(self._branches)
        self.structs: dict[str, tuple[Variable, ...]] = {}
        self.declarations: list[Declaration] = []
        code = _DIRECTIVE.sub(lambda directive: blank(directive[0]), self.text)
        for start, end in _statements(code):
            self._read(code[start : end - 1], start, end)

    def variables(self, *storages: str) -> list[Variable]:
        return [v for d in self.declarations if d.storage in storages for v in d.variables]

    def mentions(self, name: str) -> int:
        return len(re.findall(rf"(?<![\w.]){re.escape(name)}\b", self.text))

    def _read(self, statement: str, start: int, end: int) -> None:
        qualifiers, rest = _split_qualifiers(statement)
        storage = next(iter(re.findall(r"\b(?:in|out|uniform)\b", qualifiers)), None)
        if aggregate := _AGGREGATE.fullmatch(rest):
            is_struct, name, body, instance = aggregate.groups()
            variables = tuple(v for member in body.split(";") for v in _variables(member))
            if is_struct:
                self.structs[name] = variables
            if is_struct or storage != "uniform":
                return
            storage = "block"
            if instance:  # GL then names the members after the block, as if it were a struct.
                self.structs[name] = variables
                variables = (Variable(name, name, (), "", ""),)
        else:
            variables = _variables(statement)
        if storage and variables:
            self.declarations.append(
                Declaration(storage, variables, start, end, self._section(start))
            )

    def _section(self, position: int) -> int:
        before = [branch[1] for branch in self._branches if branch.start() < position]
        depth = sum(word.startswith("if") - (word == "endif") for word in before)
        return len(before) if depth else 0


def _statements(code: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each statement outside of functions, with its semicolon."""
    start = depth = 0
    is_function = False
    for mark in re.finditer(r"[;{}]", code):
        if mark[0] == "{" and depth == 0:
            is_function = code[start : mark.start()].rstrip().endswith(")")
        depth = max(depth + (mark[0] == "{") - (mark[0] == "}"), 0)
        if depth == 0 and mark[0] == ";":
            yield mark.end() - len(code[start : mark.end()].lstrip()), mark.end()
        if depth == 0 and (mark[0] == ";" or is_function):
            start, is_function = mark.end(), False


def _split_qualifiers(statement: str) -> tuple[str, str]:
    qualifiers = _QUALIFIERS.match(statement)
    assert qualifiers  # It matches the empty string.
    return qualifiers[0], statement[qualifiers.end() :]


def _variables(statement: str) -> tuple[Variable, ...]:
    """Read `qualifiers type name[size] = value, ...`, or return nothing."""
    qualifiers, rest = _split_qualifiers(statement)
    kind = _TYPE.match(rest)
    if not kind:
        return ()
    variables = []
    for text in _split_at_commas(rest[kind.end() :]):
        if not (found := _DECLARATOR.fullmatch(text)):
            return ()
        sizes = tuple(size.strip() for size in re.findall(r"\[([^\]]*)\]", found[2] + kind[2]))
        variables.append(Variable(found[1], kind[1], sizes, found[3] or "", qualifiers))
    return tuple(variables)


def _split_at_commas(text: str) -> Iterator[str]:
    start = depth = 0
    for mark in re.finditer(r"[,(){}]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and depth == 0:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]
