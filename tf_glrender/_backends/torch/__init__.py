"""PyTorch, whose tensors the native library takes by their addresses."""
