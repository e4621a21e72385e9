"""Rewrites a full-screen fragment shader as a compute shader, for cc/own_gl/compute_route.h.

The result may fail to compile, and then the fragment shader draws. So only what would compile and
give another picture has to be found here.
"""

import functools
import re
from importlib import resources
from string import Template

from tf_glrender._own_gl.glsl.declarations import Declaration, Shader, tensor_type
from tf_glrender._own_gl.glsl.discards import without_discards

# The name of each, with its dtype and channels.
Outputs = tuple[tuple[str, tuple[str, int]], ...]

# GLSL 4.50 has all that these offer.
_CORE_EXTENSIONS = (
    *("derivative_control", "explicit_attrib_location", "explicit_uniform_location"),
    *("gpu_shader5", "gpu_shader_fp64", "separate_shader_objects", "shader_bit_encoding"),
    *("shader_texture_lod", "shading_language_420pack", "shading_language_packing"),
    *("standard_derivatives", "texture_gather", "texture_query_lod", "uniform_buffer_object"),
)
_REPLACED_DIRECTIVES = re.compile(
    r"^[ \t]*#[ \t]*(?:version\b|extension\s+GL_[A-Z]+_(?:"
    + "|".join(_CORE_EXTENSIONS)
    + r")\b).*",
    re.MULTILINE,
)
# What tells stages or versions apart, or sees other threads, and what can hide a name.
_DOUBTFUL = re.compile(
    r"\b(?:gl_(?!FragCoord\b)|GL_(?!ES\b|FRAGMENT_PRECISION_HIGH\b)|__(?:VERSION|LINE|FILE)__"
    r"|interpolateAt|(?:any|all)Invocation)|#\s*extension|##|\w\\\n\w"
)
_DERIVATIVES = re.compile(r"\b(?:dFd[xy]|fwidth|textureQueryL[oO][dD])")
_CHOOSES_A_LEVEL = re.compile(r"\btexture(?!Size|Lod|Grad|Gather|QueryLevels)")

# By dtype: the prefix of GLSL's types, the image's format, and what makes a texel from bits.
_IMAGES = {
    "float32": ("", "rgba32f", "uintBitsToFloat"),
    "int32": ("i", "rgba32i", "ivec4"),
    "uint32": ("u", "rgba32ui", "uvec4"),
}


@functools.lru_cache(maxsize=256)
def as_compute_shader(fragment_source: str, outputs: Outputs, has_mip_maps: bool) -> str:
    """Return a shader that stores output i in image unit i, or "" if its picture could differ."""
    shader = Shader(fragment_source)
    text = _REPLACED_DIRECTIVES.sub("", _with_plain_variables(shader))
    is_renamed = any(re.search(rf"#\s*define\s+{name}\b", text) for name, _ in outputs)
    if not text or is_renamed or _DOUBTFUL.search(text):
        return ""
    needs_quads = bool(
        _DERIVATIVES.search(text) or (has_mip_maps and _CHOOSES_A_LEVEL.search(text))
    )
    if not (text := without_discards(text, needs_quads)):
        return ""
    renamed = {"main": "glrMain", "gl_FragCoord": "glrFragCoord", "GL_ES": "GLR_ES"}
    text = re.sub(rf"\b(?:{'|'.join(renamed)})\b", lambda word: renamed[word[0]], text)
    return f"{_head(shader, outputs, needs_quads)}\n{text}\n\n{_tail(outputs, needs_quads)}"


def _with_plain_variables(shader: Shader) -> str:
    """Turn the inputs and outputs into globals, or return "" if one is more than that."""
    parts, done = [], 0
    for declaration in shader.declarations:
        if declaration.storage not in ("in", "out"):
            continue
        has_directive = "#" in shader.text[declaration.start : declaration.end]
        if has_directive or not _is_plain(declaration):
            return ""
        parts.append(shader.text[done : declaration.start])
        for variable in declaration.variables:
            value = "glrUv" if declaration.storage == "in" else f"{variable.type}(0)"
            precise = "precise " * ("precise" in variable.qualifiers)
            parts.append(f"{precise}{variable.type} {variable.name} = {value}; ")
        done = declaration.end
    return "".join([*parts, shader.text[done:]])


def _is_plain(declaration: Declaration) -> bool:
    return all(
        tensor_type(variable.type)
        and not variable.sizes
        and not re.search(r"\b(?:flat|index|component)\b", variable.qualifiers)
        and (declaration.storage == "out" or (variable.type, variable.name) == ("vec2", "uv"))
        for variable in declaration.variables
    )


def _head(shader: Shader, outputs: Outputs, needs_quads: bool) -> str:
    """ES becomes desktop GLSL too, where a global's initializer need not be constant."""
    version = shader.version or ""
    defines = ["#extension GL_NV_compute_shader_derivatives : require"] * needs_quads
    defines += ["#define GLR_ES 1"] * version.endswith("es")
    images = [
        f"layout(binding = {unit}, {texel}) uniform writeonly {prefix}image2D glrImage{unit};"
        for unit, (prefix, texel, _) in enumerate(_IMAGES[dtype] for _, (dtype, _) in outputs)
    ]
    return _template("head").substitute(
        version=460 if "460" in version else 450,
        defines="\n".join(defines),
        quads="layout(derivative_group_quadsNV) in;" * needs_quads,
        images="\n".join(images),
        count=len(outputs),
    )


def _tail(outputs: Outputs, needs_quads: bool) -> str:
    backgrounds, values = [], []
    for unit, (name, (dtype, channels)) in enumerate(outputs):
        prefix, _, from_bits = _IMAGES[dtype]
        store = f"imageStore(glrImage{unit}, glrPixel, "
        backgrounds.append(f"{store}{from_bits}(glrBackgrounds[{unit}]));")
        values.append(f"{store}{prefix}vec4({name}{', 0' * (4 - channels)}));")
    return _template("tail").substitute(
        runs="glrIsInQuad" if needs_quads else "glrIsInside",
        store_backgrounds=" ".join(backgrounds),
        store_outputs=" ".join(values),
    )


@functools.cache
def _template(part: str) -> Template:
    """Without comments, in which the loop guard would find the word "for"."""
    source = resources.files(__package__).joinpath(f"full_screen_{part}.comp.glsl").read_text()
    return Template(Shader(source).text.lstrip())
