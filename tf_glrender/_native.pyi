from collections.abc import Callable, Sequence
from typing import Any

DEEPEST_SCENE: int
MOST_BLENDED_LAYERS: int
HOST: int
LONGEST_SIDE: int
MOST_DRAWN_CHANNELS: int
MOST_SHADER_REGISTERS: int
MOST_KEPT_SHADER_VALUES: int
DEEPEST_SHEETS: int

class TensorSpec:
    name: str
    axes: list[str]
    item: int | None
    source: int | None
    dtype: str
    stablehlo_type: str
    list: int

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
    lists: list[str]
    is_stateful: bool
    def infer_shapes(self, inputs: Sequence[Sequence[int]], /) -> list[list[int]]: ...
    def trace_extents(self, ranks: Sequence[int], /) -> list[list[Extent]]: ...

class Declaration:
    def signature(self, lengths: Sequence[int] = ...) -> Signature: ...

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

class EglImage:
    def __init__(self, ordinal: int, image: int, /) -> None: ...
    def frame(self) -> tuple[list[int], int, int, int, int, int, int, int, int]: ...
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
def run(
    declaration: Declaration,
    lengths: Sequence[int],
    attributes: Sequence[str],
    inputs: Sequence[int],
    input_shapes: Sequence[Sequence[int]],
    outputs: Sequence[int],
    output_shapes: Sequence[Sequence[int]],
    ordinal: int,
    stream: int,
    must_repeat: bool,
    allocate: Callable[[int], int],
    /,
) -> None: ...
def find_leaves(value: object, ignored: set[type], /) -> list[Any]: ...
def xla_handler(index: int, on_gpu: bool, /) -> object: ...
def declarations() -> list[Declaration]: ...
def registration_failures() -> Failures: ...
def can_find_determinism_flag() -> bool: ...
def can_find_tensorflow_stream() -> bool: ...
def list_egl_devices() -> list[EglDevice]: ...
def egl_device_for(ordinal: int, /) -> EglDevice: ...
def shield_from_mesa_later(library: str, /) -> None: ...
def list_gpus() -> list[GpuInfo]: ...
def lend_text(text: str) -> str: ...
def take_back_text(token: str) -> None: ...
def read_counters() -> dict[str, int]: ...
def release() -> None: ...
def set_cache_budget(bytes: int | None, /) -> None: ...
