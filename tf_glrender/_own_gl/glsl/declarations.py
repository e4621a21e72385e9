"""Finds the inputs, outputs and uniforms of a shader, without GL, so that tracing knows shapes.

It parses each statement outside of functions by itself, passes over those that it cannot, and reads
every branch of an #if. So a source draws on GL whatever else it holds, and whichever branch the
driver takes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tf_glrender._own_gl.glsl.syntax import SourceError, Tree, parse, words_of

_COMMENT = re.compile(r"//(?:\\\n|[^\n])*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:\\\n|[^\n])*", re.MULTILINE)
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
        code = _without_precision_macros(code, directives)
        for start, end in _statements(code):
            self._read(code[start:end], start, end)

    def variables(self, *storages: str) -> list[Variable]:
        return [v for d in self.declarations if d.storage in storages for v in d.variables]

    def mentions(self, name: str) -> int:
        return len(re.findall(rf"(?<![\w.]){re.escape(name)}\b", self.text))

    def _read(self, statement: str, start: int, end: int) -> None:
        tree = _parse(statement) if re.search(r"\b(?:in|out|uniform|struct)\b", statement) else None
        if tree is None or tree.data not in ("declaration", "block"):
            return
        qualifiers, kind, *rest = tree.children
        storage: str | None
        storage = next((x for x in ("in", "out", "uniform") if x in words_of(qualifiers)), None)
        if tree.data == "block":
            if storage != "uniform":
                return
            storage, variables = "block", _members(statement, rest[0])
            if rest[1]:  # GL then names the members after the block, as if it were a struct.
                self.structs[str(kind)] = variables
                variables = (Variable(str(kind), str(kind), (), "", ""),)
        elif kind.data == "struct":
            self.structs[str(kind.children[0])] = _members(statement, kind.children[1])
            return
        else:
            variables = _variables(statement, tree)
        if storage and variables:
            self.declarations.append(
                Declaration(storage, variables, start, end, self._section(start))
            )

    def _section(self, position: int) -> int:
        before = [branch[1] for branch in self._branches if branch.start() < position]
        depth = sum(word.startswith("if") - (word == "endif") for word in before)
        return len(before) if depth else 0


def _without_precision_macros(code: str, directives: list[re.Match[str]]) -> str:
    """Shaders for several versions write `uniform PRECISION vec2 size;`."""
    definitions = [d[0].split("define", 1)[1].split() for d in directives if d[1] == "define"]
    others = {x[0] for x in definitions if x[1:] not in ([], ["lowp"], ["mediump"], ["highp"])}
    names = {x[0] for x in definitions if x} - others
    return re.sub(r"\w+", lambda word: blank(word[0]) if word[0] in names else word[0], code)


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


def _parse(statement: str) -> Tree | None:
    try:
        return next(iter(parse(statement, "statement_alone").children), None)
    except SourceError as error:
        # Only the preprocessor may make sense of an initializer, which then reaches to the end.
        head, mark, _ = statement[: error.position].rpartition("=")
        plain = f"{head}=".ljust(len(statement) - 1, "x") + ";"
        return _parse(plain) if mark and plain != statement else None


def _members(statement: str, members: Tree) -> tuple[Variable, ...]:
    return tuple(each for member in members.children for each in _variables(statement, member))


def _variables(statement: str, declaration: Tree) -> tuple[Variable, ...]:
    def text(tree: Tree | None) -> str:
        return statement[tree.meta.start_pos : tree.meta.end_pos] if tree else ""

    qualifiers, kind, declarators = declaration.children
    common: list[str] = []
    while kind.data == "index":
        kind, size = kind.children
        common.insert(0, text(size))
    variables = []
    for declarator in declarators.children if declarators else ():
        name, sizes, value = declarator.children
        own = [text(size.children[0]) for size in sizes.children]
        initializer = "=" + text(declarator).partition("=")[2] if value else ""
        variables.append(
            Variable(str(name), text(kind), (*own, *common), initializer, text(qualifiers))
        )
    return tuple(variables)
