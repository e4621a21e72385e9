"""The picture of Gaussians in NumPy and doubles, with no tiles, and scenes to compare it on."""

import math

import numpy as np

import tf_glrender as glr

FIELDS = ("means", "scales", "rotations", "opacities")


def cloud(count, color=(3,), seed=0, scale=0.15):
    """Return the arguments of `reference`, with a camera that has some Gaussians off its sides."""
    rng = np.random.default_rng(seed)
    scene = {
        "means": rng.uniform(-1.5, 1.5, (count, 3)),
        "scales": scale * rng.lognormal(0, 0.6, (count, 3)),
        "rotations": rng.normal(size=(count, 4)),
        "opacities": rng.uniform(0.05, 1, count),
        "harmonics" if len(color) == 2 else "colors": rng.normal(0.2, 0.6, (count, *color)),
        "view": glr.cameras.look_at((1, 0.8, 3.5), (0, 0.1, 0)),
        "projection": np.array(
            [[2.2, 0.1, 0.1, 0], [0, 2.5, -0.2, 0], [0, 0, -1.1, -2.1], [0, 0, -1, 0]]
        ),
    }
    return {name: np.float32(value) for name, value in scene.items()}


def render(scene, size, **options):
    fields = {name: x for name, x in scene.items() if name not in glr.Camera._fields}
    camera = glr.Camera(scene["view"], scene["projection"])
    options.setdefault("outputs", ("color", "mask", "depth"))
    return glr.render_splats(glr.Splats(**fields), camera, size, **options)


def basis(direction, count):
    """From the associated Legendre functions, with their sign (-1)^m."""
    x, y, z = direction / np.linalg.norm(direction)
    found = []
    for degree in range(math.isqrt(count)):
        for order in range(-degree, degree + 1):
            m = abs(order)
            share = math.factorial(degree - m) / math.factorial(degree + m)
            scale = math.sqrt((2 * degree + 1) / (4 * math.pi) * share * (2 if m else 1))
            around = (x + 1j * y) ** m
            along = np.polynomial.Legendre.basis(degree).deriv(m)(z)
            found.append((-1) ** m * scale * along * (around.imag if order < 0 else around.real))
    return np.array(found)


def matrix_of(quaternion):
    w, x, y, z = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def reference(scene, size, antialias=False, depth_limit=None):
    scene = {name: np.float64(value) for name, value in scene.items()}
    view, projection = scene["view"], scene["projection"]
    half = np.array([size[1], -size[0]]) / 2
    pixels = np.stack(np.meshgrid(np.arange(size[1]), np.arange(size[0])), -1) + 0.5
    seen = np.pad(
        scene["means"] @ view[:3, :3].T + view[:3, 3], [(0, 0), (0, 1)], constant_values=1
    )
    channels = scene.get("colors", scene.get("harmonics")).shape[-1]
    sums, light, is_open = np.zeros((*size, channels + 1)), np.ones(size), np.ones(size, bool)
    for i in np.argsort(-seen[:, 2], kind="stable"):
        clip, depth = projection @ seen[i], -seen[i, 2]
        if abs(clip[2]) > clip[3]:
            continue
        place = clip[:2] / clip[3]
        rows = projection[:2, :3] - np.outer(place.clip(-1.3, 1.3), projection[3, :3])
        spread = (half / clip[3])[:, None] * rows @ view[:3, :3]
        spread = spread @ matrix_of(scene["rotations"][i]) * scene["scales"][i]
        sharp = spread @ spread.T
        blurred = sharp + 0.3 * np.eye(2)
        opacity = scene["opacities"][i]
        opacity *= np.sqrt(np.linalg.det(sharp) / np.linalg.det(blurred)) if antialias else 1
        offsets = pixels - (place * half + np.abs(half))
        squares = np.sum(offsets @ np.linalg.inv(blurred) * offsets, -1)
        alpha = np.minimum(opacity * np.exp(-squares / 2), 0.99)
        alpha *= alpha >= 1 / 255
        if depth_limit is not None:
            alpha *= (depth_limit[..., 0] == 0) | (depth <= depth_limit[..., 0])
        is_open &= light * (1 - alpha) > 1e-4
        if "colors" in scene:
            color = scene["colors"][i]
        else:
            terms = scene["harmonics"][i]
            direction = np.linalg.solve(view[:3, :3], seen[i, :3])
            color = np.maximum(basis(direction, len(terms)) @ terms + 0.5, 0)
        sums += (alpha * is_open * light)[..., None] * np.append(color, depth)
        light *= 1 - alpha * is_open
    mask = 1 - light[..., None]
    return {"color": sums[..., :-1], "mask": mask, "depth": sums[..., -1:] / np.maximum(mask, 1e-9)}


def assert_same(found, wanted, outliers=0.002):
    """A few pixels may lie on the other side of a threshold."""
    for name, image in found.items():
        assert image.shape == wanted[name].shape
        error = np.abs(np.asarray(image) - wanted[name])
        assert np.mean(~(error < 1e-4 * max(1, np.abs(wanted[name]).max()))) <= outliers, name
