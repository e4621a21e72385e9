"""Rewrites users' shaders for the Shade operation. Every line keeps its number.

GL sets a plain uniform only from host memory, so those that get a tensor move into uniform blocks,
which it reads from a buffer. The text depends on their names, and never on their values.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from importlib import resources

from tf_glrender._own_gl.glsl.declarations import Shader, Variable, tensor_type

_DEFAULT_VERSION = "#version 450 core"
_UV = "in highp vec2 uv;"

# Negating y puts row 0 on top, and turns GL's fill rule into the top-left rule of the image.
_MAIN = "\nvoid main() { gl_PointSize = 1.0; glr_main(); gl_Position.y = -gl_Position.y; }\n"


def with_version(shader: Shader, text: str) -> str:
    return text if shader.version else f"{_DEFAULT_VERSION}\n#line 1\n{text}"


def adapt(vertex: Shader, fragment: Shader, given: Collection[str]) -> tuple[str, str]:
    """Return both sources, for tensors as the values of the `given` uniforms."""
    groups = _group([vertex, fragment])
    vertex_text = re.sub(r"\bmain\b", "glr_main", _move_uniforms(vertex, given, groups)) + _MAIN
    fragment_text = _move_uniforms(fragment, given, groups)
    return with_version(vertex, vertex_text), with_version(fragment, fragment_text)


def full_screen(fragment_source: str) -> tuple[str, str]:
    """Return a vertex shader that gives `uv`, and the fragment shader with `uv` declared."""
    fragment = Shader(fragment_source)
    vertex = resources.files(__package__).joinpath("full_screen.vert.glsl").read_text()
    declared = [variable for variable in fragment.variables("in") if variable.name == "uv"]
    if declared and (layout := re.search(r"layout\s*\([^)]*\)", declared[0].qualifiers)):
        vertex = vertex.replace("\nout ", f"\n{layout[0]} out ")
    has_own = any(v.name == "uv" for v in fragment.variables("in", "out", "uniform", "block"))
    if not has_own and fragment.mentions("uv"):
        # Before the first statement, and so after #version and #extension.
        first = re.match(r"(?:\s*#[ \t]*(?:version|extension)[^\n]*\n)*\s*", fragment.text)
        if first and not fragment.text.startswith("#", first.end()):
            fragment_source = f"{first[0]}{_UV} {fragment.text[first.end() :]}"
        elif first:
            line = first[0].count("\n") + 1
            fragment_source = f"{first[0]}{_UV}\n#line {line}\n{fragment.text[first.end() :]}"
    is_embedded = fragment.version and fragment.version.endswith("es")
    return f"{fragment.version if is_embedded else _DEFAULT_VERSION}\n{vertex}", fragment_source


def _group(shaders: Sequence[Shader]) -> dict[str, Hashable]:
    """Give the same key to uniforms that can share a block, since a shader has only about 14.

    A block stands where its first member stood, so the others must need nothing declared later.
    Where both shaders declare a uniform, they must declare its whole block alike.
    """
    places = defaultdict(list)
    for stage, shader in enumerate(shaders):
        for declaration in shader.declarations:
            for variable in declaration.variables if declaration.storage == "uniform" else ():
                is_plain = tensor_type(variable.type) and all(map(str.isdigit, variable.sizes))
                alone = "" if is_plain else variable.name
                places[variable.name].append((stage, declaration.section, alone))
    return {name: tuple(found) for name, found in places.items()}


def _move_uniforms(shader: Shader, given: Collection[str], groups: dict[str, Hashable]) -> str:
    declarations = [each for each in shader.declarations if each.storage == "uniform"]
    blocks = defaultdict(list)
    for declaration in declarations:
        for variable in declaration.variables:
            if variable.name in given:
                blocks[declaration.section, groups[variable.name]].append(variable)

    parts, done = [], 0
    for declaration in declarations:
        if not any(v.name in given or v.initializer for v in declaration.variables):
            continue
        statements = []
        for variable in declaration.variables:
            if variable.name not in given:
                storage = "const" if variable.initializer else "uniform"
                statements.append(f"{storage} {_declare(variable)} {variable.initializer};")
            elif members := blocks.pop((declaration.section, groups[variable.name]), None):
                body = " ".join(f"{_declare(member)};" for member in sorted(members))
                statements.append(f"layout(std140) uniform glr_{min(members).name} {{ {body} }};")
        lines = "\n" * shader.text.count("\n", declaration.start, declaration.end)
        parts += [
            shader.text[done : declaration.start],
            " ".join(statements).replace("\n", " "),
            lines,
        ]
        done = declaration.end
    return "".join([*parts, shader.text[done:]])


def _declare(variable: Variable) -> str:
    precision = re.findall(r"\b(?:highp|mediump|lowp)\b", variable.qualifiers)
    sizes = "".join(f"[{size}]" for size in variable.sizes)
    return " ".join([*precision, variable.type, f"{variable.name}{sizes}"])
