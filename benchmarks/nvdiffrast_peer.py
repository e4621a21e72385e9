"""nvdiffrast 0.4 under PyTorch, doing the same work with what it can prepare beforehand."""

from collections.abc import Callable
from typing import Any

import numpy as np
import nvdiffrast.torch as dr
import torch

from benchmarks.mesh_scenes import Scene


class Peer:
    def __init__(self, scene: Scene) -> None:
        self.context = dr.RasterizeCudaContext()
        self.size = [scene.side, scene.side]
        self.positions, self.triangles = _upload(scene.positions), _upload(scene.triangles)
        self.uv, self.upstream = _upload(scene.uv[None]), _upload(scene.noise("upstream"))
        self.colors, self.texture = (_upload(scene.noise(n)[None]) for n in ("colors", "texture"))
        self.topology = dr.antialias_construct_topology_hash(self.triangles)
        for tensor in (self.positions, self.colors, self.texture):
            tensor.requires_grad_()

    def rasterize(self) -> Any:
        with torch.no_grad():
            return dr.rasterize(self.context, self.positions, self.triangles, self.size)[0]

    def depth(self) -> np.ndarray:
        """With row 0 on top, and 1 on the background."""
        drawn = self.rasterize().flip(1)
        return torch.where(drawn[..., 3] > 0, drawn[..., 2], 1).cpu().numpy()

    def step(self, *, textured: bool) -> Any:
        drawn, steps = dr.rasterize(
            self.context, self.positions, self.triangles, self.size, grad_db=textured
        )
        if textured:
            uv, uv_steps = dr.interpolate(self.uv, drawn, self.triangles, steps, "all")
            image = dr.texture(self.texture, uv, uv_steps, filter_mode="linear-mipmap-linear")
        else:
            image, _ = dr.interpolate(self.colors, drawn, self.triangles)
        image = dr.antialias(image, drawn, self.positions, self.triangles, self.topology)
        sources = [self.positions, self.texture if textured else self.colors]
        return torch.autograd.grad(image, sources, self.upstream)

    @staticmethod
    def peak_mebibytes(work: Callable[[], object]) -> float:
        """Only PyTorch's tensors: the rasterizer's own buffers come on top."""
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 2**20

    @staticmethod
    def wait() -> None:
        torch.cuda.synchronize()


def _upload(array: np.ndarray) -> Any:
    return torch.from_numpy(np.ascontiguousarray(array)).cuda()
