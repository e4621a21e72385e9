"""Unpacks Draco meshes and meshopt buffer views, with libraries that are an extra."""

import importlib
import importlib.util
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from tf_glrender._files.bounds import Bound, Budget
from tf_glrender._files.errors import RefusalError

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

# The strides that each mode and filter allows. The library aborts the process on any other.
_ANY_STRIDE = range(4, 257, 4)
_STRIDES: dict[tuple[str, str], Collection[int]] = {
    ("TRIANGLES", "NONE"): (2, 4),
    ("INDICES", "NONE"): (2, 4),
    ("ATTRIBUTES", "NONE"): _ANY_STRIDE,
    ("ATTRIBUTES", "EXPONENTIAL"): _ANY_STRIDE,
    ("ATTRIBUTES", "OCTAHEDRAL"): (4, 8),
    ("ATTRIBUTES", "QUATERNION"): (8,),
    ("ATTRIBUTES", "COLOR"): (4, 8),
}


class DracoMesh(NamedTuple):
    indices: np.ndarray  # Of one triangle after another.
    attributes: dict[int, np.ndarray]  # [V,N], by Draco's id.


def unpack_draco(data: memoryview) -> DracoMesh:
    library = _library("DracoPy", "Draco")
    try:
        mesh = library.decode(bytes(data))
    except library.FileTypeException:
        raise ValueError("its Draco data is damaged") from None
    attributes = {each["unique_id"]: each["data"] for each in mesh.attributes}
    return DracoMesh(np.reshape(getattr(mesh, "faces", ()), -1).astype(np.uint32), attributes)


def meshopt_entry(view: dict[str, Any], required: Collection[str]) -> dict[str, Any] | None:
    """Return where a view's packed bytes are. A file that does not require them has plain ones."""
    for name in MESHOPT:
        if name in view.get("extensions", ()):
            is_wanted = name in required or importlib.util.find_spec("meshoptimizer")
            return view["extensions"][name] if is_wanted else None
    return None


def unpack_meshopt(data: memoryview, entry: dict[str, Any], budget: Budget) -> bytes:
    library = _library("meshoptimizer", "meshopt")
    count, stride, mode = entry["count"], entry["byteStride"], entry["mode"]
    filter_name = entry.get("filter", "NONE")
    is_whole = type(count) is int and count > 0 and not (mode == "TRIANGLES" and count % 3)
    if not is_whole or stride not in _STRIDES.get((mode, filter_name), ()):
        raise ValueError(
            f"meshopt has no mode {mode} with the filter {filter_name} for {count} rows of "
            f"{stride} bytes"
        )
    budget.spend(Bound.UNPACKED_BYTES, count * stride)
    try:
        if mode != "ATTRIBUTES":
            decode = (
                library.decode_index_buffer
                if mode == "TRIANGLES"
                else library.decode_index_sequence
            )
            return decode(count, 4, data).astype(f"<u{stride}").tobytes()
        rows = library.decode_vertex_buffer(count, stride, data).view(np.uint8).reshape(-1)
    except RuntimeError:
        raise ValueError("its meshopt data is damaged") from None
    if filter_name == "COLOR":
        rows = _from_luma_and_chroma(rows.view(f"<u{stride // 4}").reshape(-1, 4))
    elif filter_name != "NONE":
        suffix = {"OCTAHEDRAL": "oct", "QUATERNION": "quat", "EXPONENTIAL": "exp"}[filter_name]
        rows = getattr(library, f"decode_filter_{suffix}")(rows, count, stride)
    return rows.tobytes()


def _from_luma_and_chroma(rows: np.ndarray) -> np.ndarray:
    """Undo the COLOR filter. Rows hold Y, Co, Cg and alpha, whose top set bit gives the depth."""
    luma, stored_alpha = rows[:, ::3].astype(np.int32).T
    orange, green = rows.view(f"<i{rows.itemsize}")[:, 1:3].astype(np.int32).T
    full = (1 << np.frexp(np.maximum(stored_alpha, 1))[1]) - 1
    alpha = (stored_alpha << 1) & full | stored_alpha & 1
    channels = [luma + orange - green, luma + green, luma - orange - green, alpha]
    shares = np.clip(np.stack(channels, axis=-1) / full[:, None], 0, 1)
    return np.rint(shares * np.iinfo(rows.dtype).max).astype(rows.dtype)


def _library(module: str, method: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise RefusalError(
            f"it is compressed with {method}, which needs {module}; install that, or this "
            "package's extra [compressed]"
        ) from None
