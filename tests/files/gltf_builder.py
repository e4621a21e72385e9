"""Writes small glTF files, with every accessor laid out by hand."""

import base64
import json

import numpy as np

QUAD = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
QUAD_INDICES = np.uint16([0, 1, 2, 0, 2, 3])
QUAD_CORNERS = QUAD[QUAD_INDICES].reshape(2, 3, 3)

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def data_uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


class Gltf:
    def __init__(self, **tree):
        self.tree = {"asset": {"version": "2.0"}, **tree}
        self.buffer = b""

    def add(self, kind, **entry):
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def span(self, data):
        """Append bytes to the buffer, and return where they are."""
        span = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data + b"\0" * (-len(data) % 4)
        return span

    def view(self, data, **more):
        return self.add("bufferViews", **self.span(bytes(data)), **more)

    def header(self, array, **more):
        """An accessor with the array's type and count, but not its data."""
        columns = np.reshape(array, (len(array), -1)).shape[1]
        kind = {"componentType": _COMPONENTS[array.dtype.str[1:]], "type": _TYPES[columns]}
        return self.add("accessors", **(kind | {"count": len(array)} | more))

    def accessor(self, array, **more):
        return self.header(array, bufferView=self.view(array.tobytes()), **more)

    def sparse(self, rows, values):
        indices = {"bufferView": self.view(bytes(rows)), "componentType": 5121}
        values = {"bufferView": self.view(np.float32(values).tobytes())}
        return {"count": len(rows), "indices": indices, "values": values}

    def primitive(self, attributes=None, indices=QUAD_INDICES, **more):
        """Attributes are arrays or accessors. By default it is a quad."""
        attributes = {"POSITION": QUAD} | (attributes or {})
        more["attributes"] = {
            name: each if isinstance(each, int) else self.accessor(each)
            for name, each in attributes.items()
        }
        return more if indices is None else more | {"indices": self.accessor(indices)}

    def show(self, *primitives, mesh=None, **node):
        """Add a mesh and its node."""
        index = self.add("meshes", primitives=list(primitives), **(mesh or {}))
        return self.add("nodes", mesh=index, **node)

    def material(self, image=None, info=None, sampler=None, factor=None, **more):
        model = {} if factor is None else {"baseColorFactor": [*factor, 1]}
        if image is not None:
            texture = {"source": self.add("images", bufferView=self.view(image))}
            texture |= {} if sampler is None else {"sampler": self.add("samplers", **sampler)}
            model["baseColorTexture"] = {"index": self.add("textures", **texture), **(info or {})}
        return self.add("materials", pbrMetallicRoughness=model, **more)

    def encode(self):
        buffer = {"uri": data_uri(self.buffer), "byteLength": len(self.buffer)}
        return json.dumps(self.tree | {"buffers": [buffer, *self.tree.get("buffers", ())]}).encode()
