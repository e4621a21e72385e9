"""Gives results a gradient under JAX's transformations."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from tf_glrender._core.backend import bound
from tf_glrender._core.protocol import Compute, Differentiate, Wanted


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class _Perturbed:
    flags: Wanted


def with_gradient(compute: Compute, differentiate: Differentiate, sources: list[Any]) -> list[Any]:
    if not any(isinstance(source, jax.core.Tracer) for source in sources):
        return compute(sources)
    compute, differentiate = bound(compute), bound(differentiate)  # JAX traces them when it likes.

    def forward(*primals: Any) -> tuple[list[Any], Any]:
        values = [primal.value for primal in primals]
        results = compute(values)
        return results, (values, results, _Perturbed(tuple(x.perturbed for x in primals)))

    def backward(kept: Any, upstream: Sequence[Any]) -> tuple[Any, ...]:
        values, results, perturbed = kept
        incoming = [
            None if isinstance(gradient, SymbolicZero) or not _is_float(result) else gradient
            for result, gradient in zip(results, upstream, strict=True)
        ]
        if all(gradient is None for gradient in incoming):
            return (None,) * len(values)
        found = differentiate(values, results, incoming, perturbed.flags)
        return tuple(map(_sharded_like, values, found))

    function = jax.custom_vjp(lambda *values: compute(values))
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function(*varying_alike(sources))


def with_pull_back(compute: Compute, sources: list[Any]) -> tuple[list[Any], Compute]:
    results, pull_back = jax.vjp(compute, sources)
    return results, lambda upstream: pull_back(list(upstream))[0]


def _is_float(array: jax.Array) -> bool:
    return jnp.issubdtype(array.dtype, jnp.floating)


def _sharded_like(source: jax.Array, gradient: Any) -> Any:
    """An operation's results lie whole on each device, and explicit sharding is part of a type."""
    sharding = jax.typeof(source).sharding
    is_split = gradient is not None and any(axis is not None for axis in sharding.spec)
    return jax.sharding.reshard(gradient, sharding) if is_split else gradient


def varying_alike(sources: list[Any]) -> list[Any]:
    """Under shard_map, let all vary where one does. That sums the gradients of what is shared."""
    axes = [jax.typeof(source).manual_axis_type.varying for source in sources]
    every = frozenset().union(*axes)
    return [
        source if own == every else jax.lax.pcast(source, tuple(every - own), to="varying")
        for source, own in zip(sources, axes, strict=True)
    ]
