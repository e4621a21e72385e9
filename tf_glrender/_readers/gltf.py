"""Reads glTF and GLB files with trimesh, which gets only the files that are found for it here."""

import base64
import importlib.util
import io
import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_glrender._mesh import Mesh
from tf_glrender._readers import parts, text
from tf_glrender._readers.links import Links, to_rgb

_GLB_HEADER = struct.Struct("<8xI")  # The file's length.
_CHUNK_HEADER = struct.Struct("<I4s")


def read(data: bytes, links: Links) -> list[Mesh]:
    import trimesh  # Slow to import, and most programs never need it.

    chunks = _chunks(data) if data.startswith(b"glTF") else {b"JSON": data}
    try:
        tree = json.loads(text.decode(chunks.get(b"JSON", b"")).rstrip("\0"), object_hook=_whole)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is cut off, or is neither binary glTF nor JSON ({error})") from None
    for name in tree.get("extensionsRequired", ()):
        if "meshopt" in name or ("draco" in name and not importlib.util.find_spec("DracoPy")):
            raise ValueError(f"it is compressed with {name}, which must be turned off")
    files = _gather(tree, chunks.get(b"BIN\0", b""), links)
    scene = trimesh.load_scene(
        io.BytesIO(json.dumps(tree).encode()), file_type="gltf", resolver=files, process=False
    )
    groups: dict[Any, list[Mesh]] = {}
    for matrix, name in (scene.graph[node] for node in scene.graph.nodes_geometry):
        if len(getattr(geometry := scene.geometry[name], "faces", ())):
            groups.setdefault(_material_of(geometry), []).append(_convert(geometry, matrix))
    return [parts.merge(group) for group in groups.values()]


def _whole(entry: dict[str, Any]) -> dict[str, Any]:
    """glTF lets an index be written as 1.0."""

    def convert(value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value

    for name in ("nodes", "children"):
        if isinstance(entry.get(name), list):
            entry[name] = [convert(each) for each in entry[name]]
    return {name: convert(value) for name, value in entry.items()}


def _chunks(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _GLB_HEADER.size:
        raise ValueError("it is cut off within its header")
    (length,) = _GLB_HEADER.unpack_from(data)
    if len(data) < length:
        raise ValueError(f"it is cut off after {len(data):,} of its {length:,} bytes")
    chunks, at = {}, _GLB_HEADER.size
    while at + _CHUNK_HEADER.size <= length:
        size, kind = _CHUNK_HEADER.unpack_from(data, at)
        at += _CHUNK_HEADER.size + size
        chunks[kind] = data[at - size : at]
    return chunks


def _gather(tree: dict[str, Any], chunk: bytes, links: Links) -> dict[str, bytes]:
    """Return the buffers and the sound colour images, and make the tree name only those."""
    files = {}
    for index, buffer in enumerate(tree.get("buffers", ())):
        data = _buffer(buffer["uri"], links) if "uri" in buffer else chunk
        if len(data) < buffer.get("byteLength", 0):
            raise ValueError(f"its buffer '{buffer.get('uri', 'BIN')[:60]}' is cut off")
        buffer["uri"] = f"buffer {index}"
        files[buffer["uri"]] = data
    images = tree.get("images", [])
    tree["images"] = [{} for _ in images]
    for source in dict.fromkeys(_color_sources(tree)):
        if source is None:
            links.warn("a texture is not PNG, JPEG or WebP, so it is left out; export it as PNG")
        elif encoded := _image(images[source], tree, files, links):
            tree["images"][source]["uri"] = f"image {source}"
            files[f"image {source}"] = encoded
    return files


def _inline(uri: str) -> bytes | None:
    return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else None


def _buffer(uri: str, links: Links) -> bytes:
    if (data := _inline(uri)) is not None:
        return data
    try:
        path = links.find(uri)
    except OSError as error:
        raise FileNotFoundError(f"its buffer '{uri}' {error}; put it beside the file") from None
    # Any bytes pass for a buffer, so a stranger's file could otherwise copy out any other.
    if not path.resolve().is_relative_to(links.folder.resolve()):
        raise FileNotFoundError(f"its buffer '{uri}' is outside its folder; put it beside the file")
    return path.read_bytes()


def _image(
    image: dict[str, Any], tree: dict[str, Any], files: dict[str, bytes], links: Links
) -> bytes | None:
    """Return an image's file, or None after a warning. trimesh would drop it in silence."""
    if "bufferView" in image:
        view = tree["bufferViews"][image["bufferView"]]
        start = view.get("byteOffset", 0)
        data = files[f"buffer {view['buffer']}"][start : start + view["byteLength"]]
    elif (inline := _inline(uri := image["uri"])) is not None:
        data = inline
    else:
        return None if links.texture(uri) is None else links.find(uri).read_bytes()
    return None if links.pixels(io.BytesIO(data), "an embedded texture") is None else data


def _color_sources(tree: dict[str, Any]) -> Iterator[int | None]:
    """Yield the images that make up base colours, and None if one needs an unknown extension."""
    for material in tree.get("materials", ()):
        older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        uses = older | material.get("pbrMetallicRoughness", {})
        for name in ("baseColorTexture", "diffuseTexture", "specularGlossinessTexture"):
            if name in uses:
                texture = tree["textures"][uses[name]["index"]]
                webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
                yield webp.get("source", texture.get("source"))


def _material_of(geometry: Any) -> Any:
    """trimesh copies materials, and hashes them by what they hold."""
    material = getattr(geometry.visual, "material", None)
    return None if material is None else (getattr(material, "name", None), hash(material))


def _convert(geometry: Any, matrix: np.ndarray) -> Mesh:
    linear = matrix[:3, :3]
    vertices = (geometry.vertices @ linear.T + matrix[:3, 3]).astype(np.float32)
    triangles = np.asarray(geometry.faces)
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise ValueError(f"a face names a vertex beyond the {len(vertices)} that there are")
    if np.linalg.det(linear) < 0:  # A mirrored part keeps its front.
        triangles = triangles[:, ::-1]

    # Asking trimesh for normals would compute them. Its cache holds only those of the file.
    normals = geometry._cache["vertex_normals"]
    if normals is not None:
        normals = parts.unit(normals @ np.linalg.pinv(linear)).astype(np.float32)

    mesh = Mesh(vertices, triangles.astype(np.int32), normals=normals)
    visual = geometry.visual
    if visual.kind == "vertex":
        return mesh._replace(colors=parts.rgb(np.asarray(visual.vertex_colors)))
    return _with_material(mesh, visual) if visual.kind == "texture" else mesh


def _with_material(mesh: Mesh, visual: Any) -> Mesh:
    if (colors := visual.vertex_attributes.get("color")) is not None:
        mesh = mesh._replace(colors=parts.rgb(np.asarray(colors)))
    if (color := getattr(visual.material, "baseColorFactor", None)) is not None:
        mesh = parts.tint(mesh, parts.rgb(np.asarray(color)))
    if visual.uv is None:
        return mesh
    image = getattr(visual.material, "baseColorTexture", None)
    return mesh._replace(
        uv=parts.from_top(np.asarray(visual.uv)),  # trimesh counts v upward.
        texture=None if image is None else to_rgb(image),
    )
