"""Texture lookups in float64 NumPy. They share nothing with the package."""

import numpy as np

# For each face of a cube: its outward, right and down directions, from OpenGL's specification.
X, Y, Z = np.eye(3)
FACES = np.array([[X, -Z, -Y], [-X, Z, -Y], [Y, X, Z], [-Y, X, -Z], [Z, X, -Y], [-Z, -X, -Y]])


def mip_maps(image):
    """Repeat each texel until the next size divides the image, and take the means of blocks."""
    levels = [np.float64(image)]
    while max(size := levels[-1].shape[-3:-1]) > 1:
        rows, columns = (max(side // 2, 1) for side in size)
        fine = levels[-1].repeat(rows, -3).repeat(columns, -2)
        blocks = fine.reshape(*fine.shape[:-3], rows, size[0], columns, size[1], -1)
        levels.append(blocks.mean((-4, -2)))
    return levels


def _bilinear(fetch, x, y):
    """x and y count texel centres."""
    column, row = np.floor(x).astype(int), np.floor(y).astype(int)
    return sum(
        ((1 - abs(x - column - i)) * (1 - abs(y - row - j)))[..., None] * fetch(row + j, column + i)
        for i in (0, 1)
        for j in (0, 1)
    )


def _blend(image, steps, sample):
    """steps: [H,W,2,2] in uv, or None."""
    if steps is None:
        return sample(np.float64(image))
    levels = mip_maps(image)
    texels = steps * np.array(image.shape[-3:-1])[::-1, None]
    level = np.clip(np.log2(np.linalg.norm(texels, axis=-2).max(-1)), 0, len(levels) - 1)
    return sum(
        np.maximum(1 - abs(level - i), 0)[..., None] * sample(x) for i, x in enumerate(levels)
    )


def texture(image, uv, steps=None, filter="linear", wrap="repeat"):
    def sample(level):
        height, width = level.shape[:2]
        mode = {"repeat": "wrap", "clamp": "edge", "mirror": "symmetric", "zero": "constant"}[wrap]
        padded = np.pad(level, [(4 * height,) * 2, (4 * width,) * 2, (0, 0)], mode)
        x, y = (uv[..., 0] + 4) * width, (uv[..., 1] + 4) * height
        if filter == "nearest":
            return padded[y.astype(int), x.astype(int)]
        return _bilinear(lambda row, column: padded[row, column], x - 0.5, y - 0.5)

    return _blend(image, steps, sample)


def anisotropic(image, uv, steps, wrap):
    """Trilinear taps along the major axis of each footprint, one minor axis apart."""
    texels = np.array(image.shape[1::-1])
    axes, lengths, _ = np.linalg.svd(steps * texels[:, None])
    width = np.maximum(np.maximum(lengths[..., 1:], lengths[..., :1] / 16), 1)
    length = np.maximum(lengths[..., :1] / width, 1)
    round_steps = width[..., None] * np.eye(2) / texels[:, None]
    return sum(
        np.clip((length + 1) / 2 - abs(tap), 0, 1)
        / length
        * texture(image, (uv + tap * width * axes[..., 0] / texels) % 2, round_steps, wrap=wrap)
        for tap in range(-8, 9)
    )


def cube_centres(side, border=0):
    """[6,S,S,3]: where the texels lie on the cube from -1 to 1, with more around each face."""
    down, right = (2 * (np.indices((side + 2 * border,) * 2) - border) + 1)[..., None] / side - 1
    return np.array([outward + right * r + down * d for outward, r, d in FACES])


def _with_borders(faces):
    """Each border texel is the nearest one of another face. A corner is the mean of its three."""
    side = faces.shape[1]
    centres, wanted = cube_centres(side).reshape(-1, 3), cube_centres(side, border=1)
    padded = np.pad(faces, [(0, 0), (1, 1), (1, 1), (0, 0)])
    is_border = np.pad(
        np.zeros(faces.shape[:3], bool), [(0, 0), (1, 1), (1, 1)], constant_values=True
    )
    for face, row, column in np.argwhere(is_border):
        distances = np.linalg.norm(centres - wanted[face, row, column], axis=-1).reshape(6, -1)
        distances[face] = np.inf
        padded[face, row, column] = faces.reshape(-1, faces.shape[-1])[distances.argmin()]
    for row, inner_row in [(0, 1), (-1, -2)]:
        for column, inner in [(0, 1), (-1, -2)]:
            padded[:, row, column] = (
                padded[:, inner_row, column] + padded[:, row, inner] + padded[:, inner_row, inner]
            ) / 3
    return padded


def texture_cube(faces, directions, steps=None):
    face = np.argmax(directions @ FACES[:, 0].T, -1)

    def to_uv(directions):
        local = np.einsum("...ij,...j->...i", FACES[face], directions)
        return (local[..., 1:] / local[..., :1] + 1) / 2

    def sample(level):
        padded, (x, y) = (
            _with_borders(level),
            np.moveaxis(to_uv(directions) * level.shape[1] + 0.5, -1, 0),
        )
        return _bilinear(lambda row, column: padded[face, row, column], x, y)

    if steps is not None:  # The complex step is an exact derivative.
        steps = np.stack(
            [to_uv(directions + 1e-20j * steps[..., k]).imag * 1e20 for k in (0, 1)], -1
        )
    return _blend(faces, steps, sample)
