"""`shade` as a compute shader gives the fragment shader's picture, or leaves it to that."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from own_gl.test_shader_limits import MEAN

SIZE = (11, 19)  # Odd, and more than one group each way.
Y, X = np.indices(SIZE) + 0.5
UV = np.stack([X / SIZE[1], Y / SIZE[0]], -1)
PHOTO = np.random.default_rng(0).uniform(size=(64, 64, 3)).astype(np.float32)
# Every `main` here starts with REPORT, so that the output `route` tells how it ran.
REPORT = """
    #ifdef GLR_COMPUTE_SHADER
    #define REPORT route = 2;
    #else
    #define REPORT route = 1;
    #endif
    layout(location = 7) out highp int route;
"""


@pytest.fixture
def on_route(monkeypatch):
    def shade(route, source, *inputs, version="450", **options):
        """Return the route that was taken, and the images."""
        monkeypatch.setenv("TF_GLRENDER_SHADE_ROUTE", route)
        layouts = "#extension GL_ARB_explicit_attrib_location : enable\n" * (version == "150")
        source = f"#version {version}\n{layouts}{REPORT}{source}"
        images = glr.shade(source, SIZE, *inputs, **options)
        images = {name: image.numpy() for name, image in images.items()}
        return "compute" if (images.pop("route") == 2).any() else "fragment", images

    return shade


@pytest.fixture
def on_both(on_route):
    def compare(*arguments, asked="compute", taken="compute", atol=1e-6, **options):
        first, wanted = on_route("fragment", *arguments, **options)
        second, found = on_route(asked, *arguments, **options)
        assert (first, second) == ("fragment", taken)
        for name, image in wanted.items():
            np.testing.assert_allclose(found[name], image, atol=atol, err_msg=name)
        return found

    return compare


@pytest.mark.parametrize("version", ["150", "330 core", "450", "300 es", "310 es"])
def test_coordinates_in_every_version(on_both, version):
    source = """
        #ifdef GL_ES
        precision highp float;
        #define ES 1.0
        #else
        #define ES 0.0
        #endif
        in vec2 uv;
        layout(location = 0) out vec4 place;
        layout(location = 2) out vec3 rest;
        void main() { REPORT place = gl_FragCoord; rest = vec3(uv, ES); }"""
    found = on_both(source, version=version)
    np.testing.assert_array_equal(found["place"], np.stack([X, Y, 0 * X + 0.5, 0 * X + 1], -1))
    np.testing.assert_allclose(found["rest"][..., :2], UV, atol=1e-6)
    np.testing.assert_array_equal(found["rest"][..., 2], version.endswith("es"))


@pytest.mark.parametrize("declaration", ["", "layout(location = 3) smooth in vec2 uv;"])
def test_a_global_may_start_from_the_coordinates(on_both, declaration):
    source = f"""{declaration} vec2 start = 2 * uv + gl_FragCoord.xy;
        out vec2 c; void main() {{ REPORT c = start; }}"""
    found = on_both(source, atol=1e-5)
    np.testing.assert_allclose(found["c"], 2 * UV + np.stack([X, Y], -1), atol=1e-5)


TYPES = """
    uniform int n; uniform sampler2D size;
    out float f; out ivec2 i; out uvec3 u; out ivec4 j; out uint v, w;
    void main() {
      REPORT
      if (gl_FragCoord.x < n) discard;
      f = texelFetch(size, ivec2(gl_FragCoord), 0).g;
      i = ivec2(-n, gl_FragCoord.y); u = uvec3(4000000000u, n, 2); j = ivec4(1, 2, 3, n);
      v = 5u; w = 6u;
    }"""


@pytest.mark.parametrize("outputs", [None, ["u", "route", "f"]])
def test_outputs_of_every_type_in_slices_of_a_batch(on_both, outputs):
    n, photos = np.arange(1, 6), PHOTO * np.float32([1, 2, 3, 4, 5])[:, None, None, None]
    background = {"f": -np.inf, "u": [1, 2**32 - 1, 3]} | ({} if outputs else {"i": -7})
    glr.set_cache_budget(600_000)
    before = glr.stats()["gl_draws"]
    found = on_both(TYPES, {"n": n}, {"size": photos}, outputs=outputs, background=background)
    assert glr.stats()["gl_draws"] - before > 2
    is_kept = (n[:, None, None] < X)[..., None]
    np.testing.assert_array_equal(found["f"], np.where(is_kept, photos[:, :11, :19, 1:2], -np.inf))
    wanted = np.where(is_kept, np.stack([0 * n + 4e9, n, 0 * n + 2], -1)[:, None, None], 0)
    np.testing.assert_array_equal(found["u"], wanted + ~is_kept * background["u"])


# Left of x = 4, each loop is endless unless the discard ends it.
DISCARDS = {
    "in main": ("", "while (x < 4) { if (c > 3) discard; else ++c; }", "compute"),
    "in nested functions": (
        """void inner(float n); void outer() { if (c > 0) inner(max(c, 1)); else c = 1; }
        void inner(float n) { if (n > 3) discard; ++c; }""",
        "while (x < 4) outer();",
        "compute",
    ),
    "in a value without loops": ("float f() { discard; return 1; }", "if (x < 4) f();", "compute"),
    "in a macro without loops": ("#define CLIP discard\n", "if (x < 4) CLIP;", "compute"),
    "in a value": (
        "float f() { if (c > 3) discard; return 1; }",
        "while (x < 4) c += f();",
        "fragment",
    ),
    "in a macro": ("#define CLIP discard\n", "while (x < 4) if (++c > 3) CLIP;", "fragment"),
    "in a loop's header": (
        "void f() { if (++c > 3) discard; }",
        "for (; x < 4; f()) {}",
        "fragment",
    ),
}


@pytest.mark.parametrize("case", DISCARDS)
def test_a_discard_shows_the_background_and_ends_its_loop(on_both, case):
    functions, body, route = DISCARDS[case]
    source = f"""out float c;\n{functions}
        void main() {{ REPORT float x = gl_FragCoord.x; c = 0; {body} c = x; }}"""
    found = on_both(source, taken=route, background={"c": -1})
    np.testing.assert_array_equal(found["c"][..., 0], np.where(X < 4, -1, X))


@pytest.mark.parametrize(
    ("declarations", "value"),
    [
        ("", "__VERSION__"),
        ("", "gl_FrontFacing"),
        ("layout(pixel_center_integer) in vec4 gl_FragCoord;", "gl_FragCoord.x"),
        ("flat in vec2 uv;", "uv.x"),
        ("float buffer = 3;", "buffer"),  # A keyword in the version that compute shaders need.
    ],
)
def test_what_could_differ_stays_a_fragment_shader(on_both, declarations, value):
    source = f"{declarations} out float c; void main() {{ REPORT c = float({value}); }}"
    on_both(source, version="330", taken="fragment")


@pytest.mark.parametrize("option", [{}, {"blend": "add"}, {"cull": "back"}, {"samples": 4}])
def test_a_layers_fixed_stages_need_a_fragment_shader(monkeypatch, option):
    monkeypatch.setenv("TF_GLRENDER_SHADE_ROUTE", "compute")
    layer = glr.layers.ShaderRenderer(f"{REPORT} void main() {{ REPORT }}", SIZE, **option)
    assert (np.max(layer({})) == 2) == (not option)


def test_long_loops_are_right_or_name_the_limit(on_route, on_gpu):
    source = MEAN + "out float c; void main() { REPORT c = mean(); }"
    route, found = on_route("compute", source, {}, {"t": PHOTO})
    assert route == "compute"
    np.testing.assert_allclose(found["c"], PHOTO[..., 0].mean(), rtol=1e-4)
    if not on_gpu:
        with pytest.raises(tf.errors.InvalidArgumentError, match="65,535 turns"):
            on_route("compute", source, {}, {"t": np.ones((300, 300, 1))})


def test_mistakes_are_those_of_the_fragment_shader(monkeypatch):
    monkeypatch.setenv("TF_GLRENDER_SHADE_ROUTE", "compute")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)fragment shader.*0[:(]3\b"):
        glr.shade("out float c;\nvoid main() {\n c = nothing; }", SIZE)
    monkeypatch.setenv("TF_GLRENDER_SHADE_ROUTE", "quick")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="'compute' or 'fragment', got 'quick'"
    ):
        glr.shade("out float c; void main() { c = 1; }", SIZE)


def test_a_given_level_of_a_mip_map_needs_no_extension(on_both):
    source = "uniform sampler2D t; out vec4 c; void main() { REPORT c = textureLod(t, uv, 6); }"
    found = on_both(source, {}, {"t": PHOTO}, filter="mipmap", atol=1e-4)
    np.testing.assert_allclose(found["c"][..., :3] - PHOTO.mean((0, 1)), 0, atol=1e-3)


@pytest.fixture(params=["compute", pytest.param("", marks=pytest.mark.gpu, id="unasked")])
def with_quads(request, on_gpu):
    """Mesa has no derivatives in compute shaders."""
    return {"asked": request.param, "taken": "compute" if on_gpu else "fragment"}


@pytest.mark.parametrize("ending", ["", "if (gl_FragCoord.x < 3) discard;"])
def test_derivatives_come_from_quads_that_start_at_the_first_pixel(on_both, with_quads, ending):
    source = f"""out vec3 c; void main() {{
        REPORT vec2 p = gl_FragCoord.xy * gl_FragCoord.xy;
        c = vec3(dFdx(p.x), dFdy(p.y), fwidth(p.x - p.y)); {ending} }}"""
    across, down = 4 * (X // 2) + 2, 4 * (Y // 2) + 2
    wanted = np.stack([across, down, across + down], -1) * (3 * bool(ending) < X)[..., None]
    np.testing.assert_array_equal(on_both(source, **with_quads)["c"], wanted)


def test_mip_maps_are_chosen_by_derivatives(on_both, with_quads):
    source = """uniform sampler2D t; out vec3 c;
        void main() { REPORT c = texture(t, gl_FragCoord.xy / 16).rgb; }"""
    found = on_both(source, {}, {"t": PHOTO}, filter="mipmap", atol=5e-3, **with_quads)
    quarter = PHOTO.reshape(16, 4, 16, 4, 3).mean((1, 3))
    np.testing.assert_allclose(found["c"][:, :16], quarter[:11], atol=5e-3)


@pytest.mark.gpu
def test_the_card_takes_the_route_unasked(on_both):
    on_both(TYPES, {"n": [2, 3]}, {"size": PHOTO}, asked="", background=9)
    functions, body, _ = DISCARDS["in nested functions"]
    main = f"void main() {{ REPORT float x = gl_FragCoord.x; c = 0; {body} c = uv.x; }}"
    on_both(f"out float c; {functions} {main}", asked="")


def test_only_a_card_changes_its_route_unasked(on_route, on_gpu):
    assert on_route("", "void main() { REPORT }")[0] == ("compute" if on_gpu else "fragment")
