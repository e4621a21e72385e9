"""Times `render_splats` under XLA, and compares it with gsplat where that can be imported."""

import argparse
import functools
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing, workloads
from benchmarks.workloads import SPLAT_FIELDS, SPLAT_PLANES

CAPTURE_SIZE = (1080, 1920)

Scene = dict[str, np.ndarray]


def capture(path: Path, height: int, width: int) -> Scene:
    """A file, from a little above, and so near that most of its Gaussians just fit the height."""
    splats = glr.io.load_splats(path)
    centre = np.median(splats.means, axis=0)
    radius = np.quantile(np.linalg.norm(splats.means - centre, axis=-1), 0.95)
    view = np.eye(4)
    view[:3, :3] = glr.cameras.rotation([0.4, 0, 0])
    view[:3, 3] = (0, 0, 2.2 * radius) - view[:3, :3] @ centre
    lens = [[1.1 * height, 0, width / 2], [0, 1.1 * height, height / 2], [0, 0, 1]]
    scene = {name: getattr(splats, name) for name in SPLAT_FIELDS} | {"colors": splats.harmonics}
    scene = {name: array[None] for name, array in (scene | {"view": view}).items()}
    return {name: np.asarray(array, np.float32) for name, array in (scene | {"K": lens}).items()}


def scenes(files: list[Path]) -> Iterator[tuple[str, Scene, tuple[int, int]]]:
    """Without a GPU, the large ones are left out."""
    for name, (count, *batch, height, width, color) in workloads.SPLAT_SCENES.items():
        if timing.on_gpu() or count < 10**6:
            scene = workloads.splat_scene(count, batch[0], batch[1], height, width, color, 41)
            yield name, scene, (height, width)
    for path in files:
        yield path.name.partition(".")[0], capture(path, *CAPTURE_SIZE), CAPTURE_SIZE


def calls(scene: Scene, upstream: np.ndarray) -> list[Callable[[], Any]]:
    """Return the forward call, and one that gives the gradients of the five fields."""
    size, view = upstream.shape[1:3], scene["view"]
    lens = scene["K"] - np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]], np.float32)
    camera = glr.cameras.from_opencv(lens, view[:, :3, :3], view[:, :3, 3], size, *SPLAT_PLANES)
    fields, above = [tf.Variable(scene[name]) for name in SPLAT_FIELDS], tf.Variable(upstream)
    kind = "harmonics" if scene["colors"].ndim == 4 else "colors"
    splats = glr.Splats(**dict(zip((*SPLAT_FIELDS[:4], kind), fields, strict=True)))

    def draw() -> tf.Tensor:
        return glr.render_splats(splats, camera, size)["color"]

    def step() -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            image = draw()
        return tape.gradient(image, fields, above.value())

    return [tf.function(each, jit_compile=True, autograph=False) for each in (draw, step)]


def mebibytes(call: Callable[[], Any]) -> float:
    tf.config.experimental.reset_memory_stats("GPU:0")
    before = tf.config.experimental.get_memory_info("GPU:0")["current"]
    call()
    return (tf.config.experimental.get_memory_info("GPU:0")["peak"] - before) / 2**20


def percent_apart(ours: Any, theirs: Any) -> float:
    wanted = theirs.detach().cpu().numpy().ravel()
    return float(100 * np.linalg.norm(ours.numpy().ravel() - wanted) / np.linalg.norm(wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="captures to time as well")
    files = parser.parse_args().files
    timing.start()
    has_peer = timing.on_gpu() and importlib.util.find_spec("gsplat") is not None
    times = 10 if timing.on_gpu() else 1
    rows: dict[str, dict[str, float]] = {}
    differences: dict[str, dict[str, float]] = {}

    def note(row: str, column: str, value: float) -> None:
        rows.setdefault(row, {})[column] = value

    for name, scene, size in scenes(files):
        shape = (len(scene["means"]) * len(scene["view"]), *size, scene["colors"].shape[-1])
        upstream = np.random.default_rng(0).random(shape, np.float32)
        ours = calls(scene, upstream)
        if has_peer:
            from benchmarks import gsplat_peer as peer

            modes = [peer.calls(scene, upstream, SPLAT_PLANES, packed) for packed in (False, True)]
            pairs = zip([ours[0](), *ours[1]()], [modes[0][0](), *modes[0][1]()], strict=True)
            for part, pair in zip(("picture", *SPLAT_FIELDS), pairs, strict=True):
                differences.setdefault(part, {})[name] = percent_apart(*pair)
        for i, job in enumerate(("forward", "with gradients")):
            note(
                job,
                name,
                timing.milliseconds(functools.partial(timing.repeat, ours[i], times), times),
            )
            if has_peer:
                works = [functools.partial(timing.repeat, mode[i], times) for mode in modes]
                took = [peer.milliseconds(work, times) for work in works]
                faster = modes[int(np.argmin(took))]
                note(f"gsplat, {job}", name, min(took))
                note(f"times as fast, {job}", name, min(took) / rows[job][name])
        if timing.on_gpu():
            note("peak MiB", name, mebibytes(ours[1]))
        if has_peer:
            note("gsplat's peak MiB", name, peer.mebibytes(faster[1]))
    timing.print_table(rows)
    if differences:
        timing.print_table(differences, "% from gsplat")


if __name__ == "__main__":
    main()
