"""Puts a mesh into a captured scene, so that each hides the other where it is nearer."""

import argparse
from pathlib import Path

import fitting
import numpy as np
import splat_views

import tf_glrender as glr

LIGHTS = [glr.lights.Directional((1, -2, -1), 0.8), glr.lights.Ambient(0.2)]


def render(splats: glr.Splats, mesh: glr.Mesh, camera: glr.Camera, side: int) -> np.ndarray:
    size = (side, side)
    solid = glr.render_mesh(mesh, camera, size, outputs=("color", "depth"), lights=LIGHTS)
    # Light is linear, but Gaussians are trained on photographs, and so blend in sRGB.
    behind = glr.image.to_srgb(solid["color"])
    images = glr.render_splats(splats, camera, size, background=behind, depth_limit=solid["depth"])
    return images["color"].numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splats", type=Path, help="the splat file")
    parser.add_argument("output", type=Path, help="the PNG to write")
    parser.add_argument("--mesh", help="a mesh file, with y up; by default a ball")
    parser.add_argument("--scale", type=float, default=0.25, help="of the mesh, in scene radii")
    parser.add_argument("--at", type=float, nargs=3, default=(0.3, 0, 0), help="from the centre")
    parser.add_argument("--side", type=int, default=384, help="of each view, in pixels")
    options = parser.parse_args()
    splats = glr.io.load_splats(options.splats)
    centre, radius = splat_views.bounds_of(splats)
    mesh = fitting.load(options.mesh) if options.mesh else glr.meshes.sphere()
    turn = np.array([1, -1, -1], np.float32)  # A capture has y down.
    vertices = centre + radius * (options.scale * turn * mesh.vertices + options.at)
    normals = None if mesh.normals is None else turn * mesh.normals
    mesh = mesh._replace(vertices=vertices.astype(np.float32), normals=normals)
    directions = np.array([[0, -0.2, -1], [1, -0.2, 0], [0, -0.2, 1], [-1, -0.2, 0]])
    camera = splat_views.camera_at(directions, centre, radius)
    fitting.save([render(splats, mesh, camera, options.side)], options.output)


if __name__ == "__main__":
    main()
