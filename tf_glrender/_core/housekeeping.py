"""What the renderer holds, and how to make it let go."""

import numbers

from tf_glrender._core.library import native


def stats() -> dict[str, int]:
    """Return the counters of this process, summed over its devices.

    Now: "contexts", "live_targets", and "target_bytes" (cached targets, textures and buffers).
    Since the start: "gl_draws", "targets_created", "registrations" and "unregistrations" (with
    CUDA), "host_copy_bytes" (between host memory and GL, which GPU tensors never need), and
    "cpu_calls" (ops that ran on CPU tensors).
    """
    return native.read_counters()


def release() -> None:
    """Free every cached target, vertex buffer and shader. The next call makes what it needs."""
    native.release()


def set_cache_budget(num_bytes: int | None) -> None:
    """Limit the GL memory that each device keeps, and evict down to that limit now.

    A batch that needs more than half of the budget is drawn in slices. One image is always drawn,
    even if it needs more than all of it.

    Args:
        num_bytes: the limit, or None for the default: 256 MiB for CPU tensors, and on a GPU half
            of the memory that was free when GL started there, up to 1 GiB.
    """
    if num_bytes is not None:
        if not isinstance(num_bytes, numbers.Integral):
            raise TypeError(
                f"set_cache_budget: num_bytes must be an int or None, got {num_bytes!r}"
            )
        if not 0 <= num_bytes < 2**63:
            raise ValueError(f"set_cache_budget: num_bytes must be 0 to 2^63 - 1, got {num_bytes}")
    native.set_cache_budget(None if num_bytes is None else int(num_bytes))
