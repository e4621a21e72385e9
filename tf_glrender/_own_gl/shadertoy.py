"""Shaders that were written for shadertoy.com, where row 0 is at the bottom."""

import functools
import numbers
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.conversion import is_list, is_on_host
from tf_glrender._core.entry import entry_point
from tf_glrender._core.sizes import as_size
from tf_glrender._own_gl.finite_differences import FiniteDifferences, Named
from tf_glrender._own_gl.glsl.declarations import Shader
from tf_glrender._own_gl.program import Gradient, Values, read_source, shade
from tf_glrender._own_gl.program_inputs import Input
from tf_glrender._own_gl.program_options import by_name
from tf_glrender._own_gl.user_gradients import check_gradient

_CHANNELS = tuple(f"iChannel{index}" for index in range(4))
_TYPES = {
    "iResolution": "vec3",
    "iTime": "float",
    "iTimeDelta": "float",
    "iFrame": "int",
    "iFrameRate": "float",
    "iMouse": "vec4",
    "iDate": "vec4",
    "iSampleRate": "float",
    "iChannelTime": "float[4]",
    "iChannelResolution": "vec3[4]",
} | dict.fromkeys(_CHANNELS, "sampler2D")
_DEFAULTS = {
    "iTimeDelta": 1 / 60,
    "iFrame": 0,
    "iFrameRate": 60.0,
    "iMouse": np.zeros(4, np.float32),
    "iDate": np.zeros(4, np.float32),
    "iSampleRate": 44100.0,
    "iChannelTime": np.zeros(4, np.float32),
}
_OUTPUT = "glrColor"


@entry_point
def shadertoy(
    source: str,
    size: Any,
    *,
    time: Any = 0.0,
    textures: Sequence[Any] = (),
    uniforms: Values = None,
    filter: str | Mapping[str, str] = "mipmap",
    wrap: str | Mapping[str, str] = "repeat",
    dtype: Any = "float32",
    gradient: Gradient | None = None,
    engine: str = "auto",
) -> Tensor:
    """Run a Shadertoy's `mainImage`, and return [B,H,W,4], upright as the site shows it.

    Values are as the shader wrote them, unclamped. Any tensor may omit its batch axis.

    Args:
        source: GLSL 4.50, unless it has a `#version` line.
        size: (height, width).
        time: [B] iTime, in seconds.
        textures: upright images [B,H,W,C] for iChannel0 to iChannel3. None skips one.
        uniforms: by name, the source's own uniforms and samplers, and any of the site's. By default
            iTimeDelta is 1/60, iFrameRate 60, iSampleRate 44100 and the macro HW_PERFORMANCE 1;
            iFrame, iMouse, iDate and iChannelTime are 0; iResolution and iChannelResolution hold
            (width, height, 1).
        filter, wrap, dtype, engine: as for `shade`.
        gradient: as for `shade`. It sees images upright, and the output as "fragColor".
    """
    height, width = size = as_size("shadertoy: size", size)
    check_gradient("shadertoy", gradient)
    if not isinstance(uniforms, Mapping | None):
        raise TypeError(
            f"shadertoy: uniforms must be a dict by GLSL name, got {type(uniforms).__name__}"
        )
    given = {"iTime": time} | _as_channels(textures) | dict(uniforms or {})
    performance = given.pop("HW_PERFORMANCE", 1)
    if not isinstance(performance, numbers.Integral):
        raise TypeError(
            f"shadertoy: HW_PERFORMANCE is a macro, so it must be a Python int, got {performance!r}"
        )
    if not isinstance(source, str):
        read_source("shadertoy: source", source)
    fragment, declared, samplers = _as_fragment_shader(source, frozenset(given), int(performance))
    images = {name: _as_image(name, given.pop(name)) for name in samplers if name in given}
    supplied = _DEFAULTS | {
        "iResolution": [width, height, 1],
        "iChannelResolution": [_resolution(images.get(name)) for name in _CHANNELS],
    }
    supplied = {name: x for name, x in supplied.items() if name in declared and name not in given}
    if gradient is not None and not isinstance(gradient, FiniteDifferences):
        gradient = functools.partial(_upright_gradient, gradient, list(images), list(supplied))
    drawn = shade(
        fragment,
        size,
        supplied | given,
        {name: _flip(image) for name, image in images.items()},
        outputs=[_OUTPUT],
        filter=_by_texture("filter", filter, images, "mipmap"),
        wrap=_by_texture("wrap", wrap, images, "repeat"),
        dtype=dtype,
        gradient=gradient,
        engine=engine,
    )
    return _flip(drawn[_OUTPUT])


