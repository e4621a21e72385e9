"""Small SVG files, and their pictures by `draw` and by resvg."""

import io

import numpy as np
import resvg_py
from PIL import Image

import tf_glrender as glr

BAR = '<rect id="bar" x="10" y="10" width="50" height="20" fill="teal"/>'
STOPS = '<stop stop-color="red"/><stop offset="60%" stop-color="#00f" stop-opacity=".5"/>'


def page(body, attributes='viewBox="0 0 100 100"'):
    links = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {links} {attributes}>{body}</svg>"


def load(*arguments):
    return glr.io.load_svg(io.StringIO(page(*arguments)))


def draw(drawing, size=(200, 200), **options):
    transform = drawing.fit(size)
    return glr.draw(drawing.shapes, size, transform=transform, channels=4, **options).numpy()


def premultiplied(picture):
    image = np.array(Image.open(picture).convert("RGBA")) / 255
    return np.concatenate([image[..., :3] * image[..., 3:], image[..., 3:]], -1)


def resvg(text, size=(200, 200)):
    png = resvg_py.svg_to_bytes(
        svg_string=text, height=size[0], width=size[1], dpi=96, skip_system_fonts=True
    )
    return premultiplied(io.BytesIO(bytes(png)))


def decibels(image, wanted):
    assert image.shape == wanted.shape
    assert wanted.std() > 0.01
    return -10 * np.log10(np.mean(np.square(image - wanted)) + 1e-20)
