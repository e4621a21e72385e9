"""All that the package calls in PyTorch beyond its public API."""

from typing import Any

import torch

# How many modes intercept operations now, as those of torch.compile and torch.export do.
count_modes = torch._C._len_torch_dispatch_stack

# Whether a transform of torch.func is running. Its tensors have no memory of their own.
is_transforming = torch._C._are_functorch_transforms_active

# Whether torch.jit.trace is running. It would take what it does not see for a constant.
is_jit_tracing = torch._C._is_tracing

must_repeat = torch._C._get_deterministic_algorithms

# On any device.
is_autocasting = torch._C._is_any_autocast_enabled

# A GPU's current stream, without the Python object that torch.cuda.current_stream makes.
stream_of: Any = torch._C._cuda_getCurrentRawStream if torch.version.cuda else None


def bare_apply(function: Any) -> Any:
    """Return an autograd Function's `apply`, without the steps that only torch.func needs."""
    return super(torch.autograd.Function, function).apply


def is_in_forward_mode() -> bool:
    return torch.autograd.forward_ad._current_level >= 0


def is_unchanged(tensor: torch.Tensor) -> bool:
    """Whether it is sure that nothing has been written to it."""
    return not tensor.is_inference() and tensor._version == 0
