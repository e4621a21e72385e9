"""`shade`: uniforms, textures and outputs."""

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from textures import reference

pytestmark = [pytest.mark.every_mode, pytest.mark.usefixtures("_on_each_engine")]

COPY = """uniform sampler2D image; in vec2 uv; out vec4 color;
void main() { color = texture(image, uv); }"""
RNG = np.random.default_rng(0)


def shader(declarations, value, kind="vec4"):
    return f"{declarations}\nout {kind} color;\nvoid main() {{ color = {kind}({value}); }}"


def pixel(source, **uniforms):
    return glr.shade(source, (1, 1), uniforms)["color"].numpy()[..., 0, 0, :]


def random_image(dtype, *shape):
    return RNG.uniform(*((0, 256) if dtype == np.uint8 else (-9, 9)), shape).astype(dtype)


def test_uv_and_frag_coord_start_at_the_top_left():
    image = glr.shade(shader("", "uv, gl_FragCoord.xy"), (3, 5))["color"]
    rows, columns = np.indices((3, 5)) + 0.5
    np.testing.assert_allclose(
        image, np.stack([columns / 5, rows / 3, columns, rows], -1), atol=1e-6
    )


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_a_texture_of_odd_width_comes_back_unchanged(dtype, channels):
    images = random_image(dtype, 3, 5, 7, channels)
    result = glr.shade(COPY, (5, 7), textures={"image": images}, filter="nearest", dtype=dtype)
    rest = np.array([0, 0, 0, 255 if dtype == np.uint8 else 1], dtype)[channels:]
    assert result["color"].dtype == dtype
    np.testing.assert_array_equal(result["color"][..., :channels], images)
    np.testing.assert_array_equal(result["color"][..., channels:], np.tile(rest, (3, 5, 7, 1)))


@pytest.mark.parametrize("wrap", ["clamp", "repeat", "mirror", "zero"])
@pytest.mark.parametrize("filter", ["linear", "nearest"])
def test_filters_and_wraps(filter, wrap):
    image = RNG.uniform(size=(4, 5, 4))
    source = shader("uniform sampler2D image;", "texture(image, 3.0 * uv - 1.01)")
    result = glr.shade(
        source, (11, 13), textures={"image": image}, filter=filter, wrap={"image": wrap}
    )
    uv = 3 * (np.indices((11, 13))[::-1].transpose(1, 2, 0) + 0.5) / (13, 11) - 1.01
    wanted = reference.texture(image, uv, filter=filter, wrap=wrap)
    np.testing.assert_allclose(result["color"], wanted, atol=5e-3)  # A GPU weighs in 8 bits.


def test_mip_maps_are_made_for_each_image():
    images = RNG.uniform(size=(2, 8, 8, 4))
    result = glr.shade(COPY, (1, 1), textures={"image": images}, filter="mipmap")["color"]
    np.testing.assert_allclose(result[:, 0, 0], images.mean((1, 2)), atol=1e-3)


def test_shared_and_batched_inputs_mix(run):
    source = shader(
        "uniform sampler2D a, b; uniform float gain; uniform vec4 offset; uniform int turn;",
        "(turn == 1 ? gain : -gain) * texture(a, uv) * texture(b, uv).r + offset",
    )

    def draw(a, b, gain, offset, turn):
        uniforms = {"gain": gain, "offset": offset, "turn": turn}
        return glr.shade(source, (3, 5), uniforms, {"a": a, "b": b}, filter="nearest")["color"]

    a, b = random_image(np.float32, 2, 3, 5, 4), random_image(np.uint8, 3, 5, 1)
    result = run(draw, a, b, np.float32([2, 3]), np.float32([[1, 2, 3, 4]]), np.int32([1, 0]))
    wanted = np.reshape([2, -3], (2, 1, 1, 1)) * a * (b / 255) + [1, 2, 3, 4]
    np.testing.assert_allclose(result, wanted, atol=1e-4)


@pytest.mark.parametrize("planar", [False, True])
def test_several_outputs_of_several_types(run, planar):
    source = """
        uniform float k;
        layout(location = 3) out vec2 half_uv;
        layout(location = 0) out vec3 bytes;
        layout(location = 1) out int id;
        layout(location = 4) out uvec2 large;
        void main() {
          half_uv = k * uv;
          bytes = vec3(uv.x, -1, 2);
          id = -16777217 * int(k);
          large = uvec2(4294967295u, gl_FragCoord.y);
        }"""
    types = {"half_uv": tf.float16, "bytes": tf.uint8}
    images = run(
        lambda k: glr.shade(source, (2, 3), {"k": k}, dtype=types, planar=planar), [1.0, 2]
    )
    if planar:
        images = {name: image.transpose(0, 2, 3, 1) for name, image in images.items()}
    assert [images[n].dtype.name for n in sorted(images)] == ["uint8", "float16", "int32", "uint32"]
    uv = (np.indices((2, 3))[::-1].transpose(1, 2, 0) + 0.5) / (3, 2)
    np.testing.assert_allclose(images["half_uv"], [uv, 2 * uv], rtol=1e-3)
    np.testing.assert_allclose(
        images["bytes"][1, 1], [[42.5, 0, 255], [127.5, 0, 255], [212.5, 0, 255]], atol=0.5
    )
    np.testing.assert_array_equal(images["id"][:, 1, 2, 0], [-16777217, -33554434])
    np.testing.assert_array_equal(images["large"][1, :, 0], [[2**32 - 1, 0], [2**32 - 1, 1]])


