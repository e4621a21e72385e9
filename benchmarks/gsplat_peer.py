"""gsplat's `rasterization`, on the scenes of `benchmarks.splats`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gsplat import rasterization

from benchmarks import timing
from benchmarks.workloads import SPLAT_FIELDS


def calls(
    scene: dict[str, np.ndarray], upstream: np.ndarray, planes: tuple[float, float], packed: bool
) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Return the forward call, and one that gives the gradients of the five fields."""
    scenes, (height, width) = len(scene["means"]), upstream.shape[1:3]
    lead = (scenes,) if scenes > 1 else ()
    fields = [
        torch.tensor(scene[x]).cuda().reshape(*lead, *scene[x].shape[1:]) for x in SPLAT_FIELDS
    ]
    views = torch.tensor(scene["view"]).cuda().expand(*lead, -1, -1, -1).contiguous()
    lenses = torch.tensor(scene["K"]).cuda().expand(*views.shape[:-2], -1, -1).contiguous()
    above = torch.tensor(upstream).cuda().reshape(*views.shape[:-2], *upstream.shape[1:])
    degree = round(scene["colors"].shape[2] ** 0.5) - 1 if scene["colors"].ndim == 4 else None
    options = {"near_plane": planes[0], "far_plane": planes[1], "sh_degree": degree}
    watched = [field.detach().requires_grad_() for field in fields]

    def draw(means: Any, scales: Any, rotations: Any, *looks: Any) -> Any:
        camera = views, lenses, width, height
        return rasterization(means, rotations, scales, *looks, *camera, packed=packed, **options)[0]

    return lambda: draw(*fields), lambda: torch.autograd.grad(draw(*watched), watched, above)


def milliseconds(work: Callable[[], object], calls: int) -> float:
    return timing.milliseconds(work, calls, torch.cuda.synchronize)


def mebibytes(call: Callable[[], object]) -> float:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return (torch.cuda.max_memory_allocated() - before) / 2**20
