"""Turns the materials of MTL files into PbrMaterials."""

from typing import Any

import numpy as np

from tf_glrender._files import text
from tf_glrender._files.bounds import Bound
from tf_glrender._files.links import Links
from tf_glrender._files.meshes import images, mtl, scenes
from tf_glrender._mesh.records import Mesh, PbrMaterial
from tf_glrender._textures import srgb
from tf_glrender._textures.records import Texture

# An image, or None for ones; and which of its channels.
_Plane = tuple[np.ndarray | None, int]


def dress(
    meshes: dict[str, Mesh], materials: dict[str, mtl.Material], links: Links
) -> list[tuple[Mesh, PbrMaterial]]:
    """Give each mesh the material that its key names."""
    sources = {
        (name, key): material.find(key, meshes[name], links)
        for name, material in materials.items()
        for key in material.maps
    }
    decoded = images.decode(sources, links, with_alpha=True)
    wardrobe = _Wardrobe(links)
    return [
        wardrobe.dress(
            mesh,
            name,
            materials[name],
            {
                k: images.frozen(decoded[name, k])
                for k in materials[name].maps
                if (name, k) in decoded
            },
        )
        if name in materials
        else (mesh, scenes.PLAIN)
        for name, mesh in meshes.items()
    ]


class _Wardrobe:
    """Materials that name the same images get the same textures."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._joined: dict[Any, np.ndarray] = {}

    def dress(
        self, mesh: Mesh, name: str, material: mtl.Material, found: dict[str, np.ndarray]
    ) -> tuple[Mesh, PbrMaterial]:
        """`found` has the images of its maps that could be read."""
        values, maps = material.values, material.maps
        for fault in material.faults:
            self._links.warn(fault)
        fields: dict[str, Any] = {"opacity": self._opacity(name, values)}
        fields["alpha"] = "blend" if "map_d" in found or fields["opacity"] < 1 else "opaque"
        if "map_kd" not in found and "kd" in values:
            fields["base_color"] = _linear(values["kd"])
        if key := _first(found, "map_kd", "map_d"):
            image = found[key]
            if "map_d" in found or (fields["alpha"] == "blend" and _has_alpha(image)):
                alpha = found.get("map_d")
                planes = [(found.get("map_kd"), channel) for channel in range(3)]
                image = self._join(*planes, (alpha, 3 if _has_alpha(alpha) else 0))
            mesh = mesh._replace(texture=_texture(image, maps[key], True))

        has_gloss = "ns" in values and values.get("ks", np.ones(1)).any()
        of_gloss = (2 / (max(values["ns"][0], 0) + 2)) ** 0.25 if has_gloss else 1
        fields["roughness"] = 1.0 if "map_pr" in found else float(values.get("pr", [of_gloss])[0])
        fields["metallic"] = 1.0 if "map_pm" in found else float(values.get("pm", [0])[0])
        if key := _first(found, "map_pr", "map_pm"):
            image = self._join((None, 0), (found.get("map_pr"), 0), (found.get("map_pm"), 0))
            fields["metallic_roughness_texture"] = _texture(image, maps[key])

        if "map_ke" in found:
            texture = _texture(found["map_ke"], maps["map_ke"], True)
            fields |= {"emission": 1.0, "emission_texture": texture}
        elif "ke" in values and values["ke"].any():
            fields["emission"] = _linear(values["ke"])
        if key := _first(found, "norm", "bump"):
            fields |= self._normal_map(found[key], maps[key], key == "norm")
        return mesh, scenes.PLAIN._replace(**fields)

    def _opacity(self, name: str, values: dict[str, np.ndarray]) -> float:
        # MeshLab writes Tr 1 for opaque.
        opacity = values["d"][0] if "d" in values else 1 - values.get("tr", [0])[0] % 1
        if opacity > 0:
            return min(float(opacity), 1.0)
        self._links.warn(
            f"the material '{name[:60]}' is wholly transparent, which some programs write for "
            "opaque, so it is drawn opaque; give it a d above 0"
        )
        return 1.0

    def _normal_map(self, image: np.ndarray, own: mtl.Map, is_certain: bool) -> dict[str, Any]:
        """Programs write `bump` for maps of normals, which are bluish, and of heights."""
        red, green, blue = images.as_floats(image[::8, ::8, :3]).mean((0, 1))
        if not is_certain and blue < max(red, green) + 0.1:
            self._links.warn(f"the height map '{own.name}' is left out; bake it into a normal map")
            return {}
        scale = text.number(own.options.get("bm", "1"))
        return {"normal_texture": _texture(image, own), "normal_scale": scale}

    def _join(self, *planes: _Plane) -> np.ndarray:
        """Return one image of these channels, at the size of the first that has any."""
        key = tuple((id(image), channel) for image, channel in planes)
        if key not in self._joined:
            height, width = next(image for image, _ in planes if image is not None).shape[:2]
            self._links.budget.spend(Bound.TEXELS, height * width)
            joined = np.full((height, width, len(planes)), 255, np.uint8)
            for place, (image, channel) in enumerate(planes):
                if image is not None:
                    own = images.as_bytes(image[..., channel, None])
                    joined[..., place, None] = images.resized(own, height, width)
            self._joined[key] = images.frozen(joined)
        return self._joined[key]


def _first(found: dict[str, np.ndarray], *keys: str) -> str | None:
    return next((key for key in keys if key in found), None)


def _has_alpha(image: np.ndarray | None) -> bool:
    """Some programs add a channel of ones to every image."""
    return image is not None and image.shape[-1] == 4 and image[..., 3].min() < 255


def _linear(color: np.ndarray) -> np.ndarray:
    return srgb.decode(color).astype(np.float32)


def _texture(image: np.ndarray, own: mtl.Map, is_srgb: bool = False) -> Texture:
    """Its scale and offset are for a v that counts upward."""
    (across, up), (right, raised) = own.scale, own.offset
    transform = np.array([[across, 0, right], [0, up, 1 - up - raised]], np.float32)
    return Texture(
        image,
        srgb=is_srgb,
        wrap="clamp" if own.options.get("clamp") == "on" else "repeat",
        transform=None if np.array_equal(transform, np.eye(2, 3)) else transform,
    )
