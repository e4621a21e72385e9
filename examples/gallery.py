"""Draws the README's pictures, one row at a time, from no files.

scenes: materials under a sky; shadows, cut-outs and glass; instances.
subjects: an SVG drawing, Gaussian splats and a shader.
fit: a grey ball that learns a shape and its colours from pictures, and the target.
"""

import argparse
import io
from typing import Any

import fitting
import keras
import numpy as np
import objects
import tensorflow as tf

import tf_glrender as glr

SKY = glr.lights.Environment(0.55 * np.roll(objects.outdoors(sun=8), 32, axis=1))
SUN = glr.lights.Directional((-0.79, 0.6, 0.11), (1.1, 0.98, 0.8))

HARBOUR = """<svg viewBox="0 0 100 100">
  <linearGradient id="sky" x2="0" y2="1">
    <stop stop-color="#27306b"/><stop offset=".55" stop-color="#d9647a"/>
    <stop offset="1" stop-color="#ffc66e"/>
  </linearGradient>
  <linearGradient id="sea" x2="0" y2="1">
    <stop stop-color="#7a5a96"/><stop offset="1" stop-color="#14204d"/>
  </linearGradient>
  <radialGradient id="glow">
    <stop offset=".3" stop-color="#fff6d0"/>
    <stop offset="1" stop-color="#ffd27a" stop-opacity="0"/>
  </radialGradient>
  <clipPath id="tower"><path d="M75 58 77 27h7l2 31z"/></clipPath>
  <rect width="100" height="64" fill="url(#sky)"/>
  <circle cx="48" cy="54" r="26" fill="url(#glow)"/>
  <path d="M0 64V46q8-9 16 0t14 8 14 10z" fill="#6b4585"/>
  <path d="M0 64V55q10-5 18 2t16 7z" fill="#45336e"/>
  <rect y="64" width="100" height="36" fill="url(#sea)"/>
  <g fill="none" stroke="#ffd98f" stroke-linecap="round">
    <path d="M36 67h24M39 71h20M41 76h15M44 82h11M46 89h6" stroke-dasharray="6 2 2 2"/>
    <path id="gull" d="M16 30q3-3 5 1q2-4 5-2" stroke="#fff" stroke-width=".7"/>
  </g>
  <use href="#gull" fill="none" transform="translate(17 10) scale(.8)"/>
  <path d="M80 23 0 2V21z" fill="#fff6d0" opacity=".2"/>
  <g clip-path="url(#tower)">
    <rect x="70" y="20" width="20" height="40" fill="#fdf0e0"/>
    <path d="M70 37l20-6M70 48l20-6M70 59l20-6" stroke="#d6334a" stroke-width="5"/>
  </g>
  <rect x="78" y="21" width="5" height="5" fill="#ffe9a0"/>
  <path d="M76.5 21l4-4 4 4zM75.5 26h10v1.5h-10z" fill="#1d1b40"/>
  <path d="M60 70q6-3 10-11t14-4 16 3V73q-20 2-40-3z" fill="#1d1b40"/>
  <path d="M23 83V58q9 10 11 25z" fill="#fdf0e0"/>
  <path d="M21.5 83V63Q14 72 11 83z" fill="#f2a08c"/>
  <path d="M9 85H36q-2 5-7 5H15q-4 0-6-5z" fill="#d6334a"/>
</svg>"""

