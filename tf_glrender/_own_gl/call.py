"""One call of users' shaders, as both engines take it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tf_glrender._own_gl.program_inputs import Input
from tf_glrender._own_gl.program_options import Output

# Among the tensors of a call, beside those that have GLSL's names.
INDICES = "gl_indices"


class Call(NamedTuple):
    """Its options, all checked."""

    function: str
    inputs: Mapping[str, Input]
    outputs: Sequence[Output]
    size: Sequence[Any]
    filters: Mapping[str, str]  # By texture, like the wraps.
    wraps: Mapping[str, str]
    primitive: str
    vertex_count: Any
    cull: str
    depth_test: bool
    blend: str
    samples: int
    planar: bool
    covers_image: bool  # Whether it only runs the fragment shader, once at each pixel.
