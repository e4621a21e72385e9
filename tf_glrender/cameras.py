"""Camera matrices in OpenGL's conventions. They act on column vectors, and are differentiable.

Every argument may have a leading batch axis. The result has one only if an argument does. Any may
also be a symbolic Keras tensor, and the call then becomes a layer of the model.

`dtype` is float32 or float64. By default it is float32, unless the arguments are known and lie so
far from the origin, as map coordinates do, that float32 would move the view.
"""

from tf_glrender._layers.symbolic import from_opencv, look_at, orthographic, perspective, rotation
from tf_glrender._mesh.cameras import Camera

__all__ = ["Camera", "from_opencv", "look_at", "orthographic", "perspective", "rotation"]
