"""Whole shaders draw alike on both engines, and have the gradients of GL's picture."""

import numpy as np
import pytest

from own_gl.differences import errors_of_gradients
from own_gl.specimens import SPECIMENS

pytestmark = pytest.mark.filterwarnings("error:.*another picture")


@pytest.mark.parametrize("name", SPECIMENS)
def test_both_engines_draw_the_same(name, on_gpu):
    specimen = SPECIMENS[name]
    drawn, computed = (specimen.draw(specimen.inputs, engine=x).numpy() for x in ("gl", "compute"))
    assert drawn.std() > 0.01
    # A GPU weighs texels in 8 bits, and each driver has its own way to a mip map's level.
    is_rough = on_gpu or name == "mipmapped_plane"
    np.testing.assert_allclose(computed, drawn, atol=(2e-2 if is_rough else 5e-4) * drawn.max())


@pytest.mark.parametrize("name", SPECIMENS)
def test_the_gradient_is_that_of_the_picture(name, on_gpu):
    specimen = SPECIMENS[name]
    errors = errors_of_gradients(specimen.draw, specimen.inputs, specimen.step)
    if on_gpu and name == "mipmapped_plane":
        del errors["level"]  # NVIDIA's picture is not linear from one mip map to the next.
    assert all(error < (0.1 if on_gpu else 0.03) for error in errors.values()), errors
