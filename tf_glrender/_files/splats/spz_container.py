"""Unpacks an SPZ file, and never to more bytes than its header has been allowed."""

import gzip
import io
import struct
import zlib
from typing import NamedTuple

import numpy as np

from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import Links
from tf_glrender._files.splats.encodings import STORED_HARMONIC_COUNTS, admit

MAGIC = b"NGSP"
HEADER = struct.Struct("<4sIIBBBB")
IS_ANTIALIASED, _HAS_EXTENSIONS = 1, 2

_GZIP_MAGIC = b"\x1f\x8b"
_LONG_HEADER_BYTES = 32  # Of version 4, which goes on with the place of its table of streams.
_STREAM_SIZES = struct.Struct("<QQ")
_EXTENSION = struct.Struct("<II")
_MOST_EXTENSION_BYTES = 1_000_000


class Header(NamedTuple):
    magic: bytes
    version: int
    gaussians: int
    degree: int
    fractional_bits: int
    flags: int
    streams: int  # Only in version 4.

    def widths(self) -> tuple[int, ...]:
        """Bytes of a position, an opacity, a colour, scales, a rotation and higher harmonics."""
        higher = 3 * (STORED_HARMONIC_COUNTS[self.degree] - 1)
        return 9, 1, 3, 3, 3 if self.version == 2 else 4, higher


def unpack(data: bytes, links: Links) -> tuple[Header, list[np.ndarray], list[tuple[int, bytes]]]:
    """Return the header, uint8 [N,width] for each width, and each extension's type and payload."""
    if data.startswith(_GZIP_MAGIC):
        header, streams, extensions = _from_gzip(data, links)
    else:
        header, streams, extensions = _from_zstd(data, links)
    tables = [
        np.frombuffer(stream, np.uint8).reshape(header.gaussians, width)
        for stream, width in zip(streams, header.widths(), strict=True)
    ]
    return header, tables, _split(extensions) if header.flags & _HAS_EXTENSIONS else []


def _read_header(data: bytes, versions: tuple[int, ...], links: Links) -> Header:
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise ValueError(f"it does not start with '{MAGIC.decode()}'")
    if len(data) < HEADER.size:
        raise ValueError("it is cut off within its header")
    header = Header(*HEADER.unpack_from(data))
    if not 2 <= header.version <= 4:
        raise RefusalError(f"it is of version {header.version}, and 2 to 4 are read; convert it")
    if header.version not in versions:
        raise ValueError(f"it is not compressed as version {header.version} must be")
    if header.degree >= len(STORED_HARMONIC_COUNTS):
        raise ValueError(f"its harmonics are of degree {header.degree}, and the highest is 4")
    admit(header.gaussians, STORED_HARMONIC_COUNTS[header.degree], links)
    return header


def _from_gzip(data: bytes, links: Links) -> tuple[Header, list[bytes], bytes]:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            header = _read_header(file.read(HEADER.size), (2, 3), links)
            streams = [file.read(header.gaussians * width) for width in header.widths()]
            rest = file.read(_MOST_EXTENSION_BYTES + 1)  # At the end, the checksum is compared.
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"it is cut off, or damaged ({error})") from None
    if sum(map(len, streams)) < header.gaussians * sum(header.widths()):
        raise ValueError(f"it is cut off within the {header.gaussians:,} Gaussians of its header")
    if rest and not header.flags & _HAS_EXTENSIONS:
        raise ValueError("it holds more than its header promises")
    return header, streams, rest


def _from_zstd(data: bytes, links: Links) -> tuple[Header, list[bytes], bytes]:
    header = _read_header(data, (4,), links)
    sizes = [header.gaussians * width for width in header.widths()]
    table = int.from_bytes(data[HEADER.size : HEADER.size + 4], "little")
    at = table + header.streams * _STREAM_SIZES.size
    if not _LONG_HEADER_BYTES <= table <= at <= len(data):
        raise ValueError("it is cut off, or damaged, before the end of its table of streams")
    entries = list(_STREAM_SIZES.iter_unpack(data[table:at]))
    if [size for _, size in entries] != [size for size in sizes if size]:
        raise ValueError(f"its streams do not fit the {header.gaussians:,} Gaussians of its header")
    if (end := at + sum(packed for packed, _ in entries)) != len(data):
        fault = "is cut off" if end > len(data) else "holds more than its header promises"
        raise ValueError(f"it {fault}, with {len(data):,} bytes in place of {end:,}")
    streams = [b""] * len(sizes)  # Only the last can be empty alone.
    for place, (packed, size) in enumerate(entries):
        streams[place] = _decompress(memoryview(data)[at : at + packed], size)
        at += packed
    return header, streams, data[_LONG_HEADER_BYTES:table]


def _decompress(frame: memoryview, size: int) -> bytes:
    import zstandard

    try:
        # A size in the frame itself would overrule `max_output_size`.
        if zstandard.frame_content_size(frame) in (size, -1):
            stream = zstandard.ZstdDecompressor().decompress(frame, max_output_size=size)
            if len(stream) == size:
                return stream
    except zstandard.ZstdError as error:
        raise ValueError(f"a stream is damaged ({error})") from None
    raise ValueError(f"a stream does not hold the {size:,} bytes that its header promises")


def _split(extensions: bytes) -> list[tuple[int, bytes]]:
    if len(extensions) > _MOST_EXTENSION_BYTES:
        raise RefusalError(
            f"its extensions are too long, and the bound is {_MOST_EXTENSION_BYTES:,} bytes; "
            "export it without them"
        )
    records, at = [], 0
    while at + _EXTENSION.size <= len(extensions):
        kind, size = _EXTENSION.unpack_from(extensions, at)
        at += _EXTENSION.size + size
        records.append((kind, extensions[at - size : at]))
    if at != len(extensions):
        raise ValueError("it is cut off within an extension")
    return records
