from collections.abc import Sequence

HOST: int

class TensorSpec:
    name: str
    item: int | None
    source: int | None
    dtype: str
    stablehlo_type: str

class AttributeSpec:
    name: str
    def find_choices(self, value: str, /) -> list[int]: ...

class InputAxis:
    input: int
    axis: int

class Extent:
    fixed: int
    sources: list[InputAxis]

class Signature:
    name: str
    function: str
    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    attributes: list[AttributeSpec]
    def infer_shapes(self, inputs: Sequence[Sequence[int]], /) -> list[list[int]]: ...
    def trace_extents(self, ranks: Sequence[int], /) -> list[list[Extent]]: ...

class Declaration:
    def signature(self, items: int, /) -> Signature: ...

class Failures:
    tensorflow: str
    xla_cpu: str
    xla_gpu: str

class EglDevice:
    index: int
    is_software: bool
    cuda_ordinal: int | None
    def probe(self) -> str: ...

class GpuInfo:
    ordinal: int
    name: str
    architecture: int

class EngineChoice:
    is_gl: bool
    reason: str

def choose_engine(ordinal: int, /) -> EngineChoice: ...
def declarations() -> list[Declaration]: ...
def registration_failures() -> Failures: ...
def can_find_tensorflow_stream() -> bool: ...
def list_egl_devices() -> list[EglDevice]: ...
def egl_device_for(ordinal: int, /) -> EglDevice: ...
def list_gpus() -> list[GpuInfo]: ...
def read_counters() -> dict[str, int]: ...
def release() -> None: ...
def set_cache_budget(bytes: int | None, /) -> None: ...
