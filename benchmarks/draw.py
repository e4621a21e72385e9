"""Times `draw` on the road scene, beside OpenCV if that is installed."""

import importlib.util
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing
from benchmarks.workloads import road_scene

BATCH, SIDE, CHANNELS = 48, 224, 25
LANE_COLOR, EDGE_COLOR = (0.1, 0.1, 0.2), (1.0, 0.9, 0.3)
GEOMETRY = ("lanes", "edges", "boxes")

Scene = dict[str, Any]


def draw(scene: Scene, box_channel: np.ndarray, engine: str) -> tf.Tensor:
    shapes = [
        glr.Polygons(scene["lanes"], color=LANE_COLOR),
        glr.Polylines(scene["edges"], color=EDGE_COLOR),
        glr.Boxes(scene["boxes"], channel=box_channel),
    ]
    return glr.draw(shapes, (SIDE, SIDE), channels=CHANNELS, engine=engine)


def repeated(
    scene: Scene, engine: str, *, backward: bool = False, xla: bool = False
) -> tuple[Callable[[], Any], int]:
    """Return a function that makes several calls, each with inputs of its own, and their number."""
    calls = 10 if timing.on_gpu() else 1
    inputs = [{name: tf.identity(scene[name] + i / 64) for name in GEOMETRY} for i in range(calls)]
    upstream = tf.random.normal([BATCH, SIDE, SIDE, CHANNELS]) if backward else None

    def step(geometry: Scene, upstream: tf.Tensor | None) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(geometry)
            image = draw(geometry, scene["box_channel"], engine)
        return image if upstream is None else (image, tape.gradient(image, geometry, upstream))

    function = tf.function(
        lambda inputs, upstream: [step(each, upstream) for each in inputs], jit_compile=xla
    )
    return lambda: function(inputs, upstream), calls


def draw_with_opencv(scene: Scene, pool: ThreadPoolExecutor) -> np.ndarray:
    """Antialiased uint8 planes, which is all that OpenCV antialiases, and then the float tensor."""
    import cv2

    result = np.empty((BATCH, SIDE, SIDE, CHANNELS), np.float32)
    x, y, length, width, yaw = np.moveaxis(scene["boxes"][..., None], -2, 0)
    corners = length * [-0.5, 0.5, 0.5, -0.5] + 1j * width * [-0.5, -0.5, 0.5, 0.5]
    corners = x + 1j * y + corners * np.exp(1j * yaw)
    boxes = np.stack([corners.real, corners.imag], -1)
    members = [scene["box_channel"] == channel for channel in range(3, CHANNELS)]
    options: dict[str, Any] = {"lineType": cv2.LINE_AA, "shift": 8}

    def fixed(points: np.ndarray) -> list[np.ndarray]:
        return list(((points - 0.5) * 256).astype(np.int32))

    def one(image: int) -> None:
        road = np.zeros((SIDE, SIDE, 3), np.uint8)
        planes = np.zeros((CHANNELS - 3, SIDE, SIDE), np.uint8)
        # One call for several polygons would leave holes where they overlap.
        for lane in fixed(scene["lanes"][image]):
            cv2.fillPoly(road, [lane], [255 * c for c in LANE_COLOR], **options)
        cv2.polylines(
            road, fixed(scene["edges"][image]), False, [255 * c for c in EDGE_COLOR], **options
        )
        for plane, member in zip(planes, members, strict=True):
            for box in fixed(boxes[image, member]):
                cv2.fillConvexPoly(plane, box, [255], **options)
        np.multiply(cv2.merge([road, *planes]), np.float32(1 / 255), out=result[image])

    list(pool.map(one, range(BATCH)))
    return result


def time_opencv(scene: Scene, threads: int) -> float:
    import cv2

    cv2.setNumThreads(1)
    with ThreadPoolExecutor(threads) as pool:
        theirs = draw_with_opencv(scene, pool)
        time = timing.milliseconds(lambda: draw_with_opencv(scene, pool))
    ours = draw(scene, scene["box_channel"], "compute").numpy()
    if np.corrcoef(ours[0].reshape(-1), theirs[0].reshape(-1))[0, 1] < 0.8:
        raise RuntimeError("OpenCV drew another picture")
    print(
        f"OpenCV's boxes have {theirs[..., 3:].sum() / ours[..., 3:].sum():.2f} times the area.\n"
    )
    return time


def scratch_mebibytes(scene: Scene, *, backward: bool) -> float:
    """The most that a call holds on the GPU, beyond what it returns."""
    geometry = {name: tf.identity(scene[name]) for name in GEOMETRY}
    with tf.GradientTape() as tape:
        tape.watch(geometry)
        tf.config.experimental.reset_memory_stats("GPU:0")
        image = draw(geometry, scene["box_channel"], "compute")
    if backward:
        tf.config.experimental.reset_memory_stats("GPU:0")
        tape.gradient(image, geometry, image)
    memory = tf.config.experimental.get_memory_info("GPU:0")
    return (memory["peak"] - memory["current"]) / 2**20


def main() -> None:
    timing.start()
    scene = road_scene(BATCH)
    crowded = {
        name: np.concatenate(
            [road_scene(BATCH, seed)[name] for seed in range(10)], axis=int(name in GEOMETRY)
        )
        for name in scene
    }
    empty = {name: scene[name][:, :0] for name in GEOMETRY} | {"box_channel": np.int32(0)}
    if timing.on_gpu():
        tf.zeros([2**30])  # From a small pool, the allocator would hand out more than is asked for.
        forward, backward = (scratch_mebibytes(scene, backward=each) for each in (False, True))
        output = 4 * BATCH * SIDE * SIDE * CHANNELS / 2**20
        print(
            f"Scratch: {forward:.0f} MiB forward, {backward:.0f} backward. Output: {output:.0f}.\n"
        )
    times = {}
    if importlib.util.find_spec("cv2"):
        threads = len(os.sched_getaffinity(0))
        times[f"OpenCV, CPU threads: {threads}"] = time_opencv(scene, threads)
    times |= {
        "`compute`": timing.milliseconds(*repeated(scene, "compute")),
        "`compute` under XLA": timing.milliseconds(*repeated(scene, "compute", xla=True)),
        "`compute`, forward and backward": timing.milliseconds(
            *repeated(scene, "compute", backward=True)
        ),
        "`compute`, ten times the shapes": timing.milliseconds(*repeated(crowded, "compute")),
        "`gl`": timing.milliseconds(*repeated(scene, "gl")),
        "`gl`, no shapes": timing.milliseconds(*repeated(empty, "gl")),
    }
    print("| | ms a batch | rasters a second |\n|---|--:|--:|")
    for name, time in times.items():
        print(f"| {name} | {time:.{2 if time < 10 else 1}f} | {1000 * BATCH / time:,.0f} |")


if __name__ == "__main__":
    main()
