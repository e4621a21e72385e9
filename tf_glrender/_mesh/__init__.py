"""Triangle meshes: the primitives, cameras, lights and `render_mesh`."""