def test_outputs_selects_and_a_discarded_pixel_shows_the_background():
    source = """out vec2 a; out int b; out float c;
        void main() { if (uv.x < 0.5) discard; a = uv; b = 1; c = 2; }"""
    images = glr.shade(source, (1, 2), outputs=["b", "a"], background={"a": (np.inf, -2), "b": -1})
    assert list(images) == ["b", "a"]
    np.testing.assert_allclose(images["a"][0], [[np.inf, -2], [0.75, 0.5]])
    np.testing.assert_array_equal(images["b"][0], [[-1], [1]])


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (4, 4), (2, 3), (4, 2), (3, 4)])
def test_a_matrix_acts_on_column_vectors(shape):
    rows, columns = shape
    matrices, vector = RNG.normal(size=(2, 3, *shape)), RNG.normal(size=columns)
    source = shader(
        f"uniform mat{columns}x{rows} m[3]; uniform vec{columns} v;", "m[2] * v", f"vec{rows}"
    )
    np.testing.assert_allclose(
        pixel(source, m=matrices, v=vector), matrices[:, 2] @ vector, atol=1e-5
    )


UNIFORMS = {
    "scalars": (
        "uniform int i; uniform uint u; uniform bool b; uniform bvec2 c;",
        "i, u - 4294967290u, b, c.y",
        {"i": -7, "u": 2**32 - 1, "b": True, "c": [5, 0]},
        [-7, 5, 1, 0],
    ),
    "sized later": (
        "uniform float a;\nconst int N = 3;\n#define M 2\nuniform float w[N], x[M];",
        "a, w[2], w.length(), x[1]",
        {"a": 9, "w": [1, 2, 4], "x": [5, 6]},
        [9, 4, 3, 6],
    ),
    "array type": ("uniform vec2[2] p;", "p[0], p[1]", {"p": [[1, 2], [3, 4]]}, [1, 2, 3, 4]),
    "defaults": (
        "uniform vec2 a = vec2(1, 2), b = vec2(3, 4);",
        "a, b",
        {"b": [5, 6]},
        [1, 2, 5, 6],
    ),
    "structs": (
        "struct L { float k; vec3 c; }; uniform L l[2];",
        "l[1].c, l[0].k",
        {"l[0].k": 1, "l[0].c": [0, 0, 0], "l[1].k": 0, "l[1].c": [2, 3, 4]},
        [2, 3, 4, 1],
    ),
    "blocks": (
        "layout(std140, row_major, binding = 5) uniform A { mat2 m; }; uniform B { vec2 v; } b;",
        "m[0], b.v",
        {"m": [[1, 2], [3, 4]], "B.v": [5, 6]},
        [1, 3, 5, 6],
    ),
    "branches": (
        "#ifdef NO\nuniform float a; uniform float never;\n#else\nuniform float a;\n#endif",
        "a",
        {"a": 2},
        [2] * 4,
    ),
    "comments": (
        '/* uniform int a; "é" */ layout(location = 2) uniform highp\n float a; // uniform\n',
        "a",
        {"a": 2},
        [2] * 4,
    ),
    "unused": ("uniform float a, b, c;", "a", {"a": 2, "b": 3}, [2] * 4),
    "swizzle": (
        "uniform float x; uniform vec2 v; vec2 early = x * v;",
        "early, v.x, x",
        {"x": 2, "v": [3, 4]},
        [6, 8, 3, 2],
    ),
    "many": (
        "".join(f"uniform float u{i}; float f{i}() {{ return u{i}; }}" for i in range(40)),
        "+".join(f"f{i}()" for i in range(40)),
        {f"u{i}": i for i in range(40)},
        [780] * 4,
    ),
    "glsl 330": (
        "\ufeff#version 330 core\r\nuniform float a;\r\n",
        "a, uv, 1",
        {"a": 2},
        [2, 0.5, 0.5, 1],
    ),
    "glsl es": (
        "#version 300 es\nprecision highp float;\nuniform float a;",
        "a, uv, 1",
        {"a": 2},
        [2, 0.5, 0.5, 1],
    ),
    "located uv": ("layout(location = 1) in vec2 uv;", "uv, uv", {}, [0.5] * 4),
}


@pytest.mark.parametrize("case", UNIFORMS)
def test_ways_to_declare_uniforms(case):
    declarations, value, uniforms, wanted = UNIFORMS[case]
    np.testing.assert_array_equal(pixel(shader(declarations, value), **uniforms), wanted)


