"""A short run of benchmarks/soak.py. Its step time is left to the benchmark."""

import sys

import tf_glrender as glr
from support.processes import TESTS, in_new_process


def check_flat():
    sys.path.append(str(TESTS.parent))
    from benchmarks import soak

    glr.set_cache_budget(1 << 20)  # Less than the shapes need, so that each pass evicts.
    passes = soak.soak(count=1000, shapes=50, passes=4, batch=2, side=24)
    assert set(soak.drifts(passes)) <= {"milliseconds"}
    assert glr.stats()["targets_created"] > 4 * 50
    assert glr.stats()["target_bytes"] <= 1 << 20
    leaking = [passes[0], passes[0]._replace(host_mebibytes=1.03 * passes[0].host_mebibytes)]
    assert soak.drifts(leaking) == ["host_mebibytes"]


def test_memory_stays_flat_through_many_shapes():
    in_new_process(check_flat)
