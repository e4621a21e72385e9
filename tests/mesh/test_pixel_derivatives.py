import numpy as np
import pytest

import tf_glrender as glr
from mesh import reference
from support import scenes
from support.scenes import assert_close, gradients

SIZE = (12, 16)


@pytest.mark.parametrize("behind", [False, True])
def test_values_and_gradients_match_the_reference(run, engine, behind):
    rng = np.random.default_rng(0)
    positions, triangles = scenes.soup(1, 5, behind=behind)
    attributes, own = np.float32(rng.normal(size=(7, 2))), rng.integers(0, 7, (5, 3))
    ids = reference.visible_triangles(positions, triangles, SIZE)
    clear = reference.is_clear_cut(positions, triangles, SIZE)[..., None, None]
    weights = np.float32(rng.normal(size=(*SIZE, 2, 2)) * clear)

    def wanted(positions, attributes):
        def seen_from(right, down):
            hits = reference.resolve(positions, triangles, ids, right, down)
            return reference.interpolate(attributes, own, hits)

        steps = [(seen_from(*step) - seen_from(*-step)) / 2e-4 for step in 1e-4 * np.eye(2)]
        return np.stack(steps, -1) * weights

    def function(positions, attributes):
        fragments = glr.rasterize(positions, triangles, SIZE, engine=engine)
        return glr.pixel_derivatives(attributes, fragments, own) * weights

    assert_close(run(function, positions, attributes), wanted(positions, attributes))
    actual = run(gradients(function), positions, attributes)
    differences = reference.finite_differences
    assert_close(
        actual[0], differences(lambda p: wanted(p, attributes).sum(), positions, 1e-4), 1e-3
    )
    assert_close(
        actual[1], differences(lambda a: wanted(positions, a).sum(), attributes, 1e-2), 1e-3
    )


def test_a_step_is_one_pixel_right_or_down(engine):
    fragments = glr.rasterize([scenes.BIG, scenes.GOOD], scenes.ONE, SIZE, engine=engine)
    steps = glr.pixel_derivatives(scenes.BIG[:, :2], fragments).numpy()
    assert_close(steps[0], np.broadcast_to([[2 / 16, 0], [0, -2 / 12]], steps.shape[1:]))
    assert not steps[1][fragments.triangle_id[1] < 0].any()
