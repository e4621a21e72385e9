"""render_mesh, built from the primitives and TensorFlow's own ops. Instances are written out.

Each field must be a float32 tensor or a Python number, with no batch axis.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from tf_glrender._core import operations


def dot(a, b):
    return tf.reduce_sum(a * b, -1, keepdims=True)


def cross(a, b):
    return tf.linalg.cross(a + 0 * b, b + 0 * a)


def unit(vectors):
    squared = dot(vectors, vectors)
    return vectors * tf.math.rsqrt(tf.where(squared > 0, squared, 1.0))


def times(matrix, vectors):
    """[M,N] by [...,N], without the rounding of a GPU's matrix product."""
    return tf.reduce_sum(matrix * vectors[..., None, :], -1)


def for_normals(matrix):
    a, b, c = tf.unstack(matrix[:3, :3])
    return tf.stack([cross(b, c), cross(c, a), cross(a, b)]) / dot(a, cross(b, c))


class Placed(NamedTuple):
    mesh: glr.Mesh
    material: glr.Material
    tint: object
    first_id: int
    instance: int


def write_out(scene, material, first_id=0):
    """Return the meshes of a Scene as they stand in it, and the triangles that it holds."""
    materials = scene.materials if type(scene.materials) is tuple else [scene.materials]
    items, next_id = [], first_id
    for place, item in enumerate(scene.meshes):
        own = materials[place % len(materials)] or material
        if isinstance(item, glr.Scene):
            placed, next_id = write_out(item, own, next_id)
        else:
            placed, next_id = [Placed(item, own, 1.0, next_id, 0)], next_id + len(item.triangles)
        items.append(placed)
    instances = scene.instances or glr.Instances(np.arange(len(items)))
    result = []
    for instance, index in enumerate(np.asarray(instances.index)):
        for each in items[index] if index >= 0 else ():
            mesh = each.mesh
            if instances.transforms is not None:
                mesh = moved(mesh, instances.transforms[instance])
            tint = each.tint * (1.0 if instances.colors is None else instances.colors[instance])
            result.append(each._replace(mesh=mesh, tint=tint, instance=instance))
    return result, next_id


def moved(mesh, matrix):
    is_mirrored = np.linalg.det(np.asarray(matrix)[:3, :3]) < 0
    return mesh._replace(
        vertices=times(matrix[:3, :3], mesh.vertices) + matrix[:3, 3],
        triangles=mesh.triangles[:, ::-1] if is_mirrored else mesh.triangles,
        normals=None if mesh.normals is None else times(for_normals(matrix), mesh.normals),
    )


def normals_of(mesh, fragments, shading, crease_angle):
    arguments = {"vertices": mesh.vertices, "triangles": tf.constant(np.uint32(mesh.triangles))}

    def of_corners(cosine):
        sums = operations.call("CornerNormals", **arguments, crease_cosine=tf.constant([cosine]))
        corners = np.arange(mesh.triangles.size).reshape(-1, 3)
        return glr.interpolate(unit(tf.reshape(sums["normals"], [-1, 3])), fragments, corners)

    if shading in ("flat", "creased"):
        return unit(of_corners(2.0 if shading == "flat" else math.cos(crease_angle)))
    normals = mesh.normals
    if shading == "smooth" or normals is None:
        normals = unit(operations.call("VertexNormals", **arguments)["normals"])
    blend = glr.interpolate(normals, fragments)
    return unit(tf.where(dot(blend, blend) > 0, blend, of_corners(2.0)))


def toward_eye(camera, position):
    to_clip = times(tf.transpose(camera.view), camera.projection)
    (x, y, z, w), (x0, y0, z0, w0) = tf.unstack(to_clip[:, :3]), tf.unstack(to_clip[:, 3])
    eye, scale = -(x0 * cross(y, w) + y0 * cross(w, x) + w0 * cross(x, y)), dot(x, cross(y, w))
    return unit(-tf.sign(dot(z, eye) + z0 * scale) * (eye - scale * position))


def blurred(coefficients, axis, power):
    x, y, z = tf.split(axis, 3, -1)
    first, second = 3**0.5 * (power + 1) / (power + 2), 15**0.5 * power / (power + 3)
    squares = x * y, y * z, (3 * z * z - 1) / 12**0.5, x * z, (x * x - y * y) / 2
    basis = [1.0, first * y, first * z, first * x, *(second * term for term in squares)]
    colors = tf.unstack(coefficients / math.sqrt(4 * math.pi))
    return sum(color * term for color, term in zip(colors, basis, strict=False))


def shine(light, position, normal, eye, shininess):
    """Return the factors of the diffuse and the specular colour."""
    if isinstance(light, glr.lights.Ambient):
        return light.color, light.color
    if isinstance(light, glr.lights.SphericalHarmonics):
        mirrored = 2 * dot(normal, eye) * normal - eye
        return (
            blurred(light.coefficients, normal, 1.0),
            blurred(light.coefficients, mirrored, shininess / 4),
        )
    if isinstance(light, glr.lights.Point):
        offset = light.position - position
        direction, color = unit(offset), light.color * dot(offset, offset) ** (-light.falloff / 2)
    else:
        direction, color = unit(light.direction), light.color
    arriving = color * tf.nn.relu(dot(normal, direction))
    cosine = tf.maximum(dot(normal, unit(direction + eye)), 1e-12)
    return arriving, arriving * tf.exp(shininess * tf.math.log(cosine)) * (shininess + 8) / 8