GYROID = """
float shell(vec3 p) {
  float sheet = abs(dot(sin(6.5 * p), cos(6.5 * p.yzx))) / 9.0 - 0.02;
  return length(max(vec2(sheet, length(p) - 1.0), 0.0)) - 0.012;
}

void mainImage(out vec4 color, in vec2 pixel) {
  vec2 at = pixel / iResolution.xy - 0.5;
  mat3 view = mat3(0.8, 0, -0.6, -0.168, 0.96, -0.224, 0.576, 0.28, 0.768);
  vec3 p = 3.0 * view[2], ray = view * normalize(vec3(at, -1.15));
  color = vec4(vec3(0.02, 0.035, 0.07) * (1.6 - 1.8 * length(at)), 1);
  for (int i = 0; i < 160 && length(p) < 3.1 && shell(p) > 0.001; ++i) p += shell(p) * ray;
  if (length(p) > 1.1) return;
  vec2 e = vec2(0.002, 0);
  vec3 n = normalize(vec3(shell(p + e.xyy), shell(p + e.yxy), shell(p + e.yyx)) - shell(p));
  vec3 light = view * normalize(vec3(-1, 1.4, 1.2));
  float side = smoothstep(-0.15, 0.15, dot(sin(6.5 * p), cos(6.5 * p.yzx)));
  vec3 paint = mix(vec3(0.02, 0.5, 0.6), vec3(1, 0.42, 0.06), side);
  float gleam = pow(max(dot(n, normalize(light - ray)), 0.0), 60.0);
  color.rgb = (paint * (0.15 + max(dot(n, light), 0.0)) + 0.6 * gleam) * pow(length(p), 4.0);
}"""


def moved(mesh: glr.Mesh, scale: Any, *place: float) -> glr.Mesh:
    return mesh._replace(vertices=mesh.vertices * scale + place)


def sheet(across: Any, up: Any, centre: Any, repeats: float = 1) -> glr.Mesh:
    uv = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
    return glr.Mesh(
        (uv * [2, -2] + [-1, 1]) @ [across, up] + centre, [[0, 1, 2], [0, 2, 3]], uv=repeats * uv
    )


def tiled_floor() -> tuple[glr.Mesh, glr.PbrMaterial]:
    """Its joints are grooves in a normal map."""
    down, across = (np.indices((128, 128)) + 0.5) / 64 - 1
    slope_x, slope_y = (np.sign(x) * np.clip(abs(x) - 0.93, 0, 0.05) * 12 for x in (across, -down))
    normals = np.dstack([slope_x, slope_y, np.ones_like(down)]) / 2 + 0.5
    color = np.where(np.maximum(abs(down), abs(across))[..., None] > 0.975, 0.2, [0.5, 0.48, 0.45])
    floor = sheet((40, 0, 0), (0, 0, -40), (0, 0, 0), 70)
    return (
        floor._replace(texture=glr.Texture(color, filter="anisotropic")),
        glr.PbrMaterial(roughness=0.6, normal_texture=glr.Texture(normals, filter="anisotropic")),
    )


def materials() -> tuple[list[Any], list[Any], Any]:
    ball, (gourd, glaze) = glr.meshes.sphere(48), objects.gourd()
    things = [
        (moved(gourd, 0.9, 0, 0.66, -0.4), glaze),
        (moved(ball, 0.5, -1.15, 0.5, 0.5), glr.PbrMaterial((1, 0.76, 0.34), 1.0, 0.3)),
        (moved(ball, 0.45, 1.15, 0.45, 0.45), glr.PbrMaterial(0.9, 1.0, 0.05)),
        (moved(ball, 0.3, 0.1, 0.3, 1.2), glr.PbrMaterial((0.05, 0.12, 0.5), roughness=0.15)),
    ]
    return things, [SKY, SUN], (0.4, 2.6, 4.6)


def shadows() -> tuple[list[Any], list[Any], Any]:
    y, x = np.indices((256, 256)) / 256 * 4 * np.pi
    holes = np.abs(np.cos(2 * x) + np.cos(2 * y)) / 2
    lace = np.dstack([np.ones((256, 256, 3)) * [0.45, 0.2, 0.08], 0.75 - holes])
    ring = objects.make_objects()["ring"]._replace(texture=None)
    things = [
        (
            sheet((0.8, 0, -0.3), (0, 0.85, 0), (-0.7, 0.85, -0.6))._replace(texture=lace),
            glr.PbrMaterial(alpha="mask", two_sided=True),
        ),
        (
            moved(glr.meshes.sphere(48), 0.55, 0.95, 0.55, 0),
            glr.PbrMaterial((0.1, 0.6, 0.55), 0.0, 0.1, opacity=0.45, alpha="blend", cull="back"),
        ),
        (moved(ring, 0.45, -0.2, 0.135, 1.1), glr.PbrMaterial((0.95, 0.6, 0.5), 1.0, 0.35)),
    ]
    lights = [
        glr.lights.Spot(
            (-1.2, 3.4, -3), (0, 0, 0.4), (34, 27, 18), inner_angle=0.3, outer_angle=0.5
        ),
        glr.lights.Environment(0.3 * objects.outdoors()),
    ]
    return things, lights, (0.4, 2.6, 4.6)


