"""Times `rasterize` and two training steps on both engines, beside the peers that are installed."""

import argparse
import functools
import importlib.util
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.config import disable_op_determinism

import tf_glrender as glr
from benchmarks import mesh_scenes, timing
from benchmarks.mesh_scenes import Scene
from benchmarks.workloads import MESH_SCENES
from tf_glrender._core.library import native

_CALLS = 10
_LARGEST_CPU_BATCH = 4

# Table, row, scene.
Figures = dict[str, dict[str, dict[str, float]]]


def time_inside_one_function(work: Callable[..., Any], scene: Scene, *, xla: bool = False) -> float:
    """Calling a tf.function costs as much as a small scene, so one function makes several calls."""
    # Each has a variable of its own, so that TensorFlow can neither merge nor fold them.
    positions = tf.identity(scene.positions)
    variables = [tf.Variable(positions * (1 + i / 1024)) for i in range(_CALLS)]
    triangles = tf.identity(scene.triangles.astype(np.uint32))

    @tf.function(jit_compile=xla, autograph=False)
    def one_by_one() -> list[tf.Tensor]:
        results: list[tf.Tensor] = []
        for each in list(map(tf.convert_to_tensor, variables)):
            with tf.control_dependencies(results[-1:]):
                results.append(work(each, triangles))
        return results

    return timing.milliseconds(one_by_one.get_concrete_function(), _CALLS)


def time_eagerly(scene: Scene) -> float:
    positions, triangles = map(tf.identity, (scene.positions, scene.triangles.astype(np.uint32)))
    size = (scene.side, scene.side)
    return time_queued(lambda: glr.rasterize(positions, triangles, size, engine="compute"))


def time_rasterize(scene: Scene, engine: str, *, xla: bool = False) -> float:
    """The op always writes all three images. One is returned, since each costs Python time."""
    size = (scene.side, scene.side)
    return time_inside_one_function(
        lambda p, t: glr.rasterize(p, t, size, engine=engine).depth, scene, xla=xla
    )


def time_writing(scene: Scene) -> float:
    """The floor: filling 20 bytes a pixel."""
    shape = (len(scene.positions), scene.side, scene.side, 5)
    return time_inside_one_function(
        lambda positions, _: tf.fill(shape, positions[0, 0, 0]), scene, xla=timing.on_gpu()
    )


def training_step(scene: Scene, engine: str, *, textured: bool, xla: bool = False) -> Any:
    """Return a tf.function that rasterizes, shades, adds edge gradients and goes backward."""
    positions = tf.Variable(scene.positions)
    source = tf.Variable(scene.noise("texture" if textured else "colors"))
    arrays = scene.triangles.astype(np.uint32), scene.uv, scene.noise("upstream")
    triangles, uv, upstream = map(tf.identity, arrays)

    @tf.function(jit_compile=xla, autograph=False)
    def step() -> Any:
        with tf.GradientTape() as tape:
            fragments = glr.rasterize(positions, triangles, (scene.side, scene.side), engine=engine)
            if textured:
                image = glr.texture(
                    source, glr.interpolate(uv, fragments), glr.pixel_derivatives(uv, fragments)
                )
            else:
                image = glr.interpolate(source, fragments)
            image = glr.edge_gradients(image, fragments)
        return tape.gradient(image, [positions, source], upstream)

    return step


def time_queued(work: Callable[[], object], wait: Callable[[], None] = timing.wait) -> float:
    calls = _CALLS if timing.on_gpu() else 1
    return timing.milliseconds(functools.partial(timing.repeat, work, calls), calls, wait)


def peak_mebibytes(work: Callable[[], object]) -> float:
    tf.config.experimental.reset_memory_stats("GPU:0")
    before = tf.config.experimental.get_memory_info("GPU:0")["current"]
    work()
    return (tf.config.experimental.get_memory_info("GPU:0")["peak"] - before) / 2**20


def fragments_of(scene: Scene, engine: str) -> glr.Fragments:
    return glr.rasterize(scene.positions, scene.triangles, (scene.side, scene.side), engine=engine)


def agreement(who: str, is_equal: np.ndarray, least: float) -> float:
    """Return the percentage, which must show that two renderers draw the same picture."""
    if (percent := 100 * float(np.mean(is_equal))) < least:
        raise RuntimeError(f"{who} agrees with compute on only {percent:.3f}% of the pixels")
    return percent


def measure_compute(scene: Scene) -> dict[tuple[str, str], float]:
    found = {
        ("rasterize", "`compute`"): time_rasterize(scene, "compute"),
        ("rasterize", "`compute` under XLA"): time_rasterize(scene, "compute", xla=True),
        ("rasterize", "`compute`, eager"): time_eagerly(scene),
        ("rasterize", "writing the output"): time_writing(scene),
    }
    found["times the floor", "`compute`"] = (
        found["rasterize", "`compute`"] / found["rasterize", "writing the output"]
    )
    for table, textured in (("step", False), ("textured step", True)):
        step = training_step(scene, "compute", textured=textured)
        found[table, "`compute`"] = time_queued(step)
        if not timing.on_gpu():
            continue
        found[f"{table}, peak MiB", "`compute`"] = peak_mebibytes(step)
        found[table, "`compute`, eager"] = time_queued(step.python_function)
        if not textured:
            found[table, "`compute`, concrete function"] = time_queued(step.get_concrete_function())
        found[table, "`compute` under XLA"] = time_queued(
            training_step(scene, "compute", textured=textured, xla=True)
        )
        tf.config.experimental.enable_op_determinism()
        found[table, "`compute`, deterministic"] = time_queued(step)
        disable_op_determinism()
    return found


