"""How every benchmark takes a time, and names the machine."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

REPEATS = 5


def on_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def start() -> None:
    """Leave GPU memory for the peers, and print what is being measured."""
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    if on_gpu():
        gpu = tf.config.list_physical_devices("GPU")[0]
        machine = tf.config.experimental.get_device_details(gpu)["device_name"]
    else:
        names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        machine = f"{len(os.sched_getaffinity(0))} x {names[0]}" if names else platform.machine()
    print(f"{machine}, TensorFlow {tf.__version__}\n")


def milliseconds(work: Callable[[], object], calls: int = 1) -> float:
    """The median wall time of one of the `calls` that `work` makes, with the GPU's part done."""
    times = []
    for _ in range(2 + REPEATS):
        tf.test.experimental.sync_devices()
        begin = time.perf_counter()
        work()
        tf.test.experimental.sync_devices()
        times.append(time.perf_counter() - begin)
    return 1000 * statistics.median(times[2:]) / calls


def print_table(rows: dict[str, dict[str, float]]) -> None:
    """Print Markdown. The first row names the columns."""
    columns = list(next(iter(rows.values())))
    print("| ms a call |", " | ".join(columns), "|")
    print("|---" + "|--:" * len(columns) + "|")
    for name, row in rows.items():
        figures = (f"{row[column]:.{2 if row[column] < 10 else 1}f}" for column in columns)
        print(f"| {name} |", " | ".join(figures), "|")
