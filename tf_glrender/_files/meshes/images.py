"""Decodes a file's textures, once their headers have shown that all of them fit its bounds."""

import contextlib
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import BITSPERSAMPLE, SAMPLEFORMAT, TiffImageFile

from tf_glrender._files.bounds import Bound
from tf_glrender._files.image_files import damage, open_image
from tf_glrender._files.links import LinkError, Links

_SIGNED_SAMPLES = 2

_Key = TypeVar("_Key", bound=Hashable)


class Source(NamedTuple):
    """An image's file, and what a warning calls it."""

    file: Path | memoryview
    label: str = "an embedded texture"


def find(name: str, links: Links, beside: Path | None = None) -> Source | None:
    """Return the image that `name` means, or None after a warning."""
    label = f"the texture '{name[:200]}'"
    try:
        return Source(links.admit(links.find(name, beside)), label)
    except LinkError as error:
        links.warn(f"{label} {error}, so it is left out; {error.remedy}")
        return None


def decode(
    sources: Mapping[_Key, Source | None], links: Links, with_alpha: bool = False
) -> dict[_Key, np.ndarray]:
    """Return RGB textures: uint8, or float32 for an image of floats. A damaged one is left out.

    `with_alpha` gives RGBA for an image that has it.
    """
    labels = {source.file: source.label for source in sources.values() if source}
    sizes, textures = {}, {}
    for file, label in labels.items():
        with _warning_of_damage(label, links), open_image(file) as image:
            sizes[file] = image.width * image.height
    links.budget.spend(Bound.TEXELS, sum(sizes.values()))
    for file in sizes:
        with _warning_of_damage(labels[file], links), open_image(file) as image:
            has_alpha = with_alpha and image.has_transparency_data and image.mode[0] not in "IF"
            textures[file] = np.array(image.convert("RGBA")) if has_alpha else _to_rgb(image)
    return {key: textures[x.file] for key, x in sources.items() if x and x.file in textures}


def as_floats(image: np.ndarray) -> np.ndarray:
    """Return float32 in which 1 is full."""
    return image / np.float32(255) if image.dtype == np.uint8 else image.astype(np.float32)


def as_bytes(image: np.ndarray) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    return np.round(255 * np.clip(np.nan_to_num(image), 0, 1)).astype(np.uint8)


def resized(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """[H,W,C], in its own type. Each channel stands alone."""
    planes = (Image.fromarray(plane) for plane in np.moveaxis(image, -1, 0))
    return np.dstack(
        [np.asarray(x.resize((width, height), Image.Resampling.BILINEAR)) for x in planes]
    )


def frozen(image: np.ndarray) -> np.ndarray:
    """Return it read-only, so that any number of Textures hold it without a copy."""
    image = image if image.base is None else image.copy()
    image.flags.writeable = False
    return image


@contextlib.contextmanager
def _warning_of_damage(label: str, links: Links) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        links.warn(f"{label} cannot be read ({damage(error)}), so it is left out; save it as PNG")


def _to_rgb(image: Image.Image) -> np.ndarray:
    # Pillow would clip wide grey values to 255, not scale them.
    if image.mode == "F":
        grey = np.nan_to_num(np.asarray(image), posinf=1, neginf=0)
    elif image.mode.startswith("I"):
        bits, values = 16, np.asarray(image)
        if isinstance(image, TiffImageFile):
            is_signed = _SIGNED_SAMPLES in image.tag_v2.get(SAMPLEFORMAT, ())
            bits = image.tag_v2[BITSPERSAMPLE][0] - is_signed
            values = np.maximum(values, 0) if is_signed else values
        grey = (values >> bits - 8).astype(np.uint8)
    else:  # Pillow warns if a palette's transparency is dropped in one step.
        return np.array((image.convert("RGBA") if image.mode == "P" else image).convert("RGB"))
    return np.repeat(grey[..., None], 3, axis=-1)
