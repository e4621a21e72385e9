"""Small linear algebra, over any leading axes.

Products are written out, because a framework's own may round to 10 bits on GPUs that have
TensorFloat-32, which would move vertices by whole pixels.
"""

from tf_glrender._core.backend import Tensor, backend

_SHORTEST = 1e-30


def dot(a: Tensor, b: Tensor) -> Tensor:
    """[...,N], [...,N] -> [...,1]."""
    return backend.sum(a * b, axis=-1, keepdims=True)


def cross(a: Tensor, b: Tensor) -> Tensor:
    """[...,3], [...,3] -> [...,3], with broadcasting."""
    (ax, ay, az), (bx, by, bz) = backend.unstack(a, 3, -1), backend.unstack(b, 3, -1)
    return backend.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)


def is_usable(vectors: Tensor) -> Tensor:
    """[...,N] -> [...,1]: whether `normalize` finds a direction."""
    return backend.max(abs(vectors), axis=-1, keepdims=True) > _SHORTEST


def normalize(vectors: Tensor) -> Tensor:
    """Scale to length 1, whatever the units. A zero vector stays zero, and its gradient too."""
    # The result does not depend on this scale, which keeps the squares within float32.
    largest = backend.stop_gradient(backend.max(abs(vectors), axis=-1, keepdims=True))
    usable = largest > _SHORTEST
    scaled = vectors * backend.where(usable, 1 / largest, 0.0)
    return scaled * backend.rsqrt(backend.where(usable, dot(scaled, scaled), 1.0))


def transform(matrix: Tensor, vectors: Tensor) -> Tensor:
    """Multiply column vectors [...,V,N] by a matrix [...,M,N] -> [...,V,M]."""
    count = matrix.shape[-1]
    columns = backend.unstack(matrix[..., None, :, :], count, -1)
    components = backend.split(vectors, [1] * count, -1)
    first, *rest = (c * column for c, column in zip(components, columns, strict=True))
    return sum(rest, first)


def normal_matrix(matrix: Tensor) -> Tensor:
    """Return a positive multiple of the inverse transpose of [...,3,3]."""
    a, b, c = backend.unstack(matrix, 3, -2)
    cofactors = backend.stack([cross(b, c), cross(c, a), cross(a, b)], -2)
    return cofactors * backend.stop_gradient(backend.sign(dot(a, cross(b, c))))[..., None]
