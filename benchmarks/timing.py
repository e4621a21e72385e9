"""How every benchmark takes a time, and names the machine.

Only what needs TensorFlow imports it.
"""

import ctypes
import os
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

_WARM_UPS, _LEAST_RUNS, _LEAST_SECONDS = 2, 5, 0.1


def on_gpu() -> bool:
    import tensorflow as tf

    return bool(tf.config.list_physical_devices("GPU"))


def start() -> None:
    """Leave GPU memory for the peers, and print what is being measured."""
    import tensorflow as tf

    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    name_the_machine()


def name_the_machine() -> None:
    import tensorflow as tf

    if on_gpu():
        gpu = tf.config.list_physical_devices("GPU")[0]
        machine = tf.config.experimental.get_device_details(gpu)["device_name"]
    else:
        names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        machine = f"{len(os.sched_getaffinity(0))} x {names[0]}" if names else platform.machine()
    print(f"{machine}, TensorFlow {tf.__version__}\n")


def host_mebibytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


class _HeapCounts(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_uint * 10),)


def heap_mebibytes() -> float:
    """What glibc's malloc has handed out and not got back, touched or not. It wraps at 4 GiB."""
    read = ctypes.CDLL("libc.so.6").mallinfo
    read.restype = _HeapCounts
    counts = read().counts
    in_own_mappings, in_arenas = counts[4], counts[7]
    return (in_own_mappings + in_arenas) / 2**20


def free_gpu_mebibytes() -> int:
    """Of the first card, or 0 without one."""
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query, text=True).split()[0]) if on_gpu() else 0


def wait() -> None:
    import tensorflow as tf

    tf.test.experimental.sync_devices()


def repeat(call: Callable[[], object], times: int) -> None:
    for _ in range(times):
        call()


def milliseconds(
    work: Callable[[], object], calls: int = 1, wait: Callable[[], None] = wait
) -> float:
    """The median wall time of one of the `calls` that `work` makes, with the GPU's part done."""
    times: list[float] = []
    while len(times) < _WARM_UPS + _LEAST_RUNS or sum(times[_WARM_UPS:]) < _LEAST_SECONDS:
        wait()
        begin = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - begin)
    return 1000 * statistics.median(times[_WARM_UPS:]) / calls


def print_table(
    rows: dict[str, dict[str, float]], title: str = "ms a call", mean_of: Sequence[str] = ()
) -> None:
    """Print Markdown. The first row names the columns. Some may get a geometric mean."""
    if mean_of:
        rows = {
            name: row | {"mean": statistics.geometric_mean(row[c] for c in mean_of)}
            for name, row in rows.items()
        }
    columns = list(next(iter(rows.values())))
    print(f"| {title} |", " | ".join(columns), "|")
    print("|---" + "|--:" * len(columns) + "|")
    for name, row in rows.items():
        figures = (
            f"{row[c]:.{3 if row[c] < 1 or '%' in title else 2 if row[c] < 10 else 1}f}"
            for c in columns
        )
        print(f"| {name} |", " | ".join(figures), "|")
    print()
