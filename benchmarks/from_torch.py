"""Times eager training steps from PyTorch on a GPU, beside the peers that can be imported."""

import functools
import importlib.util
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import tf_glrender as glr
from benchmarks import mesh_scenes, timing, workloads
from benchmarks.workloads import SPLAT_FIELDS, SPLAT_PLANES

Step = Callable[[], Any]
Table = dict[str, dict[str, float]]

_CALLS, _ROUNDS = 10, 3
_SLOW_MILLISECONDS = 10  # The host has no part in such a step, so one round will do.


def mesh_steps(scene: mesh_scenes.Scene) -> dict[str, Step]:
    arrays = scene.positions, scene.noise("colors"), scene.triangles, scene.noise("upstream")
    positions, colors, triangles, upstream = (torch.tensor(x).cuda() for x in arrays)
    sources, size = [positions.requires_grad_(), colors.requires_grad_()], (scene.side, scene.side)

    def step() -> Any:
        fragments = glr.rasterize(positions, triangles, size)
        image = glr.edge_gradients(glr.interpolate(colors, fragments), fragments)
        return torch.autograd.grad(image, sources, upstream)

    steps: dict[str, Step] = {"ours": step}
    if importlib.util.find_spec("drtk"):
        from benchmarks import drtk_peer

        ids, steps["DRTK"] = drtk_peer.calls(scene)
        if (ids == glr.rasterize(positions, triangles, size).triangle_id).float().mean() < 0.9:
            sys.exit("DRTK draws another picture")
    if importlib.util.find_spec("nvdiffrast"):
        from benchmarks.nvdiffrast_peer import Peer

        steps["nvdiffrast"] = functools.partial(Peer(scene).step, textured=False)
    return steps


def splat_steps(scene: dict[str, np.ndarray], size: tuple[int, int]) -> dict[str, Step]:
    lens, view = scene["K"] - np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]), scene["view"]
    rotation, shift = (torch.tensor(x).cuda() for x in (view[:, :3, :3], view[:, :3, 3]))
    camera = glr.cameras.from_opencv(lens, rotation, shift, size, *SPLAT_PLANES)
    fields = [torch.tensor(scene[name]).cuda().requires_grad_() for name in SPLAT_FIELDS]
    kind = "harmonics" if scene["colors"].ndim == 4 else "colors"
    shape = (len(scene["means"]) * len(view), *size, scene["colors"].shape[-1])
    upstream = np.random.default_rng(0).random(shape, np.float32)
    above = torch.tensor(upstream).cuda()

    def step() -> Any:
        splats = glr.Splats(*fields[:4], **{kind: fields[4]})
        return torch.autograd.grad(glr.render_splats(splats, camera, size)["color"], fields, above)

    steps: dict[str, Step] = {"ours": step}
    if importlib.util.find_spec("gsplat"):
        from benchmarks import gsplat_peer

        for name, packed in {"gsplat": False, "gsplat, packed": True}.items():
            steps[name] = gsplat_peer.calls(scene, upstream, SPLAT_PLANES, packed)[1]
    return steps


def measure(steps: dict[str, Step], scene: str, table: Table) -> None:
    """They take turns, because a host's speed wanders."""
    rounds: dict[str, list[float]] = defaultdict(list)
    for name in [*steps] * _ROUNDS:
        if rounds[name] and rounds[name][0] > _SLOW_MILLISECONDS:
            continue
        work = functools.partial(timing.repeat, steps[name], _CALLS)
        rounds[name].append(timing.milliseconds(work, _CALLS, torch.cuda.synchronize))
    for name, times in rounds.items():
        table.setdefault(name, {})[scene] = statistics.median(times)


def print_with_ratios(table: Table, title: str) -> None:
    ours = table["ours"]
    ratios = {
        f"times as fast as {name}": {scene: row[scene] / ours[scene] for scene in ours}
        for name, row in table.items()
        if name != "ours"
    }
    timing.print_table(table | ratios, title, list(ours))


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a GPU.")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    meshes: Table = {}
    for name, recipe in workloads.MESH_SCENES.items():
        measure(mesh_steps(mesh_scenes.synthetic(*recipe)), name, meshes)
    print_with_ratios(meshes, "mesh step, ms")
    splats: Table = {}
    for name, (count, scenes, views, height, width, color) in workloads.SPLAT_SCENES.items():
        scene = workloads.splat_scene(count, scenes, views, height, width, color, 41)
        measure(splat_steps(scene, (height, width)), name, splats)
    if packed := splats.pop("gsplat, packed", None):
        splats["gsplat"] = {name: min(x, packed[name]) for name, x in splats["gsplat"].items()}
    print_with_ratios(splats, "splat step, ms")


if __name__ == "__main__":
    main()
