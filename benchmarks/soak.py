"""Trains through meshes, 2D scenes, splats and shaders, on both engines and at many shapes.

Each pass visits every shape. The first warms up, and the later ones must match the second within 2%
in memory and 10% in time, or it exits with 1. TensorFlow keeps its default allocator.

A step that renders nothing is timed too, and not judged: it shows how steady the machine is.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing
from benchmarks.workloads import mesh_scene

Step = Callable[[tf.Tensor], tf.Tensor]

SOURCE = """uniform sampler2D photo; uniform vec3 tint; out vec3 color;
void main() { color = tint * texture(photo, uv).rgb; }"""


class Pass(NamedTuple):
    milliseconds: float  # For a step, at the median of the shapes.
    host_mebibytes: float
    heap_mebibytes: float
    free_gpu_mebibytes: float
    tensorflow_gpu_mebibytes: float


def training(render: Callable[..., tf.Tensor], *starts: Any) -> Step:
    """Return a step that takes the size, and is traced once."""
    variables = [tf.Variable(start, dtype=tf.float32) for start in starts]

    @tf.function(input_signature=[tf.TensorSpec([2], tf.int32)], autograph=False)
    def step(size: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(render(size, *variables) - 0.5))
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(1e-5 * gradient)
        return loss

    return step


def make_steps(batch: int) -> list[Step]:
    positions, triangles = mesh_scene(16, 32, batch)
    boxes = np.random.default_rng(0).uniform(4, 60, (batch, 30, 5))
    photo = tf.random.stateless_uniform([45, 61, 3], [0, 0])
    ball, poses = glr.meshes.sphere(8), np.stack([np.eye(4), np.diag([1.5, 0.3, 1.5, 1])])
    cloud = glr.Splats.from_points(ball.vertices, degree=1)
    views = glr.cameras.look_at([[index, 2, 4] for index in range(batch)], (0, 0, 0))
    camera = glr.Camera(views, glr.cameras.perspective(0.7, 1, 1, 50))

    def on(engine: str) -> list[Step]:
        def mesh(size: tf.Tensor, positions: tf.Tensor, colors: tf.Tensor) -> tf.Tensor:
            fragments = glr.rasterize(positions, triangles, size, engine=engine)
            return glr.edge_gradients(glr.interpolate(colors, fragments), fragments)

        def scene(size: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
            return glr.draw(glr.Boxes(boxes, color=(1, 0.5, 0), opacity=0.5), size, engine=engine)

        def shader(size: tf.Tensor, tint: tf.Tensor) -> tf.Tensor:
            return glr.shade(SOURCE, size, {"tint": tint}, {"photo": photo}, engine=engine)["color"]

        def lit(size: tf.Tensor, vertices: tf.Tensor, sky: tf.Tensor) -> tf.Tensor:
            own = ball._replace(vertices=vertices, texture=glr.Texture(photo, srgb=True))
            world = glr.Scene(own, glr.PbrMaterial(roughness=0.4), glr.Instances([0, 0], poses))
            lights = [glr.lights.Environment(sky), glr.lights.Directional((1, 2, 3))]
            options: dict[str, Any] = {"lights": lights, "shadows": True, "engine": engine}
            return glr.render_mesh(world, camera, size, **options)["color"]

        return [
            training(mesh, positions, positions[0, :, :3]),
            training(lit, ball.vertices, photo[:8, :16]),
            training(scene, boxes),
            training(shader, np.ones((batch, 3))),
        ]

    def artwork(size: tf.Tensor, points: tf.Tensor) -> tf.Tensor:
        paths = glr.Paths(points, color=glr.LinearGradient((0, 0), (60, 60), np.eye(3)), width=2.0)
        sheet = glr.Sheet(paths, opacity=0.8, clip=glr.Boxes(boxes, blend="union"))
        distance = glr.distance_to_shapes(glr.Paths(points), boxes[..., :2])
        return glr.draw(sheet, size) + 0.01 * tf.reduce_mean(distance)

    def splats(size: tf.Tensor, means: tf.Tensor, harmonics: tf.Tensor) -> tf.Tensor:
        moved = cloud._replace(means=means, harmonics=harmonics)
        return glr.render_splats(moved, camera, size)["color"]

    others = (
        training(artwork, boxes[:, :8, :4, None] + [0, 9]),
        training(splats, cloud.means, cloud.harmonics),
    )
    return [*on("gl"), *on("compute"), *others]


def plain(size: tf.Tensor, colors: tf.Tensor) -> tf.Tensor:
    return tf.tile(colors, tf.concat([[1], size, [1]], 0))


def run_pass(
    steps: list[Step], control: Step, sizes: list[tf.Tensor], repeats: int
) -> tuple[Pass, float]:
    """Also return the milliseconds of the control."""
    times, control_times = [], []
    for size in sizes:
        begin = time.perf_counter()
        losses = [step(size).numpy() for step in steps * repeats]
        times.append(1000 * (time.perf_counter() - begin) / len(losses))
        begin = time.perf_counter()
        control(size).numpy()
        control_times.append(1000 * (time.perf_counter() - begin))
        if not np.isfinite(losses).all():
            sys.exit(f"a loss is not finite at size {size}")
    in_use = tf.config.experimental.get_memory_info("GPU:0")["current"] if timing.on_gpu() else 0
    memory = timing.host_mebibytes(), timing.heap_mebibytes(), timing.free_gpu_mebibytes()
    return Pass(statistics.median(times), *memory, in_use / 2**20), statistics.median(control_times)


def drifts(passes: list[Pass]) -> list[str]:
    """Return the fields in which a later pass is too far from the first."""
    return [
        field
        for field, (first, *later) in zip(Pass._fields, zip(*passes, strict=True), strict=True)
        if any(abs(x - first) > (0.1 if field == "milliseconds" else 0.02) * first for x in later)
    ]


def soak(count: int, shapes: int, passes: int, batch: int, side: int) -> list[Pass]:
    """Print a line for each pass, and return those after the first."""
    steps, control = make_steps(batch), training(plain, np.ones((batch, 1, 1, 3)))
    repeats = max(count // (passes * shapes * len(steps)), 1)
    sizes = [tf.constant([side + 3 * (n // 25), side + 3 * (n % 25)]) for n in range(shapes)]
    print("| steps | ms | host MiB | heap MiB | free GPU MiB | TensorFlow MiB", end=" ")
    print("| control ms | registered | bytes copied |\n" + "|--:" * 9 + "|")
    results = []
    for number in range(1, passes + 1):
        result, control_time = run_pass(steps, control, sizes, repeats)
        results.append(result)
        stats = glr.stats()
        counts = stats["registrations"] - stats["unregistrations"], stats["host_copy_bytes"]
        cells = [
            number * shapes * repeats * len(steps),
            *(f"{x:.2f}" for x in (*result, control_time)),
            *counts,
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return results[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=90_000)
    parser.add_argument("--shapes", type=int, default=500)
    parser.add_argument("--passes", type=int, default=10)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--side", type=int, default=160, help="of the smallest shape")
    options = parser.parse_args()
    if options.passes < 3:
        parser.error("--passes must be at least 3: one to warm up, and two to compare")
    timing.name_the_machine()
    passes = soak(options.steps, options.shapes, options.passes, options.batch, options.side)
    if found := drifts(passes):
        sys.exit(f"not flat: {', '.join(found)}")
    print("\nflat")


if __name__ == "__main__":
    main()
