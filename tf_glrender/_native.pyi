from collections.abc import Callable, Sequence

HOST: int

class TensorSpec:
    name: str
    axes: list[str]
    item: int | None
    source: int | None
    dtype: str
    stablehlo_type: str

class AttributeSpec:
    name: str
    choices: list[str]
    is_list: bool
    def check(self, value: str, /) -> None: ...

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
    is_stateful: bool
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

class SharedBuffer:
    name: int
    def __init__(self, ordinal: int, bytes: int, /) -> None: ...
    def map(self, stream: int, /) -> int: ...
    def unmap(self, stream: int, /) -> None: ...
    def read(self, address: int, /) -> None: ...
    def write(self, address: int, /) -> None: ...
    def close(self) -> None: ...

class EglFrame:
    planes: list[int]
    width: int
    height: int
    pitch: int
    plane_count: int
    channels: int
    type: int
    color_format: int
    element_format: int

class EglImage:
    def __init__(self, ordinal: int, image: int, /) -> None: ...
    def frame(self) -> EglFrame: ...
    def close(self) -> None: ...

def set_draw_handler(
    handler: Callable[[str, int, list[int], list[list[int]]], str | None], /
) -> None: ...
def call_for_user(ordinal: int, code: Callable[[], None], /) -> None: ...
def stop_user_threads() -> None: ...
def order_streams(ordinal: int, first: int, then: int, /) -> None: ...
def ordinal_of(address: int, /) -> int: ...
def to_dlpack(
    address: int, ordinal: int, shape: Sequence[int], code: int, bits: int, owner: object, /
) -> object: ...
def address_in_dlpack(capsule: object, /) -> int: ...
def copy_plane(
    ordinal: int,
    source: int,
    is_array: bool,
    pitch: int,
    row_bytes: int,
    rows: int,
    to: int,
    stream: int,
    /,
) -> None: ...
def read_egl_image(image: int, /) -> tuple[bytes, tuple[int, int, int], int]: ...
def choose_engine(ordinal: int, /) -> EngineChoice: ...
def declarations() -> list[Declaration]: ...
def registration_failures() -> Failures: ...
def can_find_determinism_flag() -> bool: ...
def can_find_tensorflow_stream() -> bool: ...
def list_egl_devices() -> list[EglDevice]: ...
def egl_device_for(ordinal: int, /) -> EglDevice: ...
def list_gpus() -> list[GpuInfo]: ...
def read_counters() -> dict[str, int]: ...
def release() -> None: ...
def set_cache_budget(bytes: int | None, /) -> None: ...
