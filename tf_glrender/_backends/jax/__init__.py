"""JAX, which takes the native operations as XLA custom calls."""
