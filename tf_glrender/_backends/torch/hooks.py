"""All that the package calls in PyTorch beyond its public API."""

import torch

# How many modes intercept operations now, as those of torch.compile and torch.export do.
count_modes = torch._C._len_torch_dispatch_stack

# Whether a transform of torch.func is running. Its tensors have no memory of their own.
is_transforming = torch._C._are_functorch_transforms_active


def stream_of(ordinal: int) -> int:
    """Return a GPU's current stream, in a twentieth of the time of torch.cuda.current_stream."""
    return torch._C._cuda_getCurrentRawStream(ordinal)  # type: ignore[attr-defined,unused-ignore]


def is_unchanged(tensor: torch.Tensor) -> bool:
    """Whether it is sure that nothing has been written to it."""
    return not tensor.is_inference() and tensor._version == 0