def shade(each, fragments, camera, lights, shading, crease_angle):
    """Return every float image of one mesh, but for its mask."""
    mesh, material = each.mesh, each.material
    position = glr.interpolate(mesh.vertices, fragments)
    normal = normals_of(mesh, fragments, shading, crease_angle)
    albedo = each.tint * material.diffuse * tf.ones_like(position[..., :1])
    if mesh.colors is not None:
        albedo *= glr.interpolate(mesh.colors, fragments)
    texture, uv = mesh.texture, mesh.uv
    if texture is not None:
        if not isinstance(texture, glr.Texture):
            texture = glr.Texture(texture, filter=material.filter, wrap=material.wrap)
        own = uv if texture.uv is None else texture.uv
        steps = glr.pixel_derivatives(own, fragments)
        albedo *= glr.texture(texture, glr.interpolate(own, fragments), steps)
    color = albedo
    if lights is not None:
        eye, facing = toward_eye(camera, position), normal
        if material.two_sided:
            plane = normals_of(mesh, fragments, "flat", None)
            facing = tf.where((dot(plane, normal) > 0) == (dot(plane, eye) > 0), normal, -normal)
        terms = [shine(light, position, facing, eye, material.shininess) for light in lights]
        color = albedo * sum(x for x, _ in terms) + material.specular * sum(x for _, x in terms)
    return {
        "color": color + material.emission,
        "albedo": albedo,
        "normal": unit(times(for_normals(camera.view), normal)),
        "depth": -dot(camera.view[2, :3], position) - camera.view[2, 3],
        "position": position,
        "uv": 0 * position[..., :2] if uv is None else glr.interpolate(uv, fragments),
    }


def render(
    scene,
    camera,
    size,
    *,
    outputs,
    lights=None,
    background=0.0,
    samples=1,
    edges="gradients",
    shading="auto",
    crease_angle=math.pi / 6,
    cull="none",
):
    side, (placed, _) = math.isqrt(samples), write_out(scene, glr.Material())
    starts = np.cumsum([0, *(len(each.mesh.vertices) for each in placed)])
    triangles = np.vstack(
        [each.mesh.triangles + n for each, n in zip(placed, starts, strict=False)]
    )
    vertices = tf.concat([each.mesh.vertices for each in placed], 0)
    projected = operations.call(
        "Project", vertices=vertices, **camera._asdict(), depth_range="full"
    )
    positions = projected["positions"]
    fragments = glr.rasterize(positions, triangles, (side * size[0], side * size[1]), cull=cull)

    ids = fragments.triangle_id.numpy()
    images = {"mask": tf.constant(np.float32(ids >= 0)[..., None])}
    labels = {"triangle_id": np.full_like(ids, -1), "instance_id": np.full_like(ids, -1)}
    for each, start in zip(placed, starts, strict=False):
        is_own = (ids >= 0) & (ids < len(each.mesh.triangles))
        own = fragments._replace(
            raw_triangle_id=np.where(is_own, ids, -1),
            positions=positions[start : start + len(each.mesh.vertices)],
            triangles=each.mesh.triangles,
        )
        for name, image in shade(each, own, camera, lights, shading, crease_angle).items():
            images[name] = images.get(name, 0) + tf.where(is_own[..., None], image, 0.0)
        labels["triangle_id"][is_own] = each.first_id + ids[is_own]
        labels["instance_id"][is_own] = each.instance
        ids = ids - len(each.mesh.triangles)
    images["albedo"] += 0 * images["color"]
    images["color"] += (1 - images["mask"]) * background
    floats = {name: images[name] for name in outputs if name in images}
    picked = {name: x[side // 2 :: side, side // 2 :: side] for name, x in labels.items()}
    return finish(floats, fragments, side, edges) | {n: picked[n] for n in outputs if n in picked}


def finish(images, fragments, side, edges):
    """Images of one sample take the gradient of edges from all samples, by a term that is zero."""
    picked = {
        name: image[side // 2 :: side, side // 2 :: side]
        for name, image in images.items()
        if side > 1 and name not in ("color", "albedo", "mask")
    }
    joined = tf.concat([tf.stop_gradient(x) if n in picked else x for n, x in images.items()], -1)
    if edges != "none":
        joined = (glr.antialias if edges == "antialias" else glr.edge_gradients)(joined, fragments)
    height, width, channels = joined.shape
    blocks = tf.reshape(joined, [height // side, side, width // side, side, channels])
    means = tf.split(tf.reduce_mean(blocks, (1, 3)), [x.shape[-1] for x in images.values()], -1)
    return {
        name: picked[name] + (mean - tf.stop_gradient(mean)) if name in picked else mean
        for name, mean in zip(images, means, strict=True)
    }
