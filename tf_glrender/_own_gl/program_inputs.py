"""Fits users' values to the variables that their shaders declare, or says what is wrong."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tf_glrender._core.backend import Tensor, backend
from tf_glrender._core.checks import check_shape, shape_of
from tf_glrender._core.conversion import as_color, as_float, as_tensor, dtype_of, is_integer, narrow
from tf_glrender._own_gl.glsl.declarations import Shader, Variable, tensor_type
from tf_glrender._own_gl.raw_images import as_bytes

ROLES = ("attribute", "uniform", "texture")


class Input(NamedTuple):
    """A variable that takes a tensor."""

    name: str
    role: str
    type: str
    sizes: tuple[str, ...]

    def convert(self, function: str, value: Any) -> Tensor:
        label = f"{function}: the {self.role} {self.name!r}"
        if self.role == "texture":
            return _as_texture(label, value)
        dtype, shape = self._tensor_type(label)
        tensor = _as_numbers(f"{label}, a {self.type},", value, dtype)
        if self.role == "uniform":
            sizes = [int(size) if size.isdigit() else "N" for size in self.sizes]
            return check_shape(f"{label}, a {self.type},", tensor, *sizes, *shape)
        if not shape and len(tensor.shape) == 1:
            return tensor
        # GL completes a vec4 with (0, 0, 0, 1).
        is_short = shape == (4,) and shape_of(tensor)[-1:] in ([2], [3])
        return check_shape(
            f"{label}, a {self.type},", tensor, "V", "C" if is_short else [1, *shape][-1]
        )

    def axes(self, tensor: Tensor) -> int:
        """Return how many axes one image's part of a converted value has."""
        if self.role == "uniform":
            return len(self.sizes) + len(self._tensor_type("")[1])
        return 3 if self.role == "texture" else min(len(tensor.shape), 2)

    def element(self, tensor: Tensor) -> str:
        if self.role == "texture":
            return dtype_of(tensor)
        return self._tensor_type("")[0].replace("bool", "uint32")

    def pack(self, tensor: Tensor) -> Tensor:
        return as_bytes(tensor, self._three_axes(tensor))

    def with_three_axes(self, tensor: Tensor) -> Tensor:
        return backend.reshape(tensor, self._three_axes(tensor))

    def _three_axes(self, tensor: Tensor) -> list[Any]:
        """Return a converted value's shape, with the axes that cc/own_gl/shader_job.h describes."""
        shape = backend.extents(tensor)
        split = len(shape) - self.axes(tensor)
        own = shape[split:]
        if self.role == "attribute" or (self.role == "uniform" and not self.sizes):
            own = [1, *own]
        return [*shape[:split], *[*own, 1, 1][:3]]

    def _tensor_type(self, label: str) -> tuple[str, tuple[int, ...]]:
        found = tensor_type(self.type)
        most_sizes, most_axes = (1, 2) if self.role == "uniform" else (0, 1)
        if found is None or len(self.sizes) > most_sizes or len(found[1]) > most_axes:
            raise TypeError(
                f"{label} is a {self.type}{''.join(f'[{n}]' for n in self.sizes)}, which no tensor "
                "fits; use float, int, uint or bool scalars and vectors, and for uniforms also "
                "sampler2D, matrices and arrays. Give a struct by member, as in 'lights[0].color'"
            )
        return found


class Inputs:
    """What a pair of shaders takes."""

    def __init__(self, vertex: Shader, fragment: Shader) -> None:
        self._structs = vertex.structs | fragment.structs
        self._variables: dict[str, dict[str, Variable]] = {role: {} for role in ROLES}
        for variable in vertex.variables("in"):
            self._variables["attribute"].setdefault(variable.name, variable)
        self._needed = [("attribute", v.name) for v in _surely_used(vertex, "in")]
        for shader in (vertex, fragment):
            for variable in shader.variables("uniform", "block"):
                self._variables[_role(variable)].setdefault(variable.name, variable)
            self._needed += [(_role(v), v.name) for v in _surely_used(shader, "uniform")]

    def role_of(self, name: str) -> str | None:
        return next((role for role in ROLES if root(name) in self._variables[role]), None)

    def names(self) -> list[str]:
        return [name for role in ROLES for name in self._variables[role]]

    def find(self, function: str, role: str, name: Any) -> Input:
        """Follow a name such as "lights[1].color" to its type."""
        variable = self._variables[role].get(root(name)) if isinstance(name, str) else None
        steps = re.findall(r"\[\d+\]|\.\w+", name) if variable else []
        for step in steps:
            if variable and step.startswith("["):
                variable = variable._replace(sizes=variable.sizes[1:]) if variable.sizes else None
            elif variable:
                members = () if variable.sizes else self._structs.get(variable.type, ())
                variable = next((each for each in members if each.name == step[1:]), None)
        is_element = variable and steps and steps[-1].startswith("[") and not variable.sizes
        if variable and not is_element and name == root(name) + "".join(steps):
            return Input(name, role, variable.type, variable.sizes)
        other = self.role_of(name) if isinstance(name, str) else None
        remedy = f"they declare {list(self._variables[role])}"
        if other not in (None, role):
            remedy = f"pass it in {other}s"
        elif is_element:
            remedy = "give the whole array"
        raise ValueError(f"{function}: the shaders have no {role} {name!r}; {remedy}")

    def check_complete(self, function: str, given: Mapping[str, Input]) -> None:
        roots = {root(name) for name in given}
        for role, name in self._needed:
            if name not in roots:
                raise ValueError(
                    f"{function}: the {role} {name!r} is used but was not given; add it to {role}s"
                )


def root(name: str) -> str:
    """Return "lights" for "lights[1].color"."""
    return re.split(r"[.\[]", name)[0]


def _role(uniform: Variable) -> str:
    return "texture" if uniform.type == "sampler2D" and not uniform.sizes else "uniform"


def _surely_used(shader: Shader, storage: str) -> list[Variable]:
    """Under an #if only the driver can tell, when the op runs."""
    variables = [] if shader.has_branches else shader.variables(storage)
    return [v for v in variables if not v.initializer and shader.mentions(v.name) > 1]


def _as_numbers(label: str, value: Any, dtype: str) -> Tensor:
    """Return float32, or integers of 32 bits."""
    if dtype == "float32":
        return as_color(label, value)
    tensor = as_tensor(label, value)
    if not is_integer(tensor) and dtype_of(tensor) != "bool":
        raise TypeError(f"{label} must hold integers or bools, got {dtype_of(tensor)}; cast it")
    if dtype == "bool" or dtype_of(tensor) == "bool":
        return backend.cast(backend.cast(tensor, "bool"), "uint32")
    if dtype_of(tensor).endswith("32") and hasattr(
        value, "dtype"
    ):  # Its bits count, as in GLSL's casts.
        return tensor
    return backend.bitcast(narrow(label, tensor, dtype), "uint32")


def _as_texture(label: str, value: Any) -> Tensor:
    tensor = as_tensor(label, value)
    if dtype_of(tensor) not in ("uint8", "float16"):
        tensor = as_float(label, tensor)
    check_shape(label, tensor, "H", "W", "C", remedy="give a grey image a last axis of 1")
    if tensor.shape[-1] not in (None, 1, 2, 3, 4) or 0 in tensor.shape[-3:]:
        raise ValueError(
            f"{label} must have texels of 1 to 4 channels, got shape {shape_of(tensor)}; "
            "split it into several textures"
        )
    return tensor
