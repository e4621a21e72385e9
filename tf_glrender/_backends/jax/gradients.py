"""Gives results a gradient under JAX's transformations."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from tf_glrender._core.backend import bound
from tf_glrender._core.protocol import Compute, Differentiate


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class _Static:
    value: Any


def _kept(array: jax.Array) -> Any:
    """JAX 0.11 crashes on an empty residual under shard_map, so only its type is kept."""
    return _Static((array.shape, array.dtype)) if 0 in array.shape else array


def _restored(kept: Any) -> jax.Array:
    return jnp.zeros(*kept.value) if isinstance(kept, _Static) else kept


def with_gradient(compute: Compute, differentiate: Differentiate, sources: list[Any]) -> list[Any]:
    if not any(isinstance(source, jax.core.Tracer) for source in sources):
        return compute(sources)
    compute = bound(compute)  # JAX traces it when it likes.

    def forward(*primals: Any) -> tuple[list[Any], Any]:
        values = [primal.value for primal in primals]
        results = compute(values)
        wanted = _Static(tuple(primal.perturbed for primal in primals))
        return results, (list(map(_kept, [*values, *results])), wanted)

    @bound
    def backward(residuals: Any, upstream: Sequence[Any]) -> tuple[Any, ...]:
        arrays, wanted = varying_alike(list(map(_restored, residuals[0]))), residuals[1].value
        values, results = arrays[: len(wanted)], arrays[len(wanted) :]
        incoming = [
            None if isinstance(gradient, SymbolicZero) or not _is_float(result) else gradient
            for result, gradient in zip(results, upstream, strict=True)
        ]
        if all(gradient is None for gradient in incoming):
            return (None,) * len(values)
        found = differentiate(values, results, incoming, wanted)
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