def _as_channels(textures: Any) -> dict[str, Any]:
    if not is_list(textures):
        raise TypeError(
            f"shadertoy: textures must be a list of images, got {type(textures).__name__}; write "
            "textures=[image]"
        )
    if len(textures) > len(_CHANNELS):
        raise ValueError(
            f"shadertoy: textures must be at most 4 images, got {len(textures)}; declare more "
            "samplers in the source, and give them in uniforms"
        )
    return {name: x for name, x in zip(_CHANNELS, textures, strict=False) if x is not None}


def _as_image(name: str, value: Any) -> Any:
    """An array stays one, since `shade` counts those as constants."""
    if is_on_host(value) and np.ndim(value) in (3, 4):
        return np.asarray(value)
    return Input(name, "texture", "sampler2D", ()).convert("shadertoy", value)


def _resolution(image: Any) -> list[Any]:
    if image is None:
        return [0, 0, 0]
    *_, height, width, _ = image.shape if is_on_host(image) else backend.extents(image)
    return [width, height, 1]


def _by_texture(option: str, value: Any, images: Mapping[str, Any], default: str) -> Any:
    is_partial = isinstance(value, Mapping)
    return by_name(f"shadertoy: {option}", value, images, default) if is_partial else value


def _flip(image: Any) -> Any:
    return np.flip(image, -3) if is_on_host(image) else backend.flip(image, -3)


def _upright_gradient(
    gradient: Any, images: Sequence[str], supplied: Sequence[str], *dicts: Named
) -> Any:
    def flipped(named: Mapping[str, Any]) -> Named:
        return {n: _flip(x) if n in images and x is not None else x for n, x in named.items()}

    inputs, *drawn = dicts
    found = gradient(flipped(inputs), *({"fragColor": _flip(each[_OUTPUT])} for each in drawn))
    return dict.fromkeys(supplied) | flipped(found) if isinstance(found, Mapping) else found


@functools.lru_cache(maxsize=256)
def _as_fragment_shader(
    source: str, given: frozenset[str], performance: int
) -> tuple[str, list[str], list[str]]:
    """Return a source for `shade`, the site's uniforms that it has, and all its samplers."""
    shader = read_source("shadertoy: source", source)
    if not shader.mentions("mainImage"):
        raise ValueError(
            "shadertoy: source must define `void mainImage(out vec4 fragColor, in vec2 fragCoord)`;"
            " run a shader that has `main` with shade"
        )
    own = {variable.name: variable.type for variable in shader.variables("uniform", "block")}
    used = [name for name in _TYPES if shader.mentions(name) > (name in own)]
    missing = [name for name in used if name in _CHANNELS and name not in given]
    if missing and not shader.has_branches:  # Under an #if only the driver can tell.
        raise ValueError(
            f"shadertoy: {missing[0]} is used but was not given; pass an image as "
            f"textures[{missing[0][-1]}]"
        )
    types = {name: kind for name, kind in _TYPES.items() if name in used or name in given}
    first = re.match(r"(?:\s*#[ \t]*(?:version|extension)[^\n]*\n)*", shader.text)
    assert first  # It matches the empty string.
    # A browser starts an `out` parameter at zero, and short shaders rely on that.
    rest = re.sub(r"(\bmainImage\s*\(\s*)out\b", r"\1inout", shader.text[first.end() :])
    text = _template().substitute(
        performance=performance,
        uniforms=" ".join(f"uniform highp {types[n]} {n};" for n in types if n not in own),
        # `shade` declares an input of that name.
        defines="#define uv glrOwnUv" if "uv" not in own and _has_global_uv(rest) else "",
        # Before GLSL 3.30, the directive numbers its own line.
        line=first[0].count("\n") + ("150" not in (shader.version or "")),
        source=rest,
    )
    samplers = [name for name, kind in (types | own).items() if kind == "sampler2D"]
    return first[0] + text, list(types), samplers


def _has_global_uv(text: str) -> bool:
    depth = 0
    for mark in re.findall(r"#.*|[(){}]|\buv\b", text):
        depth += (mark in "({") - (mark in ")}")
        if mark == "uv" and depth == 0:
            return True
    return False


@functools.cache
def _template() -> Template:
    folder = resources.files("tf_glrender._own_gl.glsl")
    return Template(Shader(folder.joinpath("shadertoy.frag.glsl").read_text()).text.lstrip())
