"""Files of Gaussians, put together from their formats' descriptions and given bytes."""

import gzip
import io
import json
import struct
import zipfile

import numpy as np
import zstandard
from PIL import Image

FIRST_HARMONIC = 0.5 / np.sqrt(np.pi)
GAUSSIAN = {"x": 1, "y": 2, "z": 3, "f_dc_0": 0.25, "f_dc_1": 0.5, "f_dc_2": -1}
GAUSSIAN |= {"opacity": np.log(3), "scale_0": 0, "scale_1": np.log(2), "scale_2": -np.log(4)}
GAUSSIAN |= {"rot_0": 4, "rot_1": 3, "rot_2": 2, "rot_3": 1}


def ply(vertex=GAUSSIAN, form="binary_little_endian", comment="", **before):
    """An element is a dict of columns, which are floats unless they are unsigned arrays."""
    header, body = f"ply\nformat {form} 1.0\ncomment {comment}\n", b""
    for name, element in (before | {"vertex": vertex}).items():
        columns = np.broadcast_arrays(*map(np.atleast_1d, element.values()))
        columns = [x if x.dtype.kind == "u" else np.float32(x) for x in columns]
        header += f"element {name} {len(columns[0])}\n"
        header += "".join(
            f"property {x.dtype} {key}\n" for key, x in zip(element, columns, strict=True)
        )
        rows = np.rec.fromarrays(columns)
        if form == "ascii":
            body += "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist()).encode()
        else:
            body += rows.astype(rows.dtype.newbyteorder(">" if "big" in form else "<")).tobytes()
    return f"{header}end_header\n".encode() + body


def rest(count, dtype="f4"):
    return {f"f_rest_{n}": np.array([n], dtype) for n in range(count)}


def without(columns, *starts):
    return {name: x for name, x in columns.items() if not name.startswith(starts)}


def spz_streams(version=3, degree=0):
    """One Gaussian at (1.5, -2, 0.25), with a quaternion near xyzw = (0.1, -0.5, 0.7, 0.5)."""
    position = b"".join(x.to_bytes(3, "little", signed=True) for x in (384, -512, 64))
    rotation = struct.pack("<I", 2 << 30 | 72 << 20 | (512 + 361) << 10 | 361)
    higher = bytes(range(130, 130 + 3 * ((degree + 1) ** 2 - 1)))
    rotation = bytes([140, 64, 217]) if version == 2 else rotation
    return [position, bytes([51]), bytes([0, 153, 255]), bytes([160, 176, 128]), rotation, higher]


def spz(version=3, degree=0, flags=0, extensions=b"", count=1, streams=None, sized=True):
    streams = [x for x in streams or spz_streams(version, degree) if x]
    header = b"NGSP" + struct.pack(
        "<IIBBB", version, count, degree, 8, flags | 2 * bool(extensions)
    )
    if version < 4:
        return gzip.compress(header + b"\0" + b"".join(streams) + extensions, 1)
    frames = list(map(zstandard.ZstdCompressor(write_content_size=sized).compress, streams))
    sizes = [count * len(x) for x in spz_streams(version, degree) if x]
    table = b"".join(struct.pack("<QQ", len(x), n) for x, n in zip(frames, sizes, strict=True))
    header += struct.pack("<BI12x", len(frames), 32 + len(extensions))
    return header + extensions + table + b"".join(frames)


def axes_extension(number):
    return struct.pack("<III", 0xADBE0003, 4, number)


def webp(texels):
    Image.fromarray(np.uint8(texels)).save(file := io.BytesIO(), "WEBP", lossless=True, exact=True)
    return file.getvalue()


def sog_files(version=2, higher=3, **changes):
    """Two Gaussians in images of four texels. The first has entry 257 of the palette."""

    def image(*texels):
        return webp(np.reshape([*texels, *[[9] * len(texels[0])] * 2], (2, 2, -1)))

    palette = np.full((5, 64 * higher, 3), 128)
    palette[4, higher : 2 * higher] = np.arange(3 * higher).reshape(-1, 3)
    turns = [(128, 128, 128), (128, 192, 128)]
    files = {
        "l.webp": image((0, 255, 0), (255, 0, 0)),
        "u.webp": image((0, 255, 128), (255, 0, 0)),
        "s.webp": image((0, 51, 255), (102, 102, 102)),
        "q.webp": image(*turns if version == 3 else [(255, 128, 128, 252), (128, 37, 218, 254)]),
        "c.webp": image((0, 51, 255, 102), (255, 0, 0, 0)),
        "p.webp": webp(palette),
        "i.webp": image((1, 1, 0 if version == 3 else 7), (0, 0, 0)),
    }

    def spread(low, high, channels):
        if version > 1:
            return {"codebook": np.linspace(low, high, 256).tolist()}
        return {"mins": np.full(channels, low).tolist(), "maxs": np.full(channels, high).tolist()}

    index = {
        "means": {"mins": [-1, 0, 0], "maxs": [1, 2, 2], "files": ["l.webp", "u.webp"]},
        "scales": spread(-5, 0, 3) | {"files": ["s.webp"]},
        "quats": {"files": ["q.webp"]},
        "sh0": spread(-2, 3, 4) | {"files": ["c.webp"]},
        "shN": spread(0, 2.55, ()) | {"files": ["p.webp", "i.webp"]},
    }
    if version == 1:
        index["means"]["shape"] = [2, 3]
    else:
        index |= {"version": version, "count": 2}
        index["shN"] |= {"count": 258, "bands": round((higher + 1) ** 0.5) - 1}
    return files | {"meta.json": json.dumps(index | changes).encode()}


def zipped(files, folder="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(folder + name, content)
    return file.getvalue()


def sog(version=2, higher=3, **changes):
    return zipped(sog_files(version, higher, **changes))


def harmonic_basis(directions):
    """[N,16], in the signs of 3D Gaussian splatting, but with no constant factors."""
    x, y, z = directions.T
    second = [x * y, -y * z, 3 * z * z - 1, -x * z, x * x - y * y]
    third = [-y * (3 * x * x - y * y), x * y * z, -y * (5 * z * z - 1), z * (5 * z * z - 3)]
    third += [-x * (5 * z * z - 1), z * (x * x - y * y), -x * (x * x - 3 * y * y)]
    return np.stack([np.ones_like(x), -y, z, -x, *second, *third], axis=-1)


def covariances(splats):
    quaternions = splats.rotations / np.linalg.norm(splats.rotations, axis=1, keepdims=True)
    w, vector = quaternions[:, None, :1], quaternions[:, None, 1:]
    axes = np.eye(3) + 2 * np.cross(vector, np.cross(vector, np.eye(3)) + w * np.eye(3))
    return np.einsum("nki,nk,nkj->nij", axes, splats.scales**2, axes)
