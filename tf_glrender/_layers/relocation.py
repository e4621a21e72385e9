"""The callback that keeps a fixed number of Gaussians useful while they train."""

import numbers
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._layers import relocation_rules as rules
from tf_glrender._layers.fields import FRAMEWORK, in_keras, read
from tf_glrender._layers.splat_weights import USUAL_RATE, as_amount, is_padding, to_splats
from tf_glrender._layers.splats import SplatRenderer


class RelocateSplats(keras.callbacks.Callback):
    """Moves dead Gaussians onto live ones, grows into the padding, and shakes the faint ones.

    It follows "3D Gaussian Splatting as Markov Chain Monte Carlo" (Kheradmand et al. 2024). Give
    the renderer its `opacity_penalty` and `scale_penalty`, or few Gaussians will die.

        model.fit(cameras, images, callbacks=[glr.layers.RelocateSplats(renderer, stop=25_000)])

    In a loop of your own, call `after_step(optimizer)`. It is made of `shake` and `relocate`, which
    may also stand inside a compiled function. Steps are counted as `optimizer.iterations` does, and
    the random numbers depend only on that and on `seed`.

    Args:
        renderer: the layer whose Gaussians are trained.
        every: how many steps lie between relocations.
        start: the first step that may have one.
        stop: the last, or None. Leave a sixth of the training for the Gaussians to settle.
        growth: the share by which each relocation raises their number, while padding is left.
        dead_opacity: the opacity at which a Gaussian is dead.
        noise: at a learning rate of 0.01, a step moves a transparent Gaussian by about this times
            its variance over the renderer's extent, but by no more than its scale. It is
            proportional to the rate.
        seed: of the sampling and the noise.
    """

    def __init__(
        self,
        renderer: SplatRenderer,
        *,
        every: int = 100,
        start: int = 500,
        stop: int | None = None,
        growth: float = 0.05,
        dead_opacity: float = 0.005,
        noise: float = 80.0,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if not isinstance(renderer, SplatRenderer):
            raise TypeError(
                f"RelocateSplats: renderer must be a SplatRenderer, got {type(renderer).__name__}"
            )
        self._renderer = renderer
        self._every, self._start = _as_count("every", every, 1), _as_count("start", start)
        self._stop = None if stop is None else _as_count("stop", stop)
        self._growth = as_amount("RelocateSplats: growth", growth)
        self._least = as_amount("RelocateSplats: dead_opacity", dead_opacity, may_be_zero=False)
        if self._least >= 1:
            raise ValueError(f"RelocateSplats: dead_opacity must be under 1, got {dead_opacity}")
        self._noise = as_amount("RelocateSplats: noise", noise)
        self._seed = _as_count("seed", seed) % 2**29
        self._generator = keras.random.SeedGenerator(0)
        self._optimizer: Any = None
        self._steps = self._first_batch = 0

    def on_train_begin(self, logs: Any = None) -> None:
        self._follow(self.model.optimizer, 0)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._first_batch = batch

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.after_step(self.model.optimizer, batch + 1 - self._first_batch)

    @in_keras
    def after_step(self, optimizer: Any, steps: int = 1) -> None:
        """Shake, and relocate if it is due, after the optimizer has taken `steps` more steps.

        Call it outside any compiled function. Only its first call waits for the device.
        """
        if backend.is_tracing():
            raise RuntimeError(
                "RelocateSplats: after_step counts in Python, so call it outside tf.function and "
                "the like; inside, use shake and relocate"
            )
        if optimizer is not self._optimizer:
            self._follow(optimizer, steps)
        before, self._steps = self._steps, self._steps + steps
        due = self._steps - self._steps % self._every
        if due > before and due >= self._start and (self._stop is None or due <= self._stop):
            self._relocate()
        if self._noise:
            self._shake()

    def _follow(self, optimizer: Any, steps_taken: int) -> None:
        self._steps = int(read(_innermost(optimizer).iterations)) - steps_taken
        if optimizer is not self._optimizer:
            self._optimizer = optimizer
            self._shake = _compiled(lambda: self.shake(optimizer))
            self._relocate = _compiled(lambda: self.relocate(optimizer))

    @in_keras
    def shake(self, optimizer: Any) -> None:
        """Add one step's noise to the means of the Gaussians that are nearly transparent."""
        optimizer, renderer = _innermost(optimizer), self._renderer
        if not (means := renderer._stored["means"]).trainable:
            return
        rate = ops.cast(optimizer.learning_rate, "float32") / USUAL_RATE
        strength, seed = self._noise * rate / renderer.extent, self._seed_for(optimizer, 0)
        moves = rules.wander(to_splats(renderer._quantities()), strength, self._least, seed)
        means.assign_add(moves / dict(renderer._units)["means"])

    @in_keras
    def relocate(self, optimizer: Any) -> None:
        """Put each dead Gaussian, and some padding, onto a live one that is drawn by opacity.

        Those that then share a place become fainter and smaller, so that the picture hardly
        changes, and the optimizer forgets their past. If none is alive, nothing moves.
        """
        optimizer, renderer = _innermost(optimizer), self._renderer
        quantities, units = renderer._quantities(), dict(renderer._units)
        count = quantities["means"].shape[0]
        if not count or not renderer.trainable:
            return
        opacities = ops.sigmoid(quantities["logit_opacities"])
        is_live = opacities > self._least
        for values in quantities.values():
            is_live &= ops.all(ops.isfinite(ops.reshape(values, [count, -1])), -1)
        moves = self._choose_movers(is_live, is_padding(quantities["logit_opacities"]))
        drawn = rules.sample(ops.where(is_live, opacities, 0.0), self._seed_for(optimizer, 1))
        sources = ops.where(moves, drawn, ops.arange(count, dtype="int32"))
        copies = ops.take(ops.segment_sum(ops.ones_like(sources), sources, count), sources)
        shared, factors = rules.share(
            ops.take(opacities, sources), ops.cast(copies, "float32"), self._least
        )
        for name, unit in units.items():
            weight = renderer._stored[name]
            values = ops.take(weight.value, sources, axis=0)
            if name == "logit_opacities":
                values = (ops.log(shared) - ops.log1p(-shared)) / unit
            elif name == "log_scales":
                values = values + ops.log(factors)[:, None] / unit
            is_changed = ops.reshape(copies > 1, [count] + [1] * (len(weight.shape) - 1))
            weight.assign(ops.where(is_changed, values, weight.value))
            for slot in _slots_of(optimizer, weight):
                fresh = values if slot.name.endswith("_average") else 0.0
                slot.assign(ops.where(is_changed, fresh, slot.value))

    def _choose_movers(self, is_live: Tensor, is_spare: Tensor) -> Tensor:
        used = ops.sum(ops.cast(~is_spare, "int32"))
        wanted = ops.ceil(self._growth * ops.cast(used, "float32"))
        places = ops.cast(ops.cumsum(ops.cast(is_spare, "int32")), "float32")
        return ops.where(is_spare, places <= wanted, ~is_live) & ops.any(is_live)

    def _seed_for(self, optimizer: Any, purpose: int) -> keras.random.SeedGenerator:
        """The state is set anew each time, so a training that resumes draws the same numbers."""
        state = self._generator.state
        own = ops.convert_to_tensor(2 * self._seed + purpose, state.dtype)
        state.assign(ops.stack([own, ops.cast(optimizer.iterations, state.dtype)]))
        return self._generator


def _as_count(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(
            f"RelocateSplats: {name} must be an int of at least {least}, got {value!r}"
        )
    return int(value)


def _innermost(optimizer: Any) -> Any:
    """Mixed precision wraps the optimizer in one that scales the loss."""
    if not isinstance(optimizer, keras.optimizers.Optimizer):
        raise TypeError(
            f"RelocateSplats: optimizer must be a Keras optimizer, got {type(optimizer).__name__}"
        )
    return getattr(optimizer, "inner_optimizer", optimizer)


def _slots_of(optimizer: Any, weight: keras.Variable) -> list[keras.Variable]:
    """Keras names an optimizer's variables after their weight, and has no other public link."""
    prefix = weight.path.replace("/", "_") + "_"
    return [x for x in optimizer.variables if x.name.startswith(prefix) and x.shape == weight.shape]


def _compiled(function: Callable[[], None]) -> Callable[[], Any]:
    """Keras compiles only a model's steps. This one returns nothing, so no call waits for it."""
    if FRAMEWORK != "tensorflow":  # There a step cannot change weights that it does not return.
        return function

    class Runner(keras.Model):
        def predict_step(self, data: Any) -> tuple[()]:
            function()
            return ()

    runner = Runner()
    runner.compile(optimizer=None, jit_compile=True)
    return lambda: runner.predict_on_batch(())