def measure_gl(scene: Scene) -> dict[tuple[str, str], float]:
    same = fragments_of(scene, "gl").triangle_id == fragments_of(scene, "compute").triangle_id
    return {
        ("rasterize", "`gl`"): time_rasterize(scene, "gl"),
        ("step", "`gl`"): time_queued(training_step(scene, "gl", textured=False)),
        ("% of pixels like `compute`", "`gl`, by id"): agreement("gl", same, 99.95),
    }


def measure_nvdiffrast(scene: Scene) -> dict[tuple[str, str], float]:
    from benchmarks.nvdiffrast_peer import Peer

    peer = Peer(scene)
    # It snaps to a coarser grid, so along edges it shows a neighbouring triangle.
    same = np.abs(peer.depth() - fragments_of(scene, "compute").depth.numpy()) < 0.005
    found = {
        ("rasterize", "nvdiffrast"): time_queued(peer.rasterize, peer.wait),
        ("% of pixels like `compute`", "nvdiffrast, by depth"): agreement("nvdiffrast", same, 99),
    }
    for table, textured in (("step", False), ("textured step", True)):
        step = functools.partial(peer.step, textured=textured)
        found[table, "nvdiffrast"] = time_queued(step, peer.wait)
        found[f"{table}, peak MiB", "nvdiffrast"] = peer.peak_mebibytes(step)
    return found


def measure_moderngl(scene: Scene) -> dict[tuple[str, str], float]:
    from benchmarks.moderngl_peer import Peer

    glr.release()
    device = native.egl_device_for(0 if timing.on_gpu() else native.HOST)
    peer = Peer(device.index, scene.positions, scene.triangles, scene.side)
    time = timing.milliseconds(peer.draw)
    peer.close()
    same = fragments_of(scene, "compute").triangle_id.numpy() == peer.triangle_id()
    return {
        ("rasterize", "moderngl, read back"): time,
        ("% of pixels like `compute`", "moderngl, by id"): agreement("moderngl", same, 99.95),
    }


def measure_growth(figures: Figures) -> None:
    """How many times longer the work takes with ten times the triangles, or the pixels."""
    for name, (rings, segments, batch, side) in MESH_SCENES.items():
        finer = (round(rings * 10**0.5), round(segments * 10**0.5)) if segments else (10 * rings, 0)
        scenes = {
            "triangles": (*finer, batch, side),
            "pixels": (rings, segments, batch, round(side * 10**0.5)),
        }
        for what, sizes in scenes.items():
            scene = mesh_scenes.synthetic(*sizes)
            times = {
                "rasterize": time_rasterize(scene, "compute"),
                "step": time_queued(training_step(scene, "compute", textured=False)),
            }
            for table, time in times.items():
                figures["times as long"][f"{table}, 10 x the {what}"][name] = (
                    time / figures[table]["`compute`"][name]
                )


def main() -> None:
    measures = {
        "compute": measure_compute,
        "nvdiffrast": measure_nvdiffrast,
        "gl": measure_gl,
        "moderngl": measure_moderngl,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spot", type=Path, help="spot_triangulated.obj, for one more scene")
    parser.add_argument("--skip", nargs="+", default=[], choices=[*list(measures)[1:], "growth"])
    options = parser.parse_args()
    timing.start()

    def batch_of(wanted: int) -> int:
        return wanted if timing.on_gpu() else min(wanted, _LARGEST_CPU_BATCH)

    scenes = {
        name: mesh_scenes.synthetic(rings, segments, batch_of(batch), side)
        for name, (rings, segments, batch, side) in MESH_SCENES.items()
    }
    scenes["room"] = mesh_scenes.room(batch_of(8))
    if options.spot:
        scenes["Spot"] = mesh_scenes.from_file(options.spot, batch_of(16))

    figures: Figures = defaultdict(lambda: defaultdict(dict))
    # One renderer after the other: on NVIDIA's driver, taking turns slows the draws.
    for renderer, measure in measures.items():
        is_there = renderer in ("compute", "gl") or importlib.util.find_spec(renderer)
        if renderer in options.skip or not is_there:
            continue
        for name, scene in scenes.items():
            for (table, row), figure in measure(scene).items():
                figures[table][row][name] = figure
    if timing.on_gpu() and "growth" not in options.skip:
        measure_growth(figures)
    for table, rows in figures.items():
        is_time = table in ("rasterize", "step", "textured step")
        timing.print_table(
            rows, f"{table}, ms" if is_time else table, list(MESH_SCENES) if is_time else ()
        )


if __name__ == "__main__":
    main()
