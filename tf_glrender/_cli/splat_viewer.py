"""Shows Gaussians upright, from where most of them fill the picture."""

from collections.abc import Sequence

import numpy as np

import tf_glrender as glr
from tf_glrender._cli import viewer

_BACKGROUND = (0.11, 0.12, 0.15)
_UPRIGHT = np.array([1.0, -1.0, -1.0])  # In a file, y points down and z away.
_STRAY_SHARE = 0.02  # Captures have stray Gaussians, and a sky, far from their subject.
_STRAY_FACTOR = 1.5


def show(splats: glr.Splats, size: Sequence[int]) -> np.ndarray:
    """Return sRGB [H,W,3]."""
    shows = np.isfinite(splats.means + splats.scales).all(axis=-1) & (splats.opacities >= 1 / 255)
    if not shows.any():
        raise ValueError("all of the Gaussians are clear, so there is nothing to draw")
    centres, reach = splats.means[shows].astype(float), splats.scales[shows].max(axis=-1)
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=-1) + reach
    is_near = distances <= _STRAY_FACTOR * np.quantile(distances, 1 - _STRAY_SHARE)
    centres, reach = centres[is_near] * _UPRIGHT, reach[is_near, None]
    camera = viewer.frame(np.concatenate([centres - reach, centres + reach]), size, depth=1e4)
    camera = camera._replace(view=camera.view @ np.diag([*_UPRIGHT, 1]))
    return np.asarray(glr.render_splats(splats, camera, size, background=_BACKGROUND)["color"])
