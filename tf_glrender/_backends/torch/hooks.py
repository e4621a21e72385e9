"""All that the package calls in PyTorch beyond its public API."""

import functools
from typing import Any

import torch

if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
    raise ImportError(
        f"tf_glrender takes tensors of PyTorch 2.11 or later, got {torch.__version__}; upgrade it, "
        "or pass NumPy arrays"
    )

# How many modes intercept operations now, as those of torch.compile and torch.export do.
count_modes = torch._C._len_torch_dispatch_stack

# Whether a transform of torch.func is running. Its tensors have no memory of their own.
is_transforming = torch._C._are_functorch_transforms_active

must_repeat = torch._C._get_deterministic_algorithms

# On any device.
is_autocasting = torch._C._is_any_autocast_enabled

# A GPU's current stream, without the Python object that torch.cuda.current_stream makes.
stream_of: Any = torch._C._cuda_getCurrentRawStream if torch.version.cuda else None

# (shape, strides, dtype) -> a tensor, in a third of the time that torch.empty takes.
empty_on_cpu = torch._C._dynamo.guards._empty_strided_cpu
empty_on_gpu = torch._C._dynamo.guards._empty_strided_cuda

# The two halves of torch.cuda.device. The first returns the GPU that was current.
enter_gpu, leave_gpu = torch.cuda._exchange_device, torch.cuda._maybe_exchange_device

dense_copy = functools.partial(torch.clone, memory_format=torch.contiguous_format)


def bare_apply(function: Any) -> Any:
    """Return an autograd Function's `apply`, without the steps that only torch.func needs."""
    return super(torch.autograd.Function, function).apply


def is_watched() -> bool:
    """Whether something must see every op. torch.jit.trace takes what it misses for a constant."""
    return bool(count_modes()) or is_transforming() or torch._C._is_tracing()


def is_in_forward_mode() -> bool:
    return torch.autograd.forward_ad._current_level >= 0


def is_unchanged(tensor: torch.Tensor) -> bool:
    """Whether it is sure that nothing has been written to it."""
    return not tensor.is_inference() and tensor._version == 0
