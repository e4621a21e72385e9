"""A function and a Keras model that between them use every op and layer that can be saved.

`python -m support.every_op FOLDER` writes both there, with what they give. tests/stored holds such
folders, which are never rewritten: when the format grows, add one.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_glrender as glr
from support import op_table, scenes

SIZE = (10, 12)
MESH = scenes.octahedron()._replace(uv=np.float32(np.linspace((0, 1), (1, 0.2), 6)))
TEXELS = np.random.default_rng(0).uniform(size=(6, 4, 4, 3)).astype(np.float32)
PROGRAM = glr.Program(
    "in vec4 p; uniform float k; void main() { gl_Position = p + vec4(0.1 * k, 0, 0, 0); }",
    "uniform sampler2D t; out vec3 c; out int n;"
    "void main() { c = texelFetch(t, ivec2(1), 0).rgb; n = 3; }",
)
INPUTS = {
    "vertices": np.float32([MESH.vertices, 0.9 * MESH.vertices]),
    "boxes": np.float32([[[5, 5, 6, 3, 0.4]], [[7, 4, 3, 5, 1.0]]]),
    "k": np.float32([1, 2]),
}


def make_scene(vertices, transforms):
    texture = glr.Texture(TEXELS[1], srgb=True, filter="anisotropic", wrap=("mirror", "clamp"))
    gem = MESH._replace(vertices=vertices, texture=texture)
    pair = glr.Scene([MESH._replace(texture=glr.Texture(op_table.BYTES)), MESH], glr.Material(0.8))
    return glr.Scene([gem, pair], instances=glr.Instances([1, 0], transforms, [[0.5], [0.9]]))


def make_looks(vertices):
    """Return the arguments of a picture with every field of the PBR material, and its lights."""
    flat = glr.Texture(0.4 + TEXELS[2] / 4, wrap="mirror", transform=[[2, 0, 0], [0, 1, 0]])
    maps = {f"{x}_texture": TEXELS[3] for x in ("metallic_roughness", "occlusion", "emission")}
    numbers = {"normal_scale": 0.8, "occlusion_strength": 0.6, "tangents": TEXELS[:, 0, :, 0]}
    glass = glr.PbrMaterial((1, 0.9, 0.8), 0.5, 0.9, 0.1, 0.7, alpha="blend", two_sided=True)
    cut = glr.PbrMaterial(alpha="mask", alpha_cutoff=0.4, cull="front", unlit=True)
    meshes = [
        MESH._replace(vertices=vertices),
        MESH._replace(vertices=1.2 * MESH.vertices, texture=TEXELS[4].swapaxes(1, 2)[:, :2]),
    ]
    spot = glr.lights.Spot((2, 3, 1), (0, 0, 0), 5.0, inner_angle=0.1, outer_angle=0.5, falloff=1.0)
    return {
        "mesh": glr.Scene(meshes, [glass._replace(normal_texture=flat, **maps, **numbers), cut]),
        "lights": [spot, glr.lights.Environment(TEXELS[5])],
        "shadows": True,
        "layers": 3,
    }


def make_artwork(boxes):
    return op_table.make_artwork(boxes, op_table.IN_A_SCENE[1][0], [0.2, 0.4, 1], 1.5)


def images(vertices, boxes, k, camera):
    mesh, lights = MESH._replace(vertices=vertices), [glr.lights.Directional((1, 1, 1))]
    positions = tf.pad(0.7 * vertices, [[0, 0], [0, 0], [0, 1]], constant_values=1)
    front = glr.rasterize(positions, MESH.triangles, SIZE)
    back = glr.rasterize(positions, MESH.triangles, SIZE, behind=front)
    uv, slopes = (
        glr.interpolate(vertices[..., :2], front),
        glr.pixel_derivatives(vertices[..., :2], front),
    )
    shapes = [glr.Boxes(boxes, opacity=0.7), glr.Polylines([[[1, 1], [9, 3], [4, 8]]], width=1.5)]
    scene = make_scene(vertices, op_table.POSES[0])
    shaded = PROGRAM(
        SIZE, {"p": scenes.GOOD}, scenes.ONE, {"k": tf.stop_gradient(k)}, {"t": TEXELS[0]}
    )
    return {
        "smooth": glr.render_mesh(mesh, camera, SIZE, lights=lights)["color"],
        "creased": glr.render_mesh(mesh, camera, SIZE, lights=lights, shading="creased")["color"],
        "scene": glr.render_mesh(scene, camera, SIZE, lights=lights, cull="back")["color"],
        "plain": glr.render_mesh(mesh._replace(texture=vertices[0, None]), camera, SIZE)["color"],
        "looks": glr.render_mesh(camera=camera, size=SIZE, **make_looks(vertices))["color"],
        "laplacian": glr.meshes.laplacian(mesh)[:, None, :1],
        "prepared": glr.texture(scene.meshes[0].texture, uv, slopes),
        "kept": glr.texture(glr.Texture(op_table.BYTES), uv, slopes),
        "texture": glr.antialias(glr.texture(TEXELS[0], uv, slopes), front),
        "cube": glr.texture_cube(TEXELS, glr.interpolate(vertices, back)),
        "artwork": glr.draw(make_artwork(boxes), SIZE),
        "distances": glr.distance_to_shapes(shapes, 30 * TEXELS[0, 0, :, :2])[:, None, :1, None],
        **{dtype: glr.draw(shapes, SIZE, dtype=dtype) for dtype in ("float32", "float16", "uint8")},
        **{name: tf.stop_gradient(image) for name, image in shaded.items()},
    }


def make_step():
    """Return a function of INPUTS that gives images and gradients."""
    camera = scenes.camera()

    def step(vertices, boxes, k):
        with tf.GradientTape() as tape:
            tape.watch([vertices, boxes])
            results = images(vertices, boxes, k, camera)
            floats = [x for x in results.values() if x.dtype == tf.float32]
            total = sum(tf.reduce_sum(x * scenes.waves(SIZE, 1)) for x in floats)
        return results | tape.gradient(total, {"vertices": vertices, "boxes": boxes})

    return step


def clear(k):
    from OpenGL import GL

    GL.glClearColor(0.25, 0.5, 0.75, k.nbytes)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


def make_model():
    inputs = {name: keras.Input(x.shape[1:], name=name) for name, x in INPUTS.items()}
    lights = [
        glr.lights.Ambient(0.1),
        glr.lights.Directional((1, 1, 1), keras.Variable([0.5, 0.6, 0.7])),
        glr.lights.Point((0, 2, 2)),
        glr.lights.SphericalHarmonics(np.full((9, 3), 0.05)),
    ]
    mesh = MESH._replace(texture=TEXELS[0])
    line = [[[1, 1], [9, 3], [10, 6], [4, 8]]]
    shapes = {
        "boxes": glr.Boxes(None, color=(1, 0.5, 0)),
        "fills": glr.Polygons(line, opacity=0.3, channel=1),
        "lines": glr.Polylines(line, width=1.5, cap="round", blend="max"),
        "paths": glr.Paths(line, channel=2, blend="add"),
    }
    constants = {
        "attributes": {"p": scenes.GOOD},
        "triangles": scenes.ONE,
        "textures": {"t": TEXELS[0]},
    }
    flat = "uniform float k; uniform int n; out vec2 c; void main() { c = n * k * uv; }"
    layers = glr.layers
    outputs = {
        "mesh": layers.MeshRenderer(
            mesh, scenes.camera(), SIZE, lights=lights, materials=glr.Material(specular=0.2)
        )({"vertices": inputs["vertices"]}),
        "scene": layers.MeshRenderer(
            make_scene(None, op_table.POSES[0]), scenes.camera(), SIZE, cull="back"
        )(
            {
                "mesh_0": {"vertices": inputs["vertices"]},
                "projection": glr.cameras.perspective(0.4 * inputs["k"], 1, 1, 10),
            }
        ),
        "looks": layers.MeshRenderer(camera=scenes.camera(), size=SIZE, **make_looks(None))(
            {"mesh_0": {"vertices": inputs["vertices"]}, "material_0": {"opacity": inputs["k"] / 3}}
        ),
        "turns": glr.cameras.rotation(inputs["vertices"][:, 0]),
        "shapes": layers.ShapeRenderer(shapes, SIZE)({"boxes": {"boxes": inputs["boxes"]}}),
        "artwork": layers.ShapeRenderer({"art": make_artwork(None)}, SIZE)(
            {"art": {"shapes": {2: {"boxes": inputs["boxes"]}}}}
        ),
        "program": layers.ShaderRenderer(PROGRAM, SIZE, **constants, output="c")(
            {"k": inputs["k"]}
        ),
        "shade": layers.ShaderRenderer(flat, SIZE, uniforms={"n": -2}, planar=True)(
            {"k": inputs["k"]}
        ),
        "drawn": layers.GLFunction(clear, SIZE)(inputs["k"]),
    }
    return keras.Model(inputs, outputs)


def write(folder):
    module, model = tf.Module(), make_model()
    specs = [tf.TensorSpec([None, *x.shape[1:]], name=name) for name, x in INPUTS.items()]
    module.step = tf.function(make_step(), specs, autograph=False)
    save(folder, module, model, INPUTS)


def save(folder, module, model, inputs):
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, folder / "saved_model", signatures={}, options=options)
    model.save(folder / "model.keras")
    np.savez_compressed(folder / "inputs.npz", **inputs)
    np.savez_compressed(folder / "saved_model.npz", **module.step(**inputs))
    np.savez_compressed(folder / "model.npz", **model.predict(inputs, verbose=0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
