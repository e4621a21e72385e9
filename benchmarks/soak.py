"""Trains at one shape for many steps, and prints step time, memory and counters as it goes."""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

import tensorflow as tf

import tf_glrender as glr
from benchmarks import timing
from benchmarks.workloads import MESH_SCENES, mesh_scene

_REPORTS = 5


def host_mebibytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def free_gpu_mebibytes() -> str:
    if not timing.on_gpu():
        return "-"
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    return subprocess.check_output(query, text=True).split()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--scene", choices=MESH_SCENES, default="small")
    options = parser.parse_args()
    timing.start()
    rings, segments, batch, side = MESH_SCENES[options.scene]
    start, triangles = mesh_scene(rings, segments, batch)
    positions, colors = tf.Variable(start), tf.Variable(start[0, :, :3])

    @tf.function
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            fragments = glr.rasterize(positions, triangles, (side, side), engine="gl")
            loss = tf.reduce_mean(tf.square(glr.interpolate(colors, fragments) - 0.5))
        variables = [positions, colors]
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(1e-3 * gradient)
        return loss

    def timed_step() -> float:
        begin = time.perf_counter()
        step().numpy()
        return 1000 * (time.perf_counter() - begin)

    step()
    print("| steps | median ms | free GPU MiB | host MiB | registrations | host_copy_bytes |")
    print("|--:" * 6 + "|")
    window = max(options.steps // _REPORTS, 1)
    for done in range(window, options.steps + 1, window):
        median = statistics.median(timed_step() for _ in range(window))
        stats = glr.stats()
        print(
            f"| {done} | {median:.2f} | {free_gpu_mebibytes()} | {host_mebibytes()} "
            f"| {stats['registrations']} | {stats['host_copy_bytes']} |"
        )


if __name__ == "__main__":
    main()
