"""Reads SPZ 2 to 4, and writes version 3, which readers of version 4 also take."""

import gzip
import struct
from collections.abc import Callable

import numpy as np

from tf_glrender._files.errors import RefusalError
from tf_glrender._files.links import Links
from tf_glrender._files.splats import encodings, spz_container
from tf_glrender._files.splats.encodings import SMALLER_COMPONENT, fractions
from tf_glrender._splats.records import HARMONIC_COUNTS, Splats

_ORBIT_LIMITS, _COORDINATE_SYSTEM = 0xADBE0002, 0xADBE0003
# Where x, y and z point, by the extension's number: left or right, down or up, back or forward.
_UPRIGHT_AXES = ("LDB", "RDB", "LUB", "RUB", "LDF", "RDF", "LUF", "RUF")
_TURNED_AXES = ("LFD", "RFD", "LFU", "RFU", "LBD", "RBD", "LBU", "RBU")
_USUAL_AXES, _PLY_AXES = "RUB", "RDF"

_LARGEST_POSITION = 2**23 - 1
_MOST_FRACTIONAL_BITS = 24  # Readers shift a 32-bit integer by it.
# A byte is a value times the first of these, plus the second.
_LOG_SCALE, _FIRST_HARMONIC, _HIGHER_HARMONIC = (16, 160), (0.15 * 255, 127.5), (128, 128)


def read(data: bytes, links: Links) -> Splats | None:
    header, streams, extensions = spz_container.unpack(data, links)
    if not header.gaussians:
        return None
    if header.flags & spz_container.IS_ANTIALIASED:
        links.warn(encodings.ANTIALIASED)
    mean_signs, rotation_signs, harmonic_signs = _signs(_axes(extensions, links))
    positions, opacities, colors, scales, rotations, higher = streams

    # As the upper bytes of a word, 24 bits bring their sign along.
    words = np.zeros((header.gaussians, 3, 4), np.uint8)
    words[..., 1:] = positions.reshape(-1, 3, 3)
    means = words.view("<i4")[..., 0].astype(np.float32)
    means *= mean_signs * 2.0 ** -(8 + header.fractional_bits)

    kept = min(encodings.STORED_HARMONIC_COUNTS[header.degree], HARMONIC_COUNTS[-1])
    harmonics = np.empty((header.gaussians, kept, 3), np.float32)
    harmonics[:, 0] = _from_bytes(colors, _FIRST_HARMONIC)
    signs = np.repeat(harmonic_signs[1:kept], 3)
    for rows in encodings.blocks(header.gaussians):
        values = _from_bytes(higher[rows, : len(signs)], _HIGHER_HARMONIC)
        harmonics.reshape(header.gaussians, -1)[rows, 3:] = values * signs
    return Splats(
        means=means,
        scales=np.exp(_from_bytes(scales, _LOG_SCALE)),
        rotations=np.roll(_quaternions(rotations), 1, axis=1) * rotation_signs,
        opacities=fractions(opacities[:, 0]),
        harmonics=harmonics,
    )


def _axes(extensions: list[tuple[int, bytes]], links: Links) -> str:
    axes = _USUAL_AXES
    for kind, payload in extensions:
        if kind == _COORDINATE_SYSTEM:
            known = (_USUAL_AXES, *_UPRIGHT_AXES, *_TURNED_AXES)
            if len(payload) != 4 or (number := struct.unpack("<I", payload)[0]) >= len(known):
                raise ValueError("its SPZ_ADOBE_coordinate_system names no known axes")
            axes = known[number]
    if axes in _TURNED_AXES:
        raise RefusalError(
            f"its SPZ_ADOBE_coordinate_system is {axes}, and only those with a vertical y are "
            f"read; convert it to {_USUAL_AXES}"
        )
    if unknown := {kind for kind, _ in extensions} - {_ORBIT_LIMITS, _COORDINATE_SYSTEM}:
        names = ", ".join(f"0x{kind:08X}" for kind in sorted(unknown)[:8])
        links.warn(f"extensions that are not known are left out: {names}")
    return axes


def _signs(axes: str) -> tuple[np.ndarray, ...]:
    """Return the factors of means, wxyz and harmonics between these axes and PLY's, either way."""
    x, y, z = (1 if own == wanted else -1 for own, wanted in zip(axes, _PLY_AXES, strict=True))
    # A harmonic changes its sign with each axis in which its polynomial is odd.
    harmonics = (1, y, z, x, x * y, y * z, 1, x * z, 1, y, x * y * z, y, z, x, z, x)
    return tuple(np.array(s, np.float32) for s in ((x, y, z), (1, y * z, x * z, x * y), harmonics))


