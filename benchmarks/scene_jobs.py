"""Whole jobs with `render_mesh`, as users write them. Each returns a function of no arguments."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import tf_glrender as glr
from benchmarks.workloads import torus_knot

Job = Callable[[], object]

SUN = glr.lights.Directional((1, 1, 1))
LAMP = (2.0, 3.0, 2.0)


class Orbit(NamedTuple):
    eyes: np.ndarray
    camera: glr.Camera

    @classmethod
    def of(cls, batch: int, distance: float) -> "Orbit":
        angles = np.random.default_rng(batch).uniform(0, 2 * np.pi, batch)
        eyes = distance * np.stack([np.sin(angles), np.full(batch, 0.3), np.cos(angles)], -1)
        view = glr.cameras.look_at(eyes, (0, 0, 0))
        return cls(eyes, glr.Camera(view, glr.cameras.perspective(0.7, 1, 0.5, 20)))


def knot(rings: int, segments: int) -> glr.Mesh:
    vertices, triangles = torus_knot(rings, segments)
    vertices = vertices.astype(np.float32)
    return glr.Mesh(vertices, triangles, uv=vertices[:, :2] / 2 + 0.5)


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(len(shape)).random(shape, np.float32)


def _on_device(mesh: glr.Mesh) -> glr.Mesh:
    triangles = tf.identity(mesh.triangles.astype(np.uint32))
    return glr.Mesh(tf.Variable(mesh.vertices), triangles, uv=tf.identity(mesh.uv))


def lit(mesh: glr.Mesh, batch: int, side: int) -> Job:
    """A texture, a point light and highlights: a loss, and its gradients for all three."""
    mesh = _on_device(mesh)._replace(texture=tf.Variable(noise(1024, 1024, 3)))
    camera, lamp = Orbit.of(batch, 3).camera, tf.Variable(LAMP)
    target, material = tf.identity(noise(batch, side, side, 3)), glr.Material(specular=0.2)

    def step() -> object:
        with tf.GradientTape() as tape:
            lights = [glr.lights.Point(lamp, 9.0), glr.lights.Ambient(0.2)]
            images = glr.render_mesh(mesh, camera, (side, side), lights=lights, materials=material)
            loss = tf.reduce_mean(tf.square(images["color"] - target))
        return tape.gradient(loss, [mesh.vertices, mesh.texture, lamp])

    return step


def pbr(mesh: glr.Mesh, batch: int, side: int, shadows: bool) -> Job:
    """The same with a PbrMaterial, under a sun and an environment that it trains too."""
    mesh = _on_device(mesh)._replace(texture=tf.Variable(noise(1024, 1024, 3)))
    camera, sun, sky = Orbit.of(batch, 3).camera, tf.Variable(LAMP), tf.Variable(noise(256, 512, 3))
    target = tf.identity(noise(batch, side, side, 3))
    scene = glr.Scene(mesh, glr.PbrMaterial(metallic=0.3, roughness=0.4))

    def step() -> object:
        with tf.GradientTape() as tape:
            lights = [glr.lights.Directional(sun), glr.lights.Environment(sky)]
            images = glr.render_mesh(scene, camera, (side, side), lights=lights, shadows=shadows)
            loss = tf.reduce_mean(tf.square(images["color"] - target))
        return tape.gradient(loss, [mesh.vertices, mesh.texture, sun, sky])

    return step


def faces(batch: int, side: int) -> Job:
    """A morphable model's step: vertices, colours and harmonics for each image."""
    shape = knot(700, 50)
    vertices = tf.Variable(shape.vertices + 1e-4 * noise(batch, *shape.vertices.shape))
    colors, harmonics = tf.Variable(noise(*vertices.shape)), tf.Variable(noise(batch, 9, 3))
    mesh = glr.Mesh(vertices, _on_device(shape).triangles, colors)
    camera, target = Orbit.of(batch, 3).camera, tf.identity(noise(batch, side, side, 3))

    def step() -> object:
        with tf.GradientTape() as tape:
            light = glr.lights.SphericalHarmonics(harmonics)
            images = glr.render_mesh(
                mesh, camera, (side, side), outputs=("color", "mask"), lights=light
            )
            loss = tf.reduce_mean(tf.square(images["color"] - target) * images["mask"])
        return tape.gradient(loss, [vertices, colors, harmonics])

    return step


def crowd(mesh: glr.Mesh, count: int, batch: int, side: int) -> Job:
    """Many meshes, each with vertices and a texture of its own; forward only."""
    places = np.random.default_rng(count).uniform(-2, 2, (count, 3)).astype(np.float32)
    shared, camera = _on_device(mesh), Orbit.of(batch, 8).camera
    meshes = [
        shared._replace(
            vertices=tf.Variable(0.6 * mesh.vertices + place),
            texture=tf.Variable(noise(256, 256, 3)),
        )
        for place in places
    ]
    outputs = "color", "depth", "normal"
    return lambda: glr.render_mesh(meshes, camera, (side, side), outputs=outputs, lights=SUN)


def worlds(count: int, batch: int, side: int, hidden: int = 0) -> Job:
    """Each image poses its own choice of four meshes of 512 triangles; forward only."""
    rng, shape = np.random.default_rng(count), (batch, count + hidden)
    meshes = [_on_device(knot(32, 8))._replace(colors=tf.identity(noise(256, 3))) for _ in range(4)]
    turns = np.linalg.qr(rng.normal(size=(*shape, 3, 3)))[0]
    matrices = np.tile(np.eye(4, dtype=np.float32), (*shape, 1, 1))
    matrices[..., :3, :3] = 0.8 * turns * np.linalg.det(turns)[..., None, None]
    matrices[..., :3, 3] = rng.uniform(-2.2, 2.2, (*shape, 3))
    matrices[:, count:, 0, 3] += 20
    index = tf.identity(rng.integers(4, size=shape, dtype=np.uint32))
    scene = glr.Scene(meshes, instances=glr.Instances(index, tf.Variable(matrices)))
    view = glr.cameras.look_at((0, 0, 8), (0, 0, 0))
    camera, outputs = Orbit.of(1, 8).camera._replace(view=view), ("color", "depth", "instance_id")
    return lambda: glr.render_mesh(scene, camera, (side, side), outputs=outputs, lights=SUN)


def in_pieces(mesh: glr.Mesh, count: int, side: int) -> Job:
    """The same picture from so many meshes, each with a texture of its own."""
    pieces = []
    for triangles in np.array_split(mesh.triangles, count):
        used, own = np.unique(triangles, return_inverse=True)
        piece = _on_device(glr.Mesh(mesh.vertices[used], own.reshape(-1, 3), uv=mesh.uv[used]))
        pieces.append(piece._replace(texture=tf.Variable(noise(64, 64, 3))))
    camera = Orbit.of(1, 3).camera
    return lambda: glr.render_mesh(pieces, camera, (side, side), lights=SUN)
