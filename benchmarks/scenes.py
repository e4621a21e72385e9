"""Times whole jobs with render_mesh, beside nvdiffrast if it can be imported, and their growth."""

import argparse
import importlib.util
from collections.abc import Callable

import tensorflow as tf

import tf_glrender as glr
from benchmarks import scene_jobs as jobs
from benchmarks import timing

_QUEUED = 10


def time_of(job: jobs.Job, wait: Callable[[], None] = timing.wait) -> float:
    calls = _QUEUED if timing.on_gpu() else 1

    def work() -> None:
        for _ in range(calls):
            job()

    return timing.milliseconds(work, calls, wait)


def memory_of(job: jobs.Job) -> float:
    tf.config.experimental.reset_memory_stats("GPU:0")
    before = tf.config.experimental.get_memory_info("GPU:0")["current"]
    job()
    return (tf.config.experimental.get_memory_info("GPU:0")["peak"] - before) / 2**20


def compiled(job: jobs.Job, with_xla: bool = True) -> jobs.Job:
    return tf.function(job, jit_compile=with_xla, autograph=False)


def measure(job: jobs.Job) -> dict[str, float]:
    modes = {"eager": job, "`tf.function`": compiled(job, False), "XLA": compiled(job)}
    figures = {name: time_of(each) for name, each in modes.items()}
    return figures | ({"peak MiB": max(map(memory_of, modes.values()))} if timing.on_gpu() else {})


def measure_nvdiffrast(mesh: glr.Mesh, batch: int, side: int) -> dict[str, dict[str, float]]:
    from benchmarks import nvdiffrast_lit
    from benchmarks.nvdiffrast_peer import Peer

    rows = {}
    for name, is_compiled in (("plain", False), ("with `torch.compile`", True)):
        job = nvdiffrast_lit.lit(mesh, batch, side, is_compiled)
        rows[name] = {"ms": time_of(job, Peer.wait), "peak MiB": Peer.peak_mebibytes(job)}
    return rows


def measure_growth(mesh: glr.Mesh, batch: int, side: int) -> dict[str, dict[str, float]]:
    wider, many = round(side * 10**0.5), 32 * batch
    pairs = {
        "10 x the pixels of `lit`": (jobs.lit(mesh, batch, side), jobs.lit(mesh, batch, wider)),
        "10 x the meshes of `crowd`": tuple(jobs.crowd(mesh, n, batch, side) for n in (32, 320)),
        "10 x the instances of `worlds`": tuple(jobs.worlds(n, many, 64) for n in (20, 200)),
        "10 x, with the new ones out of view": tuple(
            jobs.worlds(20, many, 64, n) for n in (0, 180)
        ),
        "one mesh cut into 40": tuple(jobs.in_pieces(mesh, n, 512) for n in (1, 40)),
    }
    rows = {}
    for name, pair in pairs.items():
        before, after = map(compiled, pair)
        rows[name] = {"time": time_of(after) / time_of(before)}
        if timing.on_gpu():
            rows[name]["memory"] = memory_of(after) / memory_of(before)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spot", help="spot_triangulated.obj, in place of a knot of its size")
    options = parser.parse_args()
    timing.start()

    mesh = glr.io.load_mesh(options.spot) if options.spot else jobs.knot(183, 16)
    batch, side = (16, 512) if timing.on_gpu() else (2, 256)
    rows = {
        "`lit`": measure(jobs.lit(mesh, batch, side)),
        "`pbr`": measure(jobs.pbr(mesh, batch, side, False)),
        "`shadowed`": measure(jobs.pbr(mesh, batch, side, True)),
        "`faces`": measure(jobs.faces(2 * batch, 224)),
        "`crowd`": measure(jobs.crowd(mesh, 32, batch, side)),
        "`worlds`": measure(jobs.worlds(20, 32 * batch**2, 64)),
    }
    timing.print_table(rows, "ms")
    if timing.on_gpu() and importlib.util.find_spec("nvdiffrast"):
        timing.print_table(measure_nvdiffrast(mesh, batch, side), "`lit` with nvdiffrast")
    timing.print_table(measure_growth(mesh, batch, side), "Times as much, under XLA")


if __name__ == "__main__":
    main()
