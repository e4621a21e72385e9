"""Times `rasterize` on each mesh scene, beside moderngl with a read-back if that is installed."""

import importlib.util
from collections import defaultdict

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing
from benchmarks.workloads import MESH_SCENES, mesh_scene
from tf_glrender._library import native

_LARGEST_CPU_BATCH = 4


def time_ours(positions: np.ndarray, triangles: np.ndarray, side: int, *, xla: bool) -> float:
    # Calling a tf.function costs as much as a small scene, so one function makes several calls.
    # Each has an input of its own, or TensorFlow would merge them.
    calls = 10 if timing.on_gpu() else 1
    inputs = [tf.identity(positions * np.float32(1 + i / 1024)) for i in range(calls)]
    indices = tf.identity(triangles.astype(np.uint32))

    @tf.function(jit_compile=xla)
    def function(inputs: list[tf.Tensor], indices: tf.Tensor) -> list[tuple[tf.Tensor, ...]]:
        return [glr.rasterize(each, indices, (side, side), engine="gl")[:3] for each in inputs]

    function(inputs, indices)
    before = glr.stats()
    function(inputs, indices)
    after = glr.stats()
    if after["gl_draws"] - before["gl_draws"] < calls:
        raise RuntimeError("TensorFlow left out some calls, so the time would be wrong")
    if timing.on_gpu() and after["host_copy_bytes"] > before["host_copy_bytes"]:
        raise RuntimeError("the calls ran on the CPU")
    return timing.milliseconds(lambda: function(inputs, indices), calls)


def time_moderngl(positions: np.ndarray, triangles: np.ndarray, side: int) -> float:
    from benchmarks.moderngl_peer import Peer

    device = native.egl_device_for(0 if timing.on_gpu() else native.HOST)
    peer = Peer(device.index, positions, triangles, side)
    time = timing.milliseconds(peer.draw)
    peer.close()
    ours = glr.rasterize(positions, triangles, (side, side), engine="gl").triangle_id
    glr.release()
    if (share := np.mean(ours.numpy() == peer.triangle_id())) < 0.9995:
        raise RuntimeError(f"moderngl agrees on only {share:.3%} of the pixels")
    return time


def main() -> None:
    timing.start()
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    scenes = {}
    for name, (rings, segments, batch, side) in MESH_SCENES.items():
        batch = batch if timing.on_gpu() else min(batch, _LARGEST_CPU_BATCH)
        scenes[name] = (*mesh_scene(rings, segments, batch), side)
    for name, scene in scenes.items():
        rows["`rasterize` in `tf.function`"][name] = time_ours(*scene, xla=False)
        rows["`rasterize` under XLA"][name] = time_ours(*scene, xla=True)
    # One renderer after the other: on NVIDIA's driver, taking turns slows the draws.
    glr.release()
    if importlib.util.find_spec("moderngl"):
        for name, scene in scenes.items():
            rows["moderngl, read back"][name] = time_moderngl(*scene)
    timing.print_table(rows)


if __name__ == "__main__":
    main()
