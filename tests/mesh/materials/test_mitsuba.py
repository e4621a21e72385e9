"""Environment light and shadows, beside a path tracer's."""

import numpy as np
import pytest

import tf_glrender as glr
from mesh.materials import optics
from support import scenes

mi = pytest.importorskip("mitsuba")
mi.set_variant("scalar_rgb")

EYE, FOV, ORANGE = (1.0, 1.5, 3), 0.7, (0.9, 0.6, 0.3)


def trace(side, samples, **contents):
    film = {"type": "hdrfilm", "width": side, "height": side, "rfilter": {"type": "box"}}
    view = mi.ScalarTransform4f().look_at(EYE, (0, 0, 0), (0, 1, 0))
    sensor = {"type": "perspective", "fov": np.degrees(FOV), "to_world": view, "film": film}
    sensor["sampler"] = {"type": "multijitter"}
    direct = {"type": "direct", "hide_emitters": True}
    scene = mi.load_dict({"type": "scene", "integrator": direct, "sensor": sensor, **contents})
    return np.array(mi.render(scene, spp=samples))


def as_shape(mesh):
    shape = mi.Mesh("mesh", len(mesh.vertices), len(mesh.triangles))
    values = mi.traverse(shape)
    values["vertex_positions"] = np.float32(mesh.vertices).ravel()
    values["faces"] = np.uint32(mesh.triangles).ravel()
    values.update()
    return shape


def as_emitter(image):
    """Mitsuba's first and last rows lie at the poles, and its first column looks along -z."""
    padded = np.roll(np.concatenate([image[:1], image, image[-1:]]), len(image), 1)
    return {"type": "envmap", "bitmap": mi.Bitmap((padded[1:] + padded[:-1]) / 2)}


def rgb(value):
    return {"type": "rgb", "value": value}


@pytest.mark.parametrize(
    ("roughness", "error"), [(None, 0.015), (0.1, 0.02), (0.3, 0.03), (0.5, 0.05), (0.7, 0.065)]
)
def test_an_environment_lights_a_ball(roughness, error):
    """It is matte, or a metal. Mitsuba has no dielectric like glTF's."""
    image, material = optics.outdoors(64), glr.Material(ORANGE)
    bsdf = {"type": "diffuse", "reflectance": rgb(ORANGE)}
    if roughness is not None:
        material = glr.PbrMaterial(ORANGE, 1.0, roughness)
        bsdf = {"type": "principled", "base_color": rgb(ORANGE), "roughness": roughness}
        bsdf["metallic"] = 1.0
    wanted = trace(20, 1024, ball={"type": "sphere", "bsdf": bsdf}, sky=as_emitter(image))
    options = {"materials": material, "lights": glr.lights.Environment(image), "samples": 16}
    found = glr.render_mesh(glr.meshes.sphere(48), optics.camera_at(EYE), (20, 20), **options)
    measured = np.abs(found["color"] - wanted).mean() / wanted.mean()
    print(f"{100 * measured:.1f}%")
    assert measured < error


@pytest.mark.parametrize("kind", ["directional", "point"])
def test_a_shadow_has_the_same_outline(kind):
    place, floor = np.array([-1.0, 6, 0.5]), optics.square(99)
    casters = [
        mesh._replace(vertices=0.3 * mesh.vertices + centre)
        for mesh, centre in [(scenes.octahedron(), (-0.9, 3, 0.2)), (optics.BALL, (-0.2, 3, 0.1))]
    ]
    light, emitter = glr.lights.Point(place), {"type": "point", "position": place}
    if kind == "directional":
        light, emitter = glr.lights.Directional(place), {"type": "directional", "direction": -place}
    shapes = {f"shape_{i}": as_shape(mesh) for i, mesh in enumerate([floor, *casters])}
    wanted = 1 - trace(64, 64, lamp=emitter, **shapes) / trace(
        64, 64, lamp=emitter, floor=as_shape(floor)
    )
    dark, full = (
        glr.render_mesh([floor, *casters], optics.camera_at(EYE), (64, 64), lights=light, shadows=x)
        for x in (True, False)
    )
    measured = np.abs(1 - dark["color"] / full["color"] - wanted).sum() / wanted.sum()
    print(f"{100 * measured:.1f}%")
    assert measured < 0.03
