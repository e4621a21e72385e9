"""Small linear algebra, over any leading axes."""

from tf_glrender._core.backend import Tensor, backend

_SHORTEST = 1e-30


def dot(a: Tensor, b: Tensor) -> Tensor:
    """[...,N], [...,N] -> [...,1]."""
    return backend.sum(a * b, axis=-1, keepdims=True)


def cross(a: Tensor, b: Tensor) -> Tensor:
    """[...,3], [...,3] -> [...,3], with broadcasting."""
    (ax, ay, az), (bx, by, bz) = backend.unstack(a, 3, -1), backend.unstack(b, 3, -1)
    return backend.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)


def normalize(vectors: Tensor) -> Tensor:
    """Scale to length 1, whatever the units. A zero vector stays zero, and its gradient too."""
    # The result does not depend on this scale, which keeps the squares within float32.
    largest = backend.stop_gradient(backend.max(abs(vectors), axis=-1, keepdims=True))
    usable = largest > _SHORTEST
    scaled = vectors * backend.where(usable, 1 / largest, 0.0)
    return scaled * backend.rsqrt(backend.where(usable, dot(scaled, scaled), 1.0))
