"""Draws a mesh file from 64 directions in one call, and writes its normals as a contact sheet.

usage: python examples/poses.py MESH OUT.png
"""

import math
import sys

import numpy as np
from PIL import Image

import tf_glrender as glr

SIDE = 128


def main(mesh_path: str, picture_path: str) -> None:
    mesh = glr.io.load_mesh(mesh_path)
    centre = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
    radius = np.linalg.norm(mesh.vertices - centre, axis=-1).max()

    yaw, pitch = np.meshgrid(np.arange(8) * math.pi / 4, np.linspace(1.2, -1.2, 8))
    toward = np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], -1)
    camera = glr.Camera(
        glr.cameras.look_at(centre + 4 * radius * toward.reshape(64, 3), centre),
        glr.cameras.perspective(math.radians(30), 1, 2 * radius, 6 * radius),
    )
    images = glr.render_mesh(mesh, camera, (SIDE, SIDE), outputs=("normal", "mask"))

    colors = (255 * images["mask"] * (images["normal"] + 1) / 2).numpy().astype(np.uint8)
    sheet = colors.reshape(8, 8, SIDE, SIDE, 3).swapaxes(1, 2).reshape(8 * SIDE, 8 * SIDE, 3)
    Image.fromarray(sheet).save(picture_path)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
