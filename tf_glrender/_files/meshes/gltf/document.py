"""A glTF file's JSON and its buffers."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np

from tf_glrender._files import text
from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import LinkError, Links
from tf_glrender._files.meshes.gltf import compression

Entry = dict[str, Any]

_GLB_HEADER = struct.Struct("<4xII")  # The version, and the file's length.
_CHUNK_HEADER = struct.Struct("<I4s")

_READ = {
    *compression.MESHOPT,
    compression.DRACO,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
}
# These change neither a shape at rest nor a base colour, or else an image's warning names them.
_HARMLESS = {
    *("EXT_lights_image_based", "KHR_animation_pointer", "KHR_lights_punctual", "KHR_xmp_json_ld"),
    *("EXT_texture_avif", "KHR_texture_basisu", "MSFT_texture_dds"),
    *(f"KHR_materials_{x}" for x in ("anisotropy", "clearcoat", "diffuse_transmission", "sheen")),
    *(f"KHR_materials_{x}" for x in ("dispersion", "emissive_strength", "ior", "iridescence")),
    *(f"KHR_materials_{x}" for x in ("specular", "transmission", "unlit", "variants", "volume")),
}


class Document:
    """A buffer is read when it is first needed, so one that holds only animation may be missing."""

    def __init__(self, data: bytes, links: Links) -> None:
        self.links = links
        chunks = _chunks(data) if data.startswith(b"glTF") else {b"JSON": memoryview(data)}
        self.tree = _parse(bytes(chunks.get(b"JSON", b"")))
        _check_support(self.tree)
        self._binary = chunks.get(b"BIN\0", memoryview(b""))
        self._buffers: dict[int, memoryview] = {}
        self._files: dict[Path, bytes] = {}
        self._views: dict[int, memoryview] = {}
        self._draco: dict[int, compression.DracoMesh] = {}
        self.sparse: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # By accessor, once read.

    def entry(self, kind: str, index: Any) -> Entry:
        """Return an item of one of the file's lists, such as "accessors"."""
        entries = self.tree.get(kind, ())
        if type(index) is not int or not 0 <= index < len(entries):
            raise ValueError(f"it names {kind}[{index!r:.20}], but has {len(entries)} {kind}")
        return entries[index]

    def view(self, index: int) -> memoryview:
        """Return a buffer view's bytes, unpacked."""
        view = self.entry("bufferViews", index)
        if index not in self._views:
            required = self.tree.get("extensionsRequired", ())
            if packed := compression.meshopt_entry(view, required):
                data = compression.unpack_meshopt(self._range(packed), packed, self.links.budget)
                self._views[index] = memoryview(data)
            else:
                self._views[index] = self._range(view)
        return self._views[index]

    def draco(self, index: int) -> compression.DracoMesh:
        """Return the mesh in a buffer view."""
        if index not in self._draco:
            self._draco[index] = compression.unpack_draco(self.view(index))
        return self._draco[index]

    def _range(self, view: Entry) -> memoryview:
        buffer = self._buffer(view["buffer"])
        start, length = natural(view, "byteOffset", 0), natural(view, "byteLength")
        if start + length > len(buffer):
            raise ValueError(f"a buffer view runs past the end of buffer {view['buffer']}")
        return buffer[start : start + length]

    def _buffer(self, index: int) -> memoryview:
        buffer = self.entry("buffers", index)
        if index not in self._buffers:
            data = memoryview(self._fetch(buffer["uri"])) if "uri" in buffer else self._binary
            if len(data) < buffer.get("byteLength", 0):
                raise ValueError(f"its buffer '{buffer.get('uri', 'BIN')[:60]}' is cut off")
            self._buffers[index] = data
        return self._buffers[index]

    def _fetch(self, uri: str) -> bytes:
        if (data := inline(uri)) is not None:
            return data
        try:
            path = self.links.admit(self.links.find(uri))
        except LinkError as error:
            raise RefusalError(f"its buffer '{uri[:200]}' {error}; {error.remedy}") from None
        if path not in self._files:
            self._files[path] = path.read_bytes()
        return self._files[path]


def inline(uri: str) -> bytes | None:
    """Return the bytes of a data URI."""
    if not uri.startswith("data:"):
        return None
    header, _, body = uri.partition(",")
    data = unquote_to_bytes(body)
    return base64.b64decode(data + b"==") if header.endswith(";base64") else data


def natural(entry: Entry, name: str, default: int | None = None) -> int:
    """Return a count or an offset."""
    value = entry.get(name, default)
    if type(value) is not int or value < 0:
        raise ValueError(f"'{name}' must be a whole number from 0 up, got {value!r:.20}")
    return value


def floats(entry: Entry, name: str, default: tuple[float, ...]) -> np.ndarray:
    """Return a list of finite numbers, as long as its default."""
    values = np.array(entry.get(name, default), np.float64)
    if values.shape != (len(default),) or not np.isfinite(values).all():
        raise ValueError(f"'{name}' must hold {len(default)} numbers, got {entry[name]!r:.60}")
    return values


def number(entry: Entry, name: str, default: float) -> float:
    value = entry.get(name, default)
    if type(value) not in (int, float) or not np.isfinite(value):
        raise ValueError(f"'{name}' must be a number, got {value!r:.20}")
    return float(value)


def extension(entry: Entry, name: str) -> Entry:
    return entry.get("extensions", {}).get(name, {})


def _chunks(data: bytes) -> dict[bytes, memoryview]:
    if len(data) < _GLB_HEADER.size:
        raise ValueError("it is cut off within its header")
    version, length = _GLB_HEADER.unpack_from(data)
    _check_version(version)
    if len(data) < length:
        raise ValueError(f"it is cut off after {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    at = _GLB_HEADER.size
    while at + _CHUNK_HEADER.size <= length:
        size, kind = _CHUNK_HEADER.unpack_from(data, at)
        at += _CHUNK_HEADER.size + size
        chunks.setdefault(kind, memoryview(data)[at - size : at])
    return chunks


def _parse(data: bytes) -> Entry:
    def parse_float(word: str) -> float:  # An index may be written as 1.0.
        value = float(word)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    try:
        tree = json.loads(text.decode(data).rstrip("\0 "), parse_float=parse_float, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is cut off, or is neither binary glTF nor JSON ({error})") from None
    if not isinstance(tree, dict):
        raise ValueError("its JSON is not an object")
    return tree


def _check_version(version: Any) -> None:
    if str(version).partition(".")[0] != "2":
        version = f"{version}.0" if isinstance(version, int) else version
        raise RefusalError(f"it is glTF version {version}, and only 2.0 is read; convert it")


def _check_support(tree: Entry) -> None:
    # In version 1.0 the lists were objects, and the version could be left out.
    unstated = "1.0" if isinstance(tree.get("meshes"), dict) else "2.0"
    _check_version(tree.get("asset", {}).get("version", unstated))
    if unknown := sorted(set(tree.get("extensionsRequired", ())) - _READ - _HARMLESS):
        raise RefusalError(
            f"it requires {', '.join(unknown)}, which is not supported; export it without that"
        )
