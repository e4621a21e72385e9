"""What the GL engine keeps between calls and threads."""

import os
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.processes import in_new_process
from support.scenes import BIG, ONE, soup

POSITIONS, TRIANGLES = soup(0, batch=(7,))


def draw(size=(32, 32)):
    return glr.rasterize(POSITIONS, TRIANGLES, size, engine="gl").barycentrics.numpy()


def changes(action):
    before = glr.stats()
    action()
    return {name: n - before[name] for name, n in glr.stats().items() if n != before[name]}


def test_a_repeated_shape_creates_nothing(on_gpu):
    draw()
    copied = 7 * (32 * 32 * 4 + 36 * 16 + 12 * 12)  # Ids back; positions and triangles in.
    assert changes(draw) == {"gl_draws": 1} | (
        {} if on_gpu else {"host_copy_bytes": copied, "cpu_calls": 1}
    )


def test_release_frees_everything_and_the_next_call_works():
    glr.release()
    in_buffers = glr.stats()["registrations"] - glr.stats()["unregistrations"]  # Of other tests.
    wanted = draw()
    assert glr.stats()["target_bytes"] > 0
    glr.release()
    stats = glr.stats()
    assert stats["live_targets"] == stats["target_bytes"] == 0
    assert stats["registrations"] - stats["unregistrations"] <= in_buffers
    np.testing.assert_array_equal(draw(), wanted)


def test_many_shapes_stay_within_the_budget():
    glr.release()
    glr.set_cache_budget(1_000_000)
    for side in range(20, 80):
        draw((side, side))
        assert 0 < glr.stats()["target_bytes"] <= 1_000_000


def test_a_batch_beyond_the_budget_is_sliced():
    wanted = draw()
    glr.set_cache_budget(0)
    assert changes(lambda: np.testing.assert_array_equal(draw(), wanted))["gl_draws"] == 7


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def check_threads():
    @tf.function
    def paint(positions, color):
        fragments = glr.rasterize(positions, ONE, (64, 64), engine="gl")
        return glr.interpolate(tf.fill([3, 1], color), fragments), fragments.depth

    errors = {}

    def work(index):
        z = index / 2000
        image, depth = paint(np.float32(np.add(BIG, [0, 0, z, 0])), np.array(z, np.float32))
        errors[index] = max(np.abs(image - z).max(), np.abs(depth - z).max())

    work(0)
    for first in range(0, 2000, 8):
        threads = [threading.Thread(target=work, args=[first + i]) for i in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if first == 400:
            warm = resident_bytes()
    assert len(errors) == 2000
    assert max(errors.values()) < 1e-6
    assert glr.stats()["contexts"] == glr.stats()["targets_created"] == 1
    assert resident_bytes() - warm < 16 << 20  # A target for each thread would take 50 MiB.


def test_two_thousand_threads_share_one_context():
    in_new_process(check_threads)


@pytest.mark.host
def test_calls_on_cpu_tensors_are_counted_for_both_engines(engine):
    before = glr.stats()["cpu_calls"]
    with tf.device("CPU:0"):
        glr.rasterize(BIG, ONE, (4, 4), engine=engine)
    assert glr.stats()["cpu_calls"] == before + 1