def _from_bytes(codes: np.ndarray, encoding: tuple[float, float]) -> np.ndarray:
    return (codes.astype(np.float32) - encoding[1]) / encoding[0]


def _quaternions(codes: np.ndarray) -> np.ndarray:
    """Return xyzw. Version 2 leaves out w, and later ones the largest component."""
    if codes.shape[1] == 3:
        return encodings.unit_quaternions(2 * fractions(codes) - 1, np.full(len(codes), 3))
    words = codes.view("<u4")[:, 0]
    fields = encodings.bit_fields(words, 10, 10, 10)
    sizes = fractions(fields & 511, 511) * SMALLER_COMPONENT
    return encodings.unit_quaternions(np.where(fields & 512, -sizes, sizes), words >> 30)


def write(splats: Splats, warn: Callable[[str], None]) -> bytes:
    count, harmonic_count, _ = splats.harmonics.shape
    mean_signs, rotation_signs, harmonic_signs = _signs(_USUAL_AXES)
    is_seen = splats.opacities > 0

    def rounded(codes: np.ndarray, low: int, high: int, what: str) -> np.ndarray:
        codes = np.rint(codes, out=codes).reshape(count, -1)
        if clipped := np.count_nonzero(((codes < low) | (codes > high)).any(axis=1) & is_seen):
            warn(f"{what} are clipped, in {clipped:,} of the Gaussians; PLY holds them")
        return np.clip(codes, low, high, out=codes)

    def as_bytes(values: np.ndarray, encoding: tuple[float, float], what: str) -> np.ndarray:
        codes = values * encoding[0]
        codes += encoding[1]
        return rounded(codes, 0, 255, what).astype(np.uint8)

    bits = _fractional_bits(splats, warn)
    far = f"means beyond {_LARGEST_POSITION:,}"
    positions = rounded(
        splats.means * mean_signs * 2.0**bits, -_LARGEST_POSITION, _LARGEST_POSITION, far
    )
    higher = splats.harmonics[:, 1:] * harmonic_signs[1:harmonic_count, None]
    streams = [
        positions.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)[:, :3],
        np.rint(255 * splats.opacities).astype(np.uint8),
        as_bytes(splats.harmonics[:, 0], _FIRST_HARMONIC, "colours outside -0.44 to 1.44"),
        as_bytes(np.log(splats.scales), _LOG_SCALE, "scales outside 0.000045 to 379"),
        _rotation_words(np.roll(splats.rotations * rotation_signs, -1, axis=1)),
        as_bytes(higher, _HIGHER_HARMONIC, "higher harmonics outside -1 to 0.99"),
    ]
    header = spz_container.HEADER.pack(
        spz_container.MAGIC, 3, count, HARMONIC_COUNTS.index(harmonic_count), bits, 0, 0
    )
    return gzip.compress(b"".join([header, *(x.tobytes() for x in streams)]), 6, mtime=0)


def _fractional_bits(splats: Splats, warn: Callable[[str], None]) -> int:
    """Return as many as leave room for the farthest mean."""
    reach = float(np.abs(splats.means).max())
    fitting = (n for n in range(_MOST_FRACTIONAL_BITS + 1) if reach * 2**n <= _LARGEST_POSITION)
    bits = max(fitting, default=0)
    sizes = splats.scales[splats.opacities > 0].max(axis=1)
    if len(sizes) and 0 < np.median(sizes) < 2.0**-bits:
        warn(
            f"means reach {reach:g}, so they are rounded to steps of {2.0**-bits:g}, which exceed "
            "most Gaussians; move them to the origin, drop the farthest, or write PLY"
        )
    return bits


def _rotation_words(quaternions: np.ndarray) -> np.ndarray:
    largest = np.abs(quaternions).argmax(axis=1)
    # This makes the largest positive, and keeps the squares within float32.
    unit = quaternions / np.take_along_axis(quaternions, largest[:, None], axis=1)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    smaller = np.take_along_axis(unit, encodings.OTHER_COMPONENTS[largest], axis=1)
    fields = np.rint(np.abs(smaller) * (511 / SMALLER_COMPONENT)).astype(int) | 512 * (smaller < 0)
    return (largest << 30 | fields[:, 0] << 20 | fields[:, 1] << 10 | fields[:, 2]).astype("<u4")
