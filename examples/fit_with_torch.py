"""Learns the shape and colours of a lumpy ball from eight pictures of it, in PyTorch."""

import os

os.environ.setdefault("TF_GLRENDER_BACKEND", "torch")

import lumpy_ball
import torch
from lumpy_ball import CAMERA, OUTPUTS, SIZE, SPHERE, TARGET

import tf_glrender as glr


def main() -> None:
    options = lumpy_ball.parse_options(__doc__)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    sphere, triangles = (torch.tensor(x, device=device) for x in SPHERE[:2])
    camera = glr.Camera(*(torch.tensor(x, device=device) for x in CAMERA))
    target = glr.render_mesh(TARGET, camera, SIZE, outputs=OUTPUTS)

    radii = torch.ones_like(sphere[:, :1], requires_grad=True)
    colors = torch.full_like(sphere, 0.5, requires_grad=True)
    optimizer = torch.optim.Adam([radii, colors], 0.02)

    def draw() -> tuple[torch.Tensor, torch.Tensor]:
        mesh = glr.Mesh(sphere * radii, triangles, colors)
        images = glr.render_mesh(mesh, camera, SIZE, outputs=OUTPUTS)
        loss = 5 * glr.meshes.laplacian(mesh).square().mean()
        for name in OUTPUTS:
            loss = loss + (images[name] - target[name]).square().mean()
        return loss, images["color"]

    first_loss, before = draw()
    for _ in range(options.steps):
        optimizer.zero_grad()
        draw()[0].backward()
        optimizer.step()
    loss, after = draw()
    rows = [images.numpy(force=True) for images in (before, after, target["color"])]
    lumpy_ball.report(rows, first_loss.item(), loss.item(), options.output)


if __name__ == "__main__":
    main()
