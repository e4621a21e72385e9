import numpy as np
import pytest

import tf_glrender as glr


@pytest.fixture
def load(save):
    def call(name, content):
        splats = glr.io.load_splats(save(name, content))
        for array in splats[0].values():
            assert array.dtype == np.float32
            assert array.flags.writeable
        return splats

    return call
