"""Every test runs on the device that --device names. --full makes them slower and surer.

With KERAS_BACKEND=torch or jax only frameworks/ runs, and otherwise all the rest.
"""

import gc
import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("TF_GLRENDER_TEST_DATA", Path(__file__).parents[2] / "shared/data"))

os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_NUM_CPU_DEVICES="2")

IS_TENSORFLOW = os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow"


def pytest_ignore_collect(collection_path):
    if collection_path.parent == Path(__file__).parent and collection_path.is_dir():
        return (collection_path.name == "frameworks") == IS_TENSORFLOW or None
    return None


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu")
    parser.addoption(
        "--full", action="store_true", help="test mathematics in every mode, and train to the end"
    )


def pytest_configure(config):
    # Set before TensorFlow starts, and inherited by the processes that tests start.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on others' cores.
    if config.getoption("device") == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
        os.environ["JAX_PLATFORMS"] = "cpu"
        return
    from tf_glrender._cli.probes import find_devices

    if not any(device.is_gpu for device in find_devices()):
        raise pytest.UsageError("the framework sees no GPU; run `python -m tf_glrender doctor`")


def pytest_collection_modifyitems(config, items):
    if config.getoption("device") == "gpu":
        return
    unwanted = {"gpu"} if config.getoption("full") else {"gpu", "slow"}
    is_kept = {item: unwanted.isdisjoint(m.name for m in item.iter_markers()) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not is_kept[item]])
    items[:] = filter(is_kept.get, items)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise sweep all of TensorFlow's modules.


@pytest.fixture(scope="session")
def on_gpu(request):
    return request.config.getoption("device") == "gpu"


@pytest.fixture(autouse=True)
def _gpu_tests_stay_on_the_gpu(request, on_gpu):
    """Without this, a test could pass on a GPU machine by drawing for CPU tensors."""
    import tf_glrender as glr

    before = glr.stats()
    yield
    glr.set_cache_budget(None)
    if on_gpu and not request.node.get_closest_marker("host"):
        for counter in ("host_copy_bytes", "cpu_calls"):
            assert glr.stats()[counter] == before[counter], counter


@pytest.fixture(params=["gl", "compute"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def full(request):
    return request.config.getoption("full")


def pytest_generate_tests(metafunc):
    """Mathematics runs eagerly, since backends/test_every_op.py takes each op through the modes."""
    marks = list(metafunc.definition.iter_markers())
    is_given = any(m.name == "parametrize" and "mode" in m.args[0] for m in marks)
    if "mode" in metafunc.fixturenames and not is_given:
        is_wide = metafunc.config.getoption("full") or any(m.name == "every_mode" for m in marks)
        metafunc.parametrize("mode", ["eager", "function", "xla"] if is_wide else ["eager"])


@pytest.fixture
def run(mode):
    """run(function, *arrays) calls it in one mode, from NumPy to NumPy.

    The arrays go in as arguments, because Grappler folds an op with constant inputs on the CPU.
    """
    import tensorflow as tf

    def call(function, *arrays):
        if mode != "eager":
            function = tf.function(function, jit_compile=mode == "xla", autograph=False)
        results = function(*map(tf.constant, arrays))
        return tf.nest.map_structure(lambda t: None if t is None else t.numpy(), results)

    return call


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the sample files are not there; set TF_GLRENDER_TEST_DATA")
    return DATA
