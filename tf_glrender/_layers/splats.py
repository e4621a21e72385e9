"""`render_splats` as a layer that holds the Gaussians in their trainable form."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from tf_glrender._core.backend import Tensor
from tf_glrender._core.checks import check_flag, check_outputs
from tf_glrender._core.conversion import as_color, as_double, as_float, has_dtype
from tf_glrender._core.sizes import as_size
from tf_glrender._layers import splat_weights
from tf_glrender._layers.fields import Converter, FieldLayer, in_keras
from tf_glrender._layers.splat_weights import UNITS, as_amount
from tf_glrender._mesh.cameras import Camera
from tf_glrender._splats.records import Splats
from tf_glrender._splats.render import OUTPUTS, render_splats

_CALL_FIELDS = ("view", "projection", "background", "depth_limit")


class _Stored(NamedTuple):
    """Gaussians as the layer keeps them."""

    weights: Mapping[str, Any]
    units: Mapping[str, float]
    extent: float


@keras.saving.register_keras_serializable(package="tf_glrender")
class SplatRenderer(FieldLayer):
    """`render_splats` as a layer that trains its Gaussians.

    The call takes a dict of tensors that replace "view", "projection", "background" or
    "depth_limit". The constructor holds those that are constant, or are a `keras.Variable`.

        renderer = glr.layers.SplatRenderer(glr.Splats.from_points(points, colors), None, size)
        images = renderer({"view": views, "projection": projections})

    The weights are "means", "log_scales", "rotations", "logit_opacities", and then "colors", or
    "first_harmonics" and any "higher_harmonics". Each is kept in a unit of its own, so that
    `keras.optimizers.Adam(0.01, epsilon=1e-15)` suits them all; read them with `splats()`. No dtype
    policy lowers their precision, and a config never holds their values.

    Args:
        splats: the start, without a batch axis. It is copied. Padding stays hidden until
            `RelocateSplats` grows into it.
        camera: the camera. It, or either matrix, may be None if every call supplies it.
        size: (height, width).
        output: one output of `render_splats`, for a tensor; or several, for a dict.
        background, antialias, depth_limit: as for `render_splats`.
        extent: the scene's radius, to which the means' steps are proportional. By default it is
            that which holds nine in ten of the means.
        rates: factors on the learning rate, by the name of a weight.
        opacity_penalty: times the mean opacity is one of the layer's `losses`. It lets Gaussians
            that add little die, so that `RelocateSplats` can reuse them; 0.01 suits an L1 loss.
        scale_penalty: the same for the mean scale, in extents.
        **kwargs: passed to `keras.layers.Layer`.
    """

    _UNDESCRIBED = tuple(UNITS)

    def __init__(
        self,
        splats: Splats,
        camera: Camera | None,
        size: Sequence[int],
        output: str | Sequence[str] = "color",
        *,
        background: Any = 0.0,
        antialias: bool = False,
        depth_limit: Any = None,
        extent: float | None = None,
        rates: Mapping[str, float] | None = None,
        opacity_penalty: float = 0.0,
        scale_penalty: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if camera is not None and getattr(camera, "_fields", None) != Camera._fields:
            raise TypeError(
                f"SplatRenderer: camera must be a Camera or None, got {type(camera).__name__}"
            )
        stored = splats if isinstance(splats, _Stored) else _to_stored(splats, extent, rates)
        view, projection = (None, None) if camera is None else camera
        others = zip(_CALL_FIELDS, (view, projection, background, depth_limit), strict=True)
        converters: dict[str, Converter] = {"background": as_color}
        converters["view"] = as_double if has_dtype(view, "float64") else as_float
        fields = dict(stored.weights) | dict(others)
        super().__init__(fields, lambda name: converters.get(name, as_float), **kwargs)
        self._names = _CALL_FIELDS
        self._units = tuple(stored.units.items())  # Keras would wrap and track a dict.
        self.extent = stored.extent
        self._size = as_size("SplatRenderer: size", size)
        names = check_outputs("SplatRenderer: output", output, OUTPUTS)
        self._output = output if isinstance(output, str) else names
        self._antialias = check_flag("SplatRenderer: antialias", antialias) == "true"
        self._opacity_penalty = as_amount("SplatRenderer: opacity_penalty", opacity_penalty)
        self._scale_penalty = as_amount("SplatRenderer: scale_penalty", scale_penalty)

    def _store(self, name: str, value: Any, convert: Converter) -> keras.Variable:
        if name not in UNITS:
            return super()._store(name, value, convert)
        weight = self.add_weight(name=name, shape=value.shape, initializer="zeros", autocast=False)
        weight.assign(value)
        return weight

    @in_keras
    def splats(self) -> Splats:
        """Return the Gaussians as they are now, with any padding. They are differentiable."""
        return splat_weights.to_splats(self._quantities())

    def _quantities(self) -> dict[str, Tensor]:
        stored = self._stored_beside(dict.fromkeys(_CALL_FIELDS))
        return {name: stored[name] * unit for name, unit in self._units}

    @in_keras
    def call(self, inputs: Mapping[str, Any]) -> Tensor | dict[str, Tensor]:
        fields = self._merge(inputs, Camera._fields)
        quantities = self._quantities()
        splats = splat_weights.to_splats(quantities)
        if self._opacity_penalty or self._scale_penalty:
            self.add_loss(self._penalty(splats, quantities["logit_opacities"]))
        images = render_splats(
            splats,
            Camera(fields["view"], fields["projection"]),
            self._size,
            outputs=self._output,
            background=0.0 if fields["background"] is None else fields["background"],
            antialias=self._antialias,
            depth_limit=fields["depth_limit"],
        )
        return images[self._output] if isinstance(self._output, str) else images

    def _penalty(self, splats: Splats, logit_opacities: Tensor) -> Tensor:
        is_used = ~splat_weights.is_padding(logit_opacities)
        sizes = ops.mean(splats.scales, -1) / self.extent
        each = self._opacity_penalty * splats.opacities + self._scale_penalty * sizes
        count = ops.sum(ops.cast(is_used, "float32"))
        return ops.sum(ops.where(is_used, each, 0.0)) / ops.maximum(count, 1.0)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "units": dict(self._units),
            "extent": self.extent,
            "size": list(self._size),
            "output": self._output if isinstance(self._output, str) else list(self._output),
            "antialias": self._antialias,
            "opacity_penalty": self._opacity_penalty,
            "scale_penalty": self._scale_penalty,
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any], config: dict[str, Any]) -> "SplatRenderer":
        units = config.pop("units")
        units = {name: units[name] for name in UNITS if name in units}  # JSON keeps no order.
        stored: Any = _Stored({name: fields[name] for name in units}, units, config.pop("extent"))
        view, projection, background, depth_limit = map(fields.get, _CALL_FIELDS)
        camera = Camera(view, projection)
        return cls(stored, camera, background=background, depth_limit=depth_limit, **config)


def _to_stored(splats: Any, extent: Any, rates: Any) -> _Stored:
    quantities = splat_weights.to_quantities(splats)
    extent = splat_weights.extent_of(quantities) if extent is None else extent
    extent = as_amount("SplatRenderer: extent", extent, may_be_zero=False)
    units = splat_weights.choose_units(list(quantities), extent, {} if rates is None else rates)
    return _Stored({name: x / units[name] for name, x in quantities.items()}, units, extent)
