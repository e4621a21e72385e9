"""The usual way without interop: moderngl uploads each mesh, draws it and reads RGBA32F back."""

from typing import Any

import moderngl
import numpy as np

_VERTEX = """#version 330
in vec4 position;
out vec2 value;
void main() {
  gl_Position = vec4(position.x, -position.y, position.zw);
  value = position.xy;
}"""
_FRAGMENT = """#version 330
in vec2 value;
out vec4 color;
void main() { color = vec4(value, gl_FragCoord.z, gl_PrimitiveID + 1); }"""


class Peer:
    """Draws two interpolated values, the depth and the triangle id, on one EGL device."""

    def __init__(
        self, device: int, positions: np.ndarray, triangles: np.ndarray, side: int
    ) -> None:
        # Every function comes from eglGetProcAddress, so a machine needs no libGL.
        settings: dict[str, Any] = {
            "backend": "egl",
            "device_index": device,
            "libgl": "libEGL.so.1",
        }
        self.context = context = moderngl.create_context(standalone=True, **settings)
        context.enable(moderngl.DEPTH_TEST)
        self.positions = positions
        self.pixels = np.empty((len(positions), side, side, 4), np.float32)
        self.vertices = context.buffer(positions[0], dynamic=True)
        self.mesh = context.vertex_array(
            context.program(_VERTEX, _FRAGMENT),
            [(self.vertices, "4f", "position")],
            context.buffer(triangles),
        )
        self.target = context.framebuffer(
            context.texture((side, side), 4, dtype="f4"), context.depth_renderbuffer((side, side))
        )
        self.target.use()

    def draw(self) -> None:
        for positions, pixels in zip(self.positions, self.pixels, strict=True):
            self.vertices.write(positions)
            self.target.clear()
            self.mesh.render()
            self.target.read_into(pixels, components=4, dtype="f4")

    def triangle_id(self) -> np.ndarray:
        return self.pixels[..., 3].astype(np.int32) - 1

    def close(self) -> None:
        self.context.release()
