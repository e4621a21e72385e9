"""A differentiable renderer for TensorFlow, PyTorch and JAX.

Usually: `import tf_glrender as glr`.
"""

import importlib as _importlib
import os as _os
import sys as _sys
import typing as _typing

from tf_glrender import cameras, image, io, lights, meshes
from tf_glrender._core import backend as _backend
from tf_glrender._core import frameworks as _frameworks
from tf_glrender._core.housekeeping import release, set_cache_budget, stats
from tf_glrender._mesh.cameras import Camera
from tf_glrender._mesh.edges import antialias, composite, edge_gradients
from tf_glrender._mesh.primitives import Fragments, interpolate, pixel_derivatives, rasterize
from tf_glrender._mesh.records import Instances, Material, Mesh, PbrMaterial, Scene
from tf_glrender._mesh.render import render_mesh
from tf_glrender._own_gl.finite_differences import finite_differences
from tf_glrender._own_gl.program import Program, shade
from tf_glrender._own_gl.shadertoy import shadertoy
from tf_glrender._shapes.distance import distance_to_shapes
from tf_glrender._shapes.draw import draw
from tf_glrender._shapes.groups import Boxes, Paths, Polygons, Polylines, Sheet
from tf_glrender._shapes.paints import LinearGradient, RadialGradient
from tf_glrender._splats.records import Splats
from tf_glrender._splats.render import render_splats
from tf_glrender._textures.lookups import texture, texture_cube
from tf_glrender._textures.records import Texture

_backend.start()

# Each of these imports TensorFlow or Keras, so with another default it waits until it is used.
if _typing.TYPE_CHECKING or _frameworks.DEFAULT == "tensorflow":
    from tf_glrender import interop, layers
    from tf_glrender._own_gl.gl_function import gl_function
else:
    if _frameworks.is_installed("keras") and (
        "keras" in _sys.modules or _os.environ.get("KERAS_BACKEND") == _frameworks.DEFAULT
    ):
        from tf_glrender import layers  # Loading a .keras file needs them registered.

    def __getattr__(name: str) -> _typing.Any:
        needed = {"gl_function": "tensorflow", "interop": "tensorflow", "layers": "keras"}.get(name)
        if needed and not _frameworks.is_installed(needed):
            raise ImportError(f"tf_glrender.{name} needs {needed}; run `pip install {needed}`")
        if name in ("interop", "layers"):
            return _importlib.import_module(f"{__name__}.{name}")
        if name == "gl_function":
            return _importlib.import_module(f"{__name__}._own_gl.{name}").gl_function
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = "0.2.0"

__all__ = [
    "Boxes",
    "Camera",
    "Fragments",
    "Instances",
    "LinearGradient",
    "Material",
    "Mesh",
    "Paths",
    "PbrMaterial",
    "Polygons",
    "Polylines",
    "Program",
    "RadialGradient",
    "Scene",
    "Sheet",
    "Splats",
    "Texture",
    "antialias",
    "cameras",
    "composite",
    "distance_to_shapes",
    "draw",
    "edge_gradients",
    "finite_differences",
    "gl_function",
    "image",
    "interop",
    "interpolate",
    "io",
    "layers",
    "lights",
    "meshes",
    "pixel_derivatives",
    "rasterize",
    "release",
    "render_mesh",
    "render_splats",
    "set_cache_budget",
    "shade",
    "shadertoy",
    "stats",
    "texture",
    "texture_cube",
]
if _frameworks.DEFAULT != "tensorflow":
    __all__ = [name for name in __all__ if name in globals()]
