"""The lit training step with nvdiffrast 0.4, shaded by PyTorch's ops."""

from typing import Any

import numpy as np
import nvdiffrast.torch as dr
import torch
from torch.nn.functional import normalize, pad

import tf_glrender as glr
from benchmarks import scene_jobs


def _shade(albedo: Any, position: Any, normal: Any, lamp: Any, eyes: Any, mask: Any) -> Any:
    normal, offset = normalize(normal, dim=-1), lamp - position
    toward_lamp = normalize(offset, dim=-1)
    half_way = normalize(toward_lamp + normalize(eyes - position, dim=-1), dim=-1)
    arriving = 9 * (normal * toward_lamp).sum(-1, True).relu() / offset.square().sum(-1, True)
    lobe = 5 * (normal * half_way).sum(-1, True).clamp(min=1e-12) ** 32
    return mask * (albedo * (arriving + 0.2) + 0.2 * (arriving * lobe + 0.2))


def lit(mesh: glr.Mesh, batch: int, side: int, is_compiled: bool) -> scene_jobs.Job:
    def upload(array: Any, dtype: Any = np.float32) -> Any:
        return torch.from_numpy(np.array(array, dtype)).cuda()

    eyes, camera = scene_jobs.Orbit.of(batch, 3)
    starts = mesh.vertices, scene_jobs.noise(1, 1024, 1024, 3), scene_jobs.LAMP
    vertices, texture, lamp = sources = [upload(each).requires_grad_() for each in starts]
    triangles, uv = upload(mesh.triangles, np.int32), upload(mesh.uv[None])
    to_clip, places = upload(camera.projection @ camera.view).mT, upload(eyes)[:, None, None]
    target, corners = upload(scene_jobs.noise(batch, side, side, 3)), triangles.long()
    context, topology = dr.RasterizeCudaContext(), dr.antialias_construct_topology_hash(triangles)
    shade = torch.compile(_shade) if is_compiled else _shade

    def step() -> object:
        positions = (pad(vertices, (0, 1), value=1) @ to_clip).contiguous()
        a, b, c = vertices[corners].unbind(1)
        of_faces = torch.linalg.cross(b - a, c - a).repeat_interleave(3, 0)
        normals = normalize(torch.zeros_like(vertices).index_add(0, corners.flatten(), of_faces))
        drawn, steps = dr.rasterize(context, positions, triangles, [side, side])
        lookups = dr.interpolate(uv, drawn, triangles, steps, "all")
        albedo = dr.texture(texture, *lookups, filter_mode="linear-mipmap-linear")
        position, normal = (
            dr.interpolate(x[None], drawn, triangles)[0] for x in (vertices, normals)
        )
        image = shade(albedo, position, normal, lamp, places, drawn[..., 3:].detach() > 0)
        image = dr.antialias(image, drawn, positions, triangles, topology)
        return torch.autograd.grad((image - target).square().mean(), sources)

    return step
