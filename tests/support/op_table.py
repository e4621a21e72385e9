"""A small call of each native op, for any framework. Its subject tests its mathematics."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import tf_glrender as glr
from support import scenes
from tf_glrender._core import operations
from tf_glrender._core.backend import backend
from tf_glrender._core.entry import entry_point

SIZE = (10, 12)
POSITIONS, TRIANGLES = scenes.soup(0, 6, batch=(2,))
SHAPE, CAMERA = scenes.octahedron(), scenes.camera()
BYTES = np.uint8(255 * scenes.waves((5, 8), 3).clip(0, 1))
DOUBLING = "uniform sampler2D t; out float c; void main() { c = 2 * texture(t, uv).r; }"


class Case(NamedTuple):
    function: Callable  # Of the arrays, and then of `engine` if it has one.
    arrays: tuple  # Each has a batch of 2.
    has_engine: bool = False
    has_gradient: bool = True
    is_python: bool = False  # Neither XLA nor a SavedModel can hold it.


def noise(*shape):
    return np.random.default_rng(len(shape)).uniform(0.1, 1, (2, *shape)).astype(np.float32)


@entry_point
def floats(tensor):
    return backend.cast(tensor, "float32")


@entry_point
def side_by_side(*images):
    return backend.concat(images, -1)


def seen(positions, **options):
    return glr.rasterize(positions, TRIANGLES, SIZE, **options)


def joined(fragments):
    ids = floats(fragments.triangle_id)
    return fragments.barycentrics + (fragments.depth + ids)[..., None]


def edged(treat):
    def function(positions, image):
        fragments = seen(positions)
        return treat(image * floats(fragments.triangle_id + 1)[..., None], fragments)

    return function


def layered(positions, colors):
    layers = [front := seen(positions), seen(positions, behind=front)]
    return glr.composite([glr.interpolate(colors, layer) for layer in layers], layers)


@entry_point
def stored_steps(vertices, view, projection):
    """render_mesh no longer takes these, but stored models do."""
    mesh = {"vertices": vertices, "triangles": backend.convert(np.uint32(SHAPE.triangles))}
    camera = {"view": view, "projection": projection, "depth_range": "half"}
    seen = operations.call("Project", vertices=vertices, **camera)
    smooth = operations.call("VertexNormals", **mesh)["normals"]
    corners = operations.call("CornerNormals", **mesh, crease_cosine=backend.convert([0.2]))[
        "normals"
    ]
    return seen["positions"][..., :3] * seen["distances"] + smooth + corners[..., :6, 0, :]


def prepared(image, uv, steps):
    """A float texture with new mip maps, and one of bytes that keeps its own."""
    fresh = glr.Texture(
        image,
        srgb=True,
        filter="anisotropic",
        wrap=("mirror", "zero"),
        transform=[[1, 0.2, 0], [0, 1, 0.1]],
    )
    return glr.texture(fresh, uv, steps) + glr.texture(glr.Texture(BYTES), uv, steps)


def scene(vertices, view, image, transforms, shininess, engine):
    gem = SHAPE._replace(vertices=vertices, uv=SHAPE.vertices[:, :2], texture=image)
    placed = glr.Instances([1, 0], transforms)
    images = glr.render_mesh(
        glr.Scene([gem, gem._replace(texture=glr.Texture(BYTES))], instances=placed),
        CAMERA._replace(view=view),
        SIZE,
        outputs=("color", "depth", "instance_id"),
        lights=glr.lights.Point((1, 2, 3), 0 * shininess[0] + 9),
        materials=glr.Material(specular=0.3, shininess=shininess),
        engine=engine,
    )
    return images["color"] + images["depth"] + floats(images["instance_id"])[..., None]


def materials(vertices, image, roughness, sky, lamp, engine):
    """A cut-out before a blended copy, over a floor that takes their shadows."""
    gem = SHAPE._replace(vertices=vertices, uv=SHAPE.vertices[:, :2], texture=image)
    floor = glr.Mesh([[-9, -1, -9], [0, -1, 9], [9, -1, -9]], scenes.ONE)
    looks = [
        glr.PbrMaterial(alpha="mask", normal_texture=image[..., :3], roughness=roughness),
        glr.PbrMaterial(metallic=roughness, alpha="blend", two_sided=True),
        glr.Material(specular=0.1),
    ]
    return glr.render_mesh(
        glr.Scene([gem, gem._replace(vertices=0.7 * vertices + 0.4), floor], looks),
        CAMERA,
        SIZE,
        lights=[glr.lights.Environment(sky), glr.lights.Spot(lamp, (0, 0, 0), 9.0)],
        shadows=True,
        layers=2,
        engine=engine,
    )["color"]


def geometry(vertices):
    mesh = SHAPE._replace(vertices=vertices)
    turned = glr.meshes.laplacian(mesh) @ glr.cameras.rotation(vertices[..., 0, :])
    return glr.image.to_srgb(turned**2) + glr.image.from_srgb(glr.meshes.normals(mesh))


def shapes(dtype):
    def function(boxes, points, color, width, transform, background, engine):
        groups = [glr.Boxes(boxes, color=color, opacity=0.6), glr.Paths(points, width=width)]
        options = {"transform": transform, "background": background, "engine": engine}
        return floats(glr.draw(groups, SIZE, dtype=dtype, **options))

    return function


def make_artwork(boxes, points, color, width):
    """Every kind of paint, in a sheet with a clip and a mask."""
    stops = [[1, 0.5, 0.2], [0.1, 0.9, 0.4]]
    rings = glr.RadialGradient(
        (6, 5), 4.0, stops, opacities=[1, 0.3], focus=(5, 5), spread="reflect"
    )
    line = glr.LinearGradient(
        (0, 1), (12, 9), stops, [0.1, 0.8], transform=[[1, 0.2, 0], [0, 1, 0]]
    )
    page = [[6, 5, 11, 9, 0.1]]
    return glr.Sheet(
        [
            glr.Paths(points, color=rings, outline=color, outline_opacity=0.8, width=width),
            glr.Polylines([[[1, 8], [6, 2], [11, 7]]], point_widths=[1, 3, 2], color=color),
            glr.Boxes(boxes, color=color, opacity=0.6, blend="union"),
        ],
        opacity=0.9,
        clip=glr.Boxes(page),
        mask=glr.Boxes(page, color=line),
        transform=[[1, 0, 0.3], [0, 1, -0.2]],
    )


def artwork(boxes, points, color, width, transform, background):
    sheet = make_artwork(boxes, points, color, width)
    return glr.draw(sheet, SIZE, transform=transform, background=background)


def distance(boxes, points, queries, width):
    shapes = [glr.Boxes(boxes), glr.Paths(points, width=width, cap="round")]
    return glr.distance_to_shapes(shapes, 20 * queries - 6)


@entry_point
def stored_draws(boxes, color):
    """draw no longer calls these, but stored models do."""
    flags = {"starts": np.uint8([[0]]), "closed": [False], "valid": [True]}
    indices = {"lengths": np.uint32([1]), "channel": np.uint32([0]), "style": np.uint32([[0] * 3])}
    numbers = {"opacity": [0.6], "width": [1.0], "miter_limit": [4.0], "pen": [[[1.0, 0], [0, 1]]]}
    group = {name: [backend.convert(x)] for name, x in (flags | indices | numbers).items()}
    arguments = {
        "points": [backend.cast(boxes[..., None, :], "float64")],
        "color": [color],
        **group,
    }
    arguments |= {
        "transform": backend.convert(np.eye(2, 3)),
        "background": backend.zeros([1, 1, 1]),
    }
    arguments |= {"size": backend.zeros([0, *SIZE, 3]), "kind": "boxes", "blend": "over"}
    arguments |= {"antialias": "true", "engine": "auto", "gradient_name": "DrawGradient"}
    names = "Draw", "DrawFloat16", "DrawUint8"
    full, half, small = (operations.call(name, **arguments)["image"] for name in names)
    return full + floats(half) + floats(small) / 255


def splats(means, scales, rotations, opacities, harmonics, view, projection):
    """With harmonics, and again with more channels than one pass blends."""
    shape, camera = (
        (means - 0.5, scales / 3, rotations - 0.5, opacities),
        glr.Camera(view, projection),
    )
    options = {"outputs": ("color", "mask", "depth"), "antialias": True, "background": 0.2}
    images = glr.render_splats(glr.Splats(*shape, harmonics=harmonics), camera, SIZE, **options)
    limit = np.full((*SIZE, 1), 9, np.float32)
    wide = glr.render_splats(glr.Splats(*shape, harmonics[..., 0]), camera, SIZE, depth_limit=limit)
    return side_by_side(*images.values(), wide["color"])


def shade(image):
    return glr.shade(
        DOUBLING, (3, 4), textures={"t": image}, gradient=lambda _, __, up: {"t": 2 * up["c"]}
    )["c"]


PROGRAM = glr.Program(
    "in vec4 p; out vec2 uv; void main() { uv = p.xy; gl_Position = p; }",
    """uniform sampler2D t; uniform float k; in vec2 uv; out vec2 c;
    void main() { c = texelFetch(t, ivec2(gl_FragCoord) % 4, 0).rg;
                  for (int i = 0; i < 3; ++i) c += k * sin(c + uv); }""",
)


def program(positions, texels, k, engine):
    return PROGRAM(SIZE, {"p": positions}, TRIANGLES, {"k": k}, {"t": texels}, engine=engine)["c"]


def clear(color):
    from OpenGL import GL

    GL.glClearColor(color.nbytes, 0, 0, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


@functools.cache
def clearing():
    return glr.gl_function(clear, (2, 2), batched=True)


def nothing(positions, boxes, engine):
    """No triangles and no shapes, beside a term that gives the comparisons a scale."""
    fragments = glr.rasterize(positions, np.zeros((0, 3), int), SIZE, engine=engine)
    image = glr.edge_gradients(glr.interpolate(positions, fragments), fragments)
    image = image + glr.draw(glr.Boxes(boxes[..., :0, :]), SIZE, engine=engine)
    return image + (positions[..., :1, :1, None] + boxes[..., :1, :1, None])


ON_A_MESH = (
    np.float32([SHAPE.vertices, 0.9 * SHAPE.vertices]),
    np.float32([CAMERA.view] * 2),
    np.float32([CAMERA.projection] * 2),
)
POSES = np.float32(np.eye(4) + (noise(2, 4, 4) - 0.5) * [[1], [1], [1], [0]])
IN_A_SCENE = (
    np.float32([[[5, 5, 6, 3, 0.4]], [[7, 4, 3, 5, 1.0]]]),
    10 * noise(1, 4, 2),
    noise(1, 3),
    1 + noise(1),
    np.float32(np.eye(2, 3) + 0.1 * noise(2, 3)),
    noise(*SIZE, 3),
)

CASES = {
    "rasterize": Case(lambda p, engine: joined(seen(p, engine=engine)), (POSITIONS,), True),
    "peel": Case(
        lambda p, engine: joined(seen(p, behind=seen(p, engine=engine), engine=engine)),
        (POSITIONS,),
        True,
    ),
    "interpolate": Case(lambda p, a: glr.interpolate(a, seen(p)), (POSITIONS, noise(18, 4))),
    "pixel_derivatives": Case(
        lambda p, a: glr.pixel_derivatives(a, seen(p)), (POSITIONS, noise(18, 2))
    ),
    "edge_gradients": Case(edged(glr.edge_gradients), (POSITIONS, noise(*SIZE, 2))),
    "antialias": Case(edged(glr.antialias), (POSITIONS, noise(*SIZE, 2))),
    "composite": Case(layered, (POSITIONS, noise(18, 3))),
    "texture": Case(glr.texture, (noise(8, 6, 3), noise(*SIZE, 2), noise(*SIZE, 2, 2) / 3)),
    "texture_cube": Case(
        glr.texture_cube, (noise(6, 4, 4, 2), noise(*SIZE, 3) - 0.5, noise(*SIZE, 3, 2) / 3)
    ),
    "prepared texture": Case(prepared, (noise(8, 6, 3), noise(*SIZE, 2), noise(*SIZE, 2, 2) / 3)),
    "stored steps": Case(stored_steps, ON_A_MESH),
    "scene": Case(scene, (*ON_A_MESH[:2], noise(4, 5, 3), POSES, 9 * noise()), True),
    "materials": Case(
        materials, (ON_A_MESH[0], noise(4, 5, 4), noise(), noise(2, 4, 3), 3 * noise(3)), True
    ),
    "geometry": Case(geometry, ON_A_MESH[:1]),
    "draw": Case(shapes("float32"), IN_A_SCENE, True),
    "draw float16": Case(shapes("float16"), IN_A_SCENE),
    "draw uint8": Case(shapes("uint8"), IN_A_SCENE, has_gradient=False),
    "artwork": Case(artwork, IN_A_SCENE),
    "distance": Case(distance, (*IN_A_SCENE[:2], noise(9, 2), IN_A_SCENE[3])),
    "stored draws, with float16": Case(stored_draws, (IN_A_SCENE[0], IN_A_SCENE[2])),
    "nothing": Case(nothing, (POSITIONS, IN_A_SCENE[0]), True),
    "splats": Case(
        splats,
        (
            noise(9, 3),
            noise(3, 9).swapaxes(1, 2),
            noise(9, 4),
            noise(9),
            noise(9, 4, 3),
            *ON_A_MESH[1:],
        ),
    ),
    "shade": Case(shade, (noise(3, 4, 1),)),
    "program": Case(program, (POSITIONS, noise(4, 4, 2), noise()), True),
    "gl_function": Case(
        lambda color: clearing()(color),
        (noise(3),),
        has_gradient=False,
        is_python=True,
    ),
}

# Each case, on each engine that it can choose.
ROWS = [
    (name, engine)
    for name, case in CASES.items()
    for engine in (("compute", "gl") if case.has_engine else ("auto",))
]


def function_of(name, engine="compute"):
    function = CASES[name].function
    takes_engine = CASES[name].has_engine or name.startswith("draw")
    return functools.partial(function, engine=engine) if takes_engine else function