def test_values_are_data_and_never_source(engine):
    source = shader("uniform vec4 v;", "v", "vec4")
    step = tf.function(lambda v: glr.shade(source, (1, 1), {"v": v})["color"][0, 0])
    for values in ([np.nan, np.inf, 1 + 2**-23, -1e-30], [12345.678, 0, 1, 2]):
        np.testing.assert_array_equal(step(tf.constant(values)), np.float32(values))
    assert step.experimental_get_tracing_count() == 1
    constant = tf.function(lambda: glr.shade(source, (1, 1), {"v": [12345.0, 0, 0, 0]}))
    graph = constant.get_concrete_function().graph.as_graph_def()
    op, text = ("GlrShade", "fragment_source") if engine == "gl" else ("GlrRunShader", "code")
    texts = [n.attr[text].s for f in graph.library.function for n in f.node_def if n.op == op]
    assert texts
    assert not any(word in each for each in texts for word in (b"12345", b"1178657792"))


def test_a_batch_beyond_the_budget_is_drawn_in_slices():
    images, gains = random_image(np.float32, 7, 16, 16, 3), np.arange(7.0)
    source = shader("uniform sampler2D t; uniform float k;", "k * texture(t, uv)", "vec3")
    glr.set_cache_budget(100_000)
    draws = glr.stats()["gl_draws"]
    options = {"filter": "nearest", "engine": "gl"}
    result = glr.shade(source, (16, 16), {"k": gains}, {"t": images}, **options)["color"]
    assert 1 < glr.stats()["gl_draws"] - draws < 7
    np.testing.assert_allclose(result, gains[:, None, None, None] * images, rtol=1e-6)


class Doubler(tf.Module):
    SOURCE = shader(
        'uniform sampler2D t; uniform float k; // "\\ é', "k * texture(t, uv).r", "float"
    )

    def __init__(self, gradient):
        self.gain, self.gradient = tf.Variable(2.0), gradient

    @tf.function(input_signature=[tf.TensorSpec([None, None, None, 1])])
    def __call__(self, images):
        size, inputs = tf.shape(images)[1:3], ({"k": self.gain}, {"t": images})
        return glr.shade(self.SOURCE, size, *inputs, filter="nearest", gradient=self.gradient)[
            "color"
        ]


def doublers_gradient(inputs, outputs, upstream):
    return {
        "k": tf.reduce_sum(upstream["color"] * inputs["t"]),
        "t": upstream["color"] * inputs["k"],
    }


@pytest.mark.parametrize("gradient", [None, doublers_gradient])
def test_a_saved_model_of_unknown_shapes_runs_and_compiles(tmp_path, gradient):
    tf.saved_model.save(Doubler(gradient), tmp_path)
    model = tf.saved_model.load(tmp_path)
    for function in (model, tf.function(model.__call__, jit_compile=True)):
        for shape in [(2, 3, 5, 1), (0, 2, 2, 1), (1, 4, 4, 1)]:
            images = tf.constant(random_image(np.float32, *shape))
            np.testing.assert_array_equal(function(images), 2 * images)

    with tf.GradientTape() as tape:
        total = tf.reduce_sum(model(images))
    assert tape.gradient(total, model.gain).numpy() == pytest.approx(np.sum(images), rel=1e-5)


@pytest.mark.host
def test_in_a_dataset():
    images = random_image(np.uint8, 4, 3, 3, 4)
    data = tf.data.Dataset.from_tensor_slices(images).batch(3)
    data = data.map(
        lambda x: glr.shade(COPY, (3, 3), textures={"image": x}, dtype=tf.uint8)["color"]
    )
    assert data.element_spec.shape.as_list() == [None, 3, 3, 4]
    np.testing.assert_array_equal(np.concatenate(list(data)), images)


def differentiate(gradient):
    def both(k, images):
        with tf.GradientTape() as tape:
            tape.watch([k, images])
            result = glr.shade(Doubler.SOURCE, (2, 2), {"k": k}, {"t": images}, gradient=gradient)
            total = tf.reduce_sum(result["color"] ** 2)
        return tape.gradient(total, [k, images])

    return both


def test_the_users_gradient_is_used(run):
    images = random_image(np.float32, 2, 2, 1)
    for_k, for_images = run(differentiate(doublers_gradient), 3.0, images)
    np.testing.assert_allclose(for_k, 6 * np.sum(images**2), rtol=1e-4)
    np.testing.assert_allclose(for_images, 18 * images, atol=1e-3)


@pytest.mark.parametrize(
    ("gradient", "error", "message"),
    [
        (lambda *_: {"k": None}, ValueError, r"nothing for \['t'\]"),
        (lambda *_: {"k": [1.0, 2], "t": None}, ValueError, "'k' must have its shape"),
        (lambda *_: [None, None], TypeError, "a dict by input name"),
    ],
)
def test_a_missing_gradient_is_never_zero(run, gradient, error, message):
    with pytest.raises(error, match=message):
        run(differentiate(gradient), 3.0, np.ones((2, 2, 1), np.float32))
