"""Compares a shader's gradient with central differences of the picture that GL draws."""

import numpy as np
import tensorflow as tf


def smooth_weights(rng, shape):
    waves = [at * rng.uniform(-4, 4) / n for at, n in zip(np.indices(shape), shape, strict=True)]
    return np.float32(np.cos(sum(waves) + rng.uniform(0, 6)))


def errors_of_gradients(draw, inputs, step, losses=4, **options):
    """Return the relative error for each input, along a random direction and over a few losses."""
    rng = np.random.default_rng(0)
    tensors = {name: tf.constant(value, tf.float32) for name, value in inputs.items()}
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(tensors)
        image = draw(tensors, **options)
    weights = [smooth_weights(rng, image.shape) for _ in range(losses)]
    gradients = [tape.gradient(image, tensors, tf.constant(each)) for each in weights]
    errors = {}
    for name, value in inputs.items():
        direction = np.float32(rng.normal(size=np.shape(value)))
        ahead, behind = (
            draw(inputs | {name: np.float32(value + sign * step * direction)}, engine="gl").numpy()
            for sign in (1, -1)
        )
        measured = [np.sum(each * (ahead - behind)) / (2 * step) for each in weights]
        found = [np.sum(each[name].numpy() * direction) for each in gradients]
        errors[name] = np.linalg.norm(np.subtract(found, measured)) / np.linalg.norm(measured)
    return errors
