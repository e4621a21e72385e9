"""Small linear algebra, over any leading axes.

Products are written out, because tf.matmul rounds to 10 bits on GPUs that have TensorFloat-32,
which would move vertices by whole pixels.
"""

import tensorflow as tf

_SHORTEST = 1e-30


def dot(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """[...,N], [...,N] -> [...,1]."""
    return tf.reduce_sum(a * b, axis=-1, keepdims=True)


def cross(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """[...,3], [...,3] -> [...,3], with broadcasting."""
    (ax, ay, az), (bx, by, bz) = tf.unstack(a, 3, axis=-1), tf.unstack(b, 3, axis=-1)
    return tf.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], axis=-1)


def is_usable(vectors: tf.Tensor) -> tf.Tensor:
    """[...,N] -> [...,1]: whether `normalize` finds a direction."""
    return tf.reduce_any(tf.abs(vectors) > _SHORTEST, axis=-1, keepdims=True)


def normalize(vectors: tf.Tensor) -> tf.Tensor:
    """Scale to length 1, whatever the units. A zero vector stays zero, and its gradient too."""
    # The result does not depend on this scale, which keeps the squares within float32.
    largest = tf.stop_gradient(tf.reduce_max(tf.abs(vectors), axis=-1, keepdims=True))
    usable = largest > _SHORTEST
    scaled = vectors * tf.where(usable, 1 / largest, 0.0)
    return scaled * tf.math.rsqrt(tf.where(usable, dot(scaled, scaled), 1.0))


def transform(matrix: tf.Tensor, vectors: tf.Tensor) -> tf.Tensor:
    """Multiply column vectors [...,V,N] by a matrix [...,M,N] -> [...,V,M]."""
    count = matrix.shape[-1]
    columns = tf.unstack(matrix[..., None, :, :], count, axis=-1)
    components = tf.split(vectors, count, axis=-1)
    return tf.add_n([c * column for c, column in zip(components, columns, strict=True)])


def normal_matrix(matrix: tf.Tensor) -> tf.Tensor:
    """Return a positive multiple of the inverse transpose of [...,3,3]."""
    a, b, c = tf.unstack(matrix, 3, axis=-2)
    cofactors = tf.stack([cross(b, c), cross(c, a), cross(a, b)], axis=-2)
    return cofactors * tf.stop_gradient(tf.sign(dot(a, cross(b, c))))[..., None]
