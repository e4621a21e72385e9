"""Small clean files of each format, and the ways in which people save them."""

import base64
import gzip
import io
import json
import struct

import numpy as np
import trimesh
from PIL import Image

import tf_glrender as glr

URL = "http://127.0.0.1:9"
TEXTURE = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
POINTS = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (0, 1, 0), (1, 2, 0.5)]
FACES = [(3, 2, 4), (0, 1, 2, 3)]
CORNERS = np.array(POINTS)[[(3, 2, 4), (0, 1, 2), (0, 2, 3)]]


def rows(start, table, add=0):
    return "".join(f"{start}{' '.join(str(x + add) for x in row)}\n" for row in table)


def ply_header(form, points=POINTS, faces=FACES, more=""):
    return (
        f"ply\nformat {form} 1.0\ncomment café\nelement vertex {len(points)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\n{more}end_header\n"
    )


def ascii_ply(points=POINTS, faces=FACES):
    lists = [(len(face), *face) for face in faces]
    return ply_header("ascii", points, faces) + rows("", points) + rows("", lists)


def binary_ply(end="\n", order="<", points=POINTS):
    header = ply_header(f"binary_{'little' if order == '<' else 'big'}_endian")
    faces = [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in FACES]
    vertices = np.array(points, f"{order}f4").tobytes()
    return header.replace("\n", end).encode() + vertices + b"".join(faces)


def binary_stl(header=b"solid part\n"):
    facets = [struct.pack("<12fH", 0, 0, 1, *corners.flat, 0) for corners in CORNERS]
    return header.ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


OBJ = (
    "# café\nmtllib a.mtl\n" + rows("v ", POINTS) + "vt 0 0.25\nvt 1 0.5\nvn 0 0 1\n"
    "usemtl Matière #1\nf 4/1/1 3/2/1 5/2/1\nf 1/1/1 2/2/1 3/2/1 4/1/1\n"
)
MTL = "newmtl Matière #1\nKd 1 0.5 0\nmap_Kd skin.png\n"
FACETS = [
    f"facet normal 0 0 1\nouter loop\n{rows('vertex ', c)}endloop\nendfacet\n" for c in CORNERS
]
STL = f"solid vertex café\n{''.join(FACETS)}endsolid vertex café\n"
SVG = """<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
<style>.été { fill: red }</style>
<path id="café" class="été" d="M 1 1
L 8 2 5 7" transform="translate(1 0)"/>
<use href="#café" y="1"/>
</svg>
"""
TEXTS = {"a.obj": OBJ, "a.ply": ascii_ply(), "a.stl": STL, "a.svg": SVG}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: "\n  " + text.replace("\n", " \n\n  "),
    "no last line end": lambda text: text.rstrip(),
}


def png(pixels=TEXTURE):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def assert_same(result, clean):
    def fields(each):
        if isinstance(each, glr.Mesh):
            return tuple(each)
        return each.box, [(group.points, group.color) for group in each.shapes]

    np.testing.assert_equal(fields(result), fields(clean))


def gltf(buffer=None, image="skin.png"):
    arrays = [np.array(CORNERS[0], "f4").tobytes(), np.zeros((3, 2), "f4").tobytes()]
    embedded = f"data:;base64,{base64.b64encode(b''.join(arrays)).decode()}"
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": image}],
        "accessors": [
            {"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": kind}
            for offset, kind in [(0, "VEC3"), (36, "VEC2")]
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "buffers": [{"uri": buffer or embedded, "byteLength": 60}],
    }
    return json.dumps(tree), b"".join(arrays)


def glb(text):
    text = text.encode() + b" " * (-len(text) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


WHOLE = {
    "ascii.ply": ascii_ply().rstrip().encode(),
    "binary.ply": binary_ply(),
    "ascii.stl": STL.removesuffix(" vertex café\n").encode(),
    "binary.stl": binary_stl(),
    "a.glb": trimesh.Trimesh(POINTS, FACES[:1]).export(file_type="glb"),
    "a.gltf": gltf()[0].encode(),
    "a.svg": SVG.rstrip().encode(),
    "a.svgz": gzip.compress(SVG.encode()),
}
