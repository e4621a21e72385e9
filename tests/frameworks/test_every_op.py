"""Every op gives the values and gradients that it gives in TensorFlow."""

import pytest

from frameworks.ways import Tensor, compiled, differentiated, read
from support.op_table import CASES, ROWS, function_of
from support.scenes import assert_close

SHADERS = ("shade", "program")


@pytest.mark.parametrize("way", ["eager", "compiled"])
@pytest.mark.parametrize(("name", "engine"), [x for x in ROWS if not CASES[x[0]].is_python])
def test_it_gives_what_tensorflow_gives(name, engine, way, put, reference, on_gpu):
    case, function = CASES[name], function_of(name, engine)
    if way == "compiled":
        function = compiled(function, fullgraph=name not in SHADERS)
    tensors = list(map(put, case.arrays))
    found = differentiated(function, *tensors) if case.has_gradient else [function(*tensors)]
    for index, result in enumerate(found):
        assert isinstance(result, Tensor)
        assert result.device == tensors[0].device
        wanted = reference[f"{name}/{engine}/{index}"]
        assert read(result).dtype == wanted.dtype
        assert_close(read(result), wanted, 5e-3 if on_gpu or "float16" in name else 1e-4)
