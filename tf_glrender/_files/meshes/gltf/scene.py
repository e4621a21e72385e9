"""A glTF file as a Scene, with a mesh and a material for each primitive."""

from typing import Any

import numpy as np

from tf_glrender._files.links import Links
from tf_glrender._files.meshes import images
from tf_glrender._files.meshes.gltf import materials, poses, stage
from tf_glrender._files.meshes.gltf.document import Document, Entry
from tf_glrender._files.meshes.gltf.nodes import Hierarchy
from tf_glrender._files.meshes.gltf.primitives import Primitive, placed_primitives
from tf_glrender._mesh import origin
from tf_glrender._mesh.records import Instances, Mesh, PbrMaterial, Scene
from tf_glrender._textures.records import Texture

_DRAWN = ("KHR_materials_emissive_strength", "KHR_materials_unlit", "KHR_xmp_json_ld")

# An extension changes nothing while its factor is 0.
_FACTORS = {
    "KHR_materials_anisotropy": "anisotropyStrength",
    "KHR_materials_clearcoat": "clearcoatFactor",
    "KHR_materials_diffuse_transmission": "diffuseTransmissionFactor",
    "KHR_materials_dispersion": "dispersion",
    "KHR_materials_iridescence": "iridescenceFactor",
    "KHR_materials_sheen": "sheenColorFactor",
    "KHR_materials_transmission": "transmissionFactor",
    "KHR_materials_volume": "thicknessFactor",
}
# Nor does one that has only these values, or values near them.
_NEUTRAL: dict[str, dict[str, float]] = {
    "KHR_materials_ior": {"ior": 1.5},
    "KHR_materials_specular": {"specularFactor": 1, "specularColorFactor": 1},
    "KHR_materials_pbrSpecularGlossiness": {"specularFactor": 0.04},
}
_READ_OF_GLOSSY = ("diffuseFactor", "diffuseTexture", "glossinessFactor", "extras")


def read_scene(data: bytes, links: Links) -> Scene:
    document = Document(data, links)
    hierarchy = Hierarchy(document)
    if not (placed := placed_primitives(document, hierarchy, is_whole=True)):
        return Scene([])
    _warn_of_extensions(document, {p.material_index: p.material for p, _ in placed})
    wardrobe = _Wardrobe(document, [primitive for primitive, _ in placed])
    meshes, looks, matrices = [], [], []
    for primitive, placement in placed:
        mesh, joints = (
            primitive.read(primitive.material.alpha != "OPAQUE"),
            primitive.joint_matrices(),
        )
        if joints is not None:
            mesh = poses.place(mesh, joints, placement.matrices)
        mesh, material = wardrobe.dress(mesh, primitive, joints is None)
        meshes.append(mesh)
        looks.append(material)
        matrices.append(placement.matrices if joints is None else np.eye(4)[None])

    transforms, instances = np.concatenate(matrices), None
    if len(transforms) > len(meshes) or not (transforms == np.eye(4)).all():
        index = np.repeat(np.arange(len(meshes), dtype=np.int32), [len(x) for x in matrices])
        is_remote = origin.needs_doubles([("transforms", transforms)])
        instances = Instances(index, transforms if is_remote else transforms.astype(np.float32))
    places = transforms[:, :3, 3]
    reach = np.abs(transforms[:, :3, :3]).max() * max(np.abs(x.vertices).max() for x in meshes)
    box = places.min(axis=0) - reach, places.max(axis=0) + reach
    cameras, lights = stage.cameras(document, hierarchy), stage.lights(document, hierarchy, box)
    return Scene(meshes, looks, instances, cameras=cameras, lights=lights)


class _Wardrobe:
    """Each image is decoded once, and what primitives can share is one object."""

    def __init__(self, document: Document, primitives: list[Primitive]) -> None:
        uses = [each.texture(name) for each in primitives for name in each.material.textures]
        wanted = dict.fromkeys(use.image for use in uses if use)
        sources = {index: materials.find_image(document, index) for index in wanted}
        decoded = images.decode(sources, document.links, with_alpha=True)
        self._images = {index: images.frozen(image) for index, image in decoded.items()}
        self._textures: dict[Any, Texture] = {}
        self._materials: dict[Any, PbrMaterial] = {}

    def dress(
        self, mesh: Mesh, primitive: Primitive, has_tangents: bool
    ) -> tuple[Mesh, PbrMaterial]:
        maps: dict[str, Any] = {}
        for name in primitive.material.textures:
            if (use := primitive.texture(name)) and use.image in self._images:
                maps[name] = self._texture(use, name in ("texture", "emission_texture"))
                if use.uv_set != primitive.uv_set:
                    maps[name] = maps[name]._replace(uv=primitive.uv(use.uv_set))
        mesh = mesh._replace(texture=maps.pop("texture", None))
        if has_tangents and "normal_texture" in maps:
            maps["tangents"] = primitive.tangents()
        key = primitive.material_index, *((k, id(x)) for k, x in maps.items() if x is not None)
        if key not in self._materials:
            fields = materials.fields_of(primitive.material)
            if "emission_texture" in primitive.material.textures.keys() - maps:
                fields["emission"] = 0.0  # Or all of it would glow.
            self._materials[key] = PbrMaterial(**fields, **maps)
        return mesh, self._materials[key]

    def _texture(self, use: materials.TextureUse, is_srgb: bool) -> Texture:
        key = use.image, is_srgb, use.filter, use.wrap, use.transform.tobytes()
        if key not in self._textures:
            is_moved = not np.array_equal(use.transform, np.eye(2, 3))
            self._textures[key] = Texture(
                self._images[use.image],
                srgb=is_srgb,
                filter=use.filter,
                wrap=use.wrap if len(set(use.wrap)) > 1 else use.wrap[0],
                transform=use.transform.astype(np.float32) if is_moved else None,
            )
        return self._textures[key]


def _warn_of_extensions(document: Document, used: dict[Any, materials.Material]) -> None:
    users: dict[str, list[str]] = {}
    for material in used.values():
        for name, values in material.entry.get("extensions", {}).items():
            if name not in _DRAWN and _changes_the_look(name, values):
                users.setdefault(name, []).append(material.label)
    for name, labels in users.items():
        what = "the specular colour of " * name.endswith("Glossiness") + name[:80]
        document.links.warn(
            f"{what} is not drawn, so {materials.listed(labels)} may look different; bake it into "
            "the metallic-roughness material"
        )
    for name in document.tree.get("extensionsUsed", ()):
        if name.startswith("EXT_lights_"):
            document.links.warn(f"{name[:80]} is not drawn; add lights of your own")


def _changes_the_look(name: str, values: Entry) -> bool:
    if name in _FACTORS:
        return bool(np.any(values.get(_FACTORS[name], 0)))
    if name not in _NEUTRAL:
        return True
    return not all(
        key in _NEUTRAL[name] and np.allclose(value, _NEUTRAL[name][key], rtol=0, atol=0.051)
        for key, value in values.items()
        if key not in _READ_OF_GLOSSY
    )