def instances() -> tuple[list[Any], list[Any], Any]:
    rng, count = np.random.default_rng(3), 400
    turns = 2.399963 * np.arange(count)
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = 0.2 * glr.cameras.rotation(rng.normal(size=(count, 3)))
    poses[:, :3, 3] = 0.3 * np.sqrt(np.arange(count))[:, None] * np.c_[
        np.cos(turns), 0 * turns, np.sin(turns)
    ] + [0, 0.19, 0]
    meshes = [
        x._replace(texture=x.texture._replace(srgb=True)) for x in objects.make_objects().values()
    ]
    crowd = glr.Scene(meshes, instances=glr.Instances(rng.integers(4, size=count), poses))
    return [(crowd, glr.PbrMaterial(roughness=0.35))], [SKY, SUN], (0.3, 2.3, 2.9)


def scenes(side: int) -> list[Any]:
    pictures = []
    for things, lights, eye in materials(), shadows(), instances():
        camera = glr.Camera(
            glr.cameras.look_at(eye, (0, 0.35, 0.2)), glr.cameras.perspective(0.74, 1, 0.1, 99)
        )
        scene = glr.Scene(*zip(tiled_floor(), *things, strict=True))
        images = glr.render_mesh(
            scene,
            camera,
            (side, side),
            lights=lights,
            shadows=True,
            samples=9,
            shading="creased",
            crease_angle=0.7,
        )
        pictures.append(glr.image.to_srgb(images["color"]))
    return pictures


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def strands(means: Any, along: Any, width: Any, colors: Any) -> list[np.ndarray]:
    """The fields of Gaussians whose longest standard deviation is the vector `along`."""
    lengths = np.linalg.norm(along, axis=-1)
    x, y, z = unit(along).T
    turns = np.c_[1 + z, -y, x, 0 * z]  # From the z axis.
    scales = np.c_[width + 0 * z, width + 0 * z, lengths]
    return [means, scales, turns, 0.9 + 0 * z, colors * np.ones_like(means)]


def tree() -> glr.Splats:
    """In blossom, on a patch of grass."""
    rng, parts = np.random.default_rng(4), []
    tips, limbs = np.zeros((1, 3)), np.array([[0.05, 0.62, 0]])
    for level in range(6):
        means = (tips + np.linspace(0, 1, 16)[:, None, None] * limbs).reshape(-1, 3)
        bark = rng.uniform(0.7, 1.2, (len(means), 1)) * [0.3, 0.2, 0.16]
        parts.append(strands(means, np.tile(limbs, (16, 1)) / 14, 0.04 * 0.58**level, bark))
        tips, limbs = np.repeat(tips + limbs, 3, 0), np.repeat(limbs, 3, 0)
        bends = unit(rng.normal(size=limbs.shape)) * [0.55, 0.25, 0.55]
        limbs = 0.7 * (limbs + 0.74**level * bends)
    offsets = rng.normal(size=(40 * len(tips), 3))
    lit = np.clip(0.55 + 0.25 * offsets @ [[-0.5], [0.8], [0.3]], 0, 1)
    petals = (1 - lit) * [0.7, 0.2, 0.42] + lit * [1, 0.88, 0.92]
    means = np.repeat(tips, 40, 0) + 0.05 * offsets
    parts.append(strands(means, 0.007 * rng.normal(size=means.shape), 0.004, petals))
    radius, angle = np.sqrt(rng.random(12000)), rng.uniform(0, 2 * np.pi, 12000)
    means = 1.05 * np.c_[radius * np.cos(angle), 0 * radius, radius * np.sin(angle)]
    shade = np.exp(-3 * np.sum((means - [0.2, 0, -0.1]) ** 2, -1, keepdims=True))
    green = rng.uniform(0.7, 1.2, shade.shape) * (1 - 0.55 * shade) * [0.42, 0.62, 0.22]
    parts.append(strands(means, rng.normal((0, 0.03, 0), 0.008, means.shape), 0.005, green))
    return glr.Splats(*(np.concatenate(field) for field in zip(*parts, strict=True)))


