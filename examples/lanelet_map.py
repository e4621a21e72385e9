"""Draws a Lanelet2 map from a car's point of view at several places, in one call.

The map stays in float64 metres, millions from the origin, and is shared by all the views.
"""

import argparse
from xml.etree import ElementTree

import numpy as np
import tensorflow as tf
from PIL import Image

import tf_glrender as glr

EARTH_RADIUS = 6_378_137
SIDE, METRES_A_PIXEL = 300, 0.25


def read_bounds(path: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the left and right bound [P,2] of each lanelet, in metres east and north."""
    root = ElementTree.parse(path).getroot()
    degrees = {
        n.attrib["id"]: (float(n.attrib["lon"]), float(n.attrib["lat"])) for n in root.iter("node")
    }
    latitude = np.radians(np.mean([lat for _, lat in degrees.values()]))
    scale = np.radians(EARTH_RADIUS) * np.array([np.cos(latitude), 1])
    ways = {
        way.attrib["id"]: [degrees[n.attrib["ref"]] for n in way.iter("nd")]
        for way in root.iter("way")
    }
    bounds = []
    for relation in root.iter("relation"):
        if relation.find("tag[@k='type'][@v='lanelet']") is None:
            continue
        members = {
            member.attrib["role"]: member.attrib["ref"] for member in relation.iter("member")
        }
        left, right = (scale * ways[members[side]] for side in ("left", "right"))
        # The two may be stored in opposite directions.
        ends = left[[0, -1]]
        gaps = [np.linalg.norm(ends - right[order], axis=-1).sum() for order in ([0, -1], [-1, 0])]
        bounds.append((left, right if gaps[0] <= gaps[1] else right[::-1]))
    return bounds


def as_ragged(lines: list[np.ndarray]) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_row_lengths(np.concatenate(lines), [len(line) for line in lines])


def view_from(position: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """Return the [2,3] transform that puts `position` in the middle, with `heading` upward."""
    east, north = heading / np.linalg.norm(heading) / METRES_A_PIXEL
    linear = np.array([[north, -east], [-east, -north]])
    return np.column_stack([linear, SIDE / 2 - linear @ position])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", help="a Lanelet2 .osm file")
    parser.add_argument("output", help="the PNG to write")
    options = parser.parse_args()
    bounds = read_bounds(options.map)
    lanes = as_ragged([np.concatenate([left, right[::-1]]) for left, right in bounds])
    edges = as_ragged([line for pair in bounds for line in pair])
    shapes = [
        glr.Polygons(lanes, color=(0.3, 0.5, 0.8), opacity=0.5),
        glr.Polylines(edges, color=(1, 1, 1)),
    ]
    stops = [bounds[index] for index in np.linspace(0, len(bounds) - 1, 8).astype(int)]
    views = [view_from((left[0] + right[0]) / 2, left[-1] - left[0]) for left, right in stops]
    images = glr.draw(shapes, (SIDE, SIDE), transform=views, dtype=tf.uint8).numpy()
    Image.fromarray(np.vstack([np.hstack(images[:4]), np.hstack(images[4:])])).save(options.output)


if __name__ == "__main__":
    main()
