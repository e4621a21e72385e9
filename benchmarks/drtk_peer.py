"""DRTK, doing the work of the training step in its own conventions."""

from collections.abc import Callable
from typing import Any

import drtk
import numpy as np
import torch

from benchmarks.mesh_scenes import Scene


def calls(scene: Scene) -> tuple[Any, Callable[[], Any]]:
    """Return its triangle ids, and the step."""
    x, y, z, w = np.moveaxis(scene.positions, -1, 0)
    depth = 2 + z if np.all(w == 1) else w
    side = scene.side
    pixels = np.stack([(x / w + 1) * side / 2 - 0.5, (1 - y / w) * side / 2 - 0.5, depth], -1)
    vertices = torch.tensor(pixels).cuda().requires_grad_()
    colors = torch.tensor(scene.noise("colors")[None]).cuda().requires_grad_()
    triangles = torch.tensor(scene.triangles).cuda()
    upstream = torch.tensor(scene.noise("upstream")).cuda().permute(0, 3, 1, 2).contiguous()

    def step() -> Any:
        ids = drtk.rasterize(vertices, triangles, side, side)
        _, weights = drtk.render(vertices, triangles, ids)
        image = drtk.interpolate(colors.expand(len(pixels), -1, -1), triangles, ids, weights)
        image = image * (ids != -1)[:, None]
        image = drtk.edge_grad_estimator(vertices, triangles, weights, image, ids)
        return torch.autograd.grad(image, [vertices, colors], upstream)

    return drtk.rasterize(vertices, triangles, side, side), step