def subjects(side: int) -> list[Any]:
    size, drawing = (side, side), glr.io.load_svg(io.StringIO(HARBOUR))
    harbour = glr.draw(drawing.shapes, size, transform=drawing.fit(size), channels=4)
    camera = glr.Camera(
        glr.cameras.look_at((-0.25, 2, 5.7), (-0.25, 1.2, 0)),
        glr.cameras.perspective(0.6, 1, 0.1, 99),
    )
    sky = np.linspace([[0.45, 0.65, 0.9]] * side, [[0.93, 0.96, 1]] * side, side)
    blossom = glr.render_splats(tree(), camera, size, background=sky)["color"]
    gyroid = tf.image.resize(glr.shadertoy(GYROID, (2 * side, 2 * side)), size, "area")
    return [harbour[..., :3], blossom, glr.image.to_srgb(gyroid[..., :3])]


def fit(side: int) -> list[Any]:
    """At the start, after 10, 30 and 300 steps, and the target, in a view that no step saw."""
    target, ball = objects.gourd()[0], glr.meshes.sphere(40, 0.6, uv=False)
    spread = fitting.smoother(ball.triangles, 4)
    moves, colors = tf.Variable(0 * ball.vertices), tf.Variable(0.3 + 0 * ball.vertices)
    lights = [glr.lights.Directional((-1, 1.5, 1.5), 0.8), glr.lights.Ambient(0.3)]
    rate = keras.optimizers.schedules.CosineDecay(0.02, 300)
    optimizer = keras.optimizers.Adam(rate, 0.8, 0.99)

    def learnt() -> glr.Mesh:
        return ball._replace(vertices=ball.vertices + spread @ moves, colors=colors)

    def views(mesh: glr.Mesh, directions: Any, side: int, **options: Any) -> tf.Tensor:
        camera = fitting.camera_at(directions)
        return glr.render_mesh(mesh, camera, (side, side), lights=lights, **options)["color"]

    @tf.function
    def descend(directions: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            mesh = learnt()
            seen, wanted = (views(x, directions, 96, background=1.0) for x in (mesh, target))
            roughness = tf.reduce_mean(glr.meshes.laplacian(mesh) ** 2)
            loss = tf.reduce_mean((seen - wanted) ** 2) + roughness
        optimizer.apply(tape.gradient(loss, [moves, colors]), [moves, colors])

    def picture(mesh: glr.Mesh) -> tf.Tensor:
        return glr.image.to_srgb(views(mesh, (0, 0.4, 1), side, samples=9, background=0.85))

    rng, pictures = np.random.default_rng(0), []
    for step in range(300):
        if step in (0, 10, 30):
            pictures.append(picture(learnt()))
        descend(tf.constant(rng.normal(size=(4, 3))))
    return [*pictures, picture(learnt()), picture(target)]


ROWS = {"scenes": scenes, "subjects": subjects, "fit": fit}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", help="the picture to write")
    parser.add_argument("--row", choices=ROWS, default="scenes")
    parser.add_argument("--side", type=int, default=400, help="of each picture, in pixels")
    options = parser.parse_args()
    fitting.save([ROWS[options.row](options.side)], options.output)


if __name__ == "__main__":
    main()
