"""tf.distribute gives the gradients of one process. Each strategy needs a process of its own."""

import json
import runpy
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support.processes import TESTS, in_new_process
from support.scenes import assert_close

EXAMPLE = TESTS.parent / "examples/distributed.py"


def two_steps(strategy, engine):
    step = runpy.run_path(EXAMPLE)["make_step"](strategy, engine)
    return np.array([step()[1] for _ in range(2)])


def check_mirrored():
    import keras

    kind = "GPU" if tf.config.list_physical_devices("GPU") else "CPU"
    half = tf.config.LogicalDeviceConfiguration(*[1024] * (kind == "GPU"))
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices(kind)[0], [half] * 2)
    strategy = tf.distribute.MirroredStrategy([f"{kind}:0", f"{kind}:1"])
    for engine in ("gl", "compute"):
        assert_close(two_steps(strategy, engine), two_steps(tf.distribute.get_strategy(), engine))

    def fit():
        boxes = keras.Variable([[8.0, 8, 6, 4, 0.3]])
        shift = keras.Input([2, 3])
        layer = glr.layers.ShapeRenderer({"a": glr.Boxes(boxes)}, (16, 16), engine="gl")
        model = keras.Model(shift, layer({"transform": shift}))
        model.compile(keras.optimizers.SGD(1.0), "mse")
        shifts = np.eye(2, 3) + np.arange(4)[:, None, None] * [0, 0, 0.3]
        model.fit(shifts, np.ones((4, 16, 16, 1)), batch_size=4, verbose=0)
        return boxes.numpy() - [8, 8, 6, 4, 0.3]

    with strategy.scope():
        mirrored = fit()
    assert_close(mirrored, fit(), 1e-3)
    with tf.device(f"{kind}:1"):
        assert glr.interop.Buffer(1, np.uint8).device.endswith(f"{kind}:1")
        assert glr.gl_function(int, (1, 1))().device.endswith(f"{kind}:1")
    assert glr.stats()["contexts"] == 2  # Logical devices share their card's, and its user GL's.
    assert (glr.stats()["host_copy_bytes"] == 0) == (kind == "GPU")


def test_two_logical_devices_mirrored():
    in_new_process(check_mirrored, TF_FORCE_GPU_ALLOW_GROWTH="false")


def run_worker(path):
    # NCCL refuses two workers on one card.
    ring = tf.distribute.experimental.CommunicationImplementation.RING
    options = tf.distribute.experimental.CommunicationOptions(implementation=ring)
    strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
    assert strategy.num_replicas_in_sync == 2
    np.save(path, [two_steps(strategy, engine) for engine in ("gl", "compute")])


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def test_two_worker_processes(tmp_path):
    cluster = {"worker": [free_address(), free_address()]}

    def work(index):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        in_new_process(
            run_worker, tmp_path / f"{index}.npy", TF_CONFIG=config, no_grpc_proxy="127.0.0.1"
        )
        return np.load(tmp_path / f"{index}.npy")

    with ThreadPoolExecutor(2) as pool:
        results = pool.map(work, range(2))
        wanted = [two_steps(tf.distribute.get_strategy(), engine) for engine in ("gl", "compute")]
        for gradients in results:
            assert_close(gradients, wanted)


def test_the_example_learns(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["distributed.py", "--steps=60"])
    runpy.run_path(EXAMPLE, run_name="__main__")
    before, _, after = capsys.readouterr().out.split()[-3:]
    assert float(after) < float(before) / 3
