"""Damage, files of another kind, and small files that ask for much."""

import gzip
import io
import struct
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from PIL import Image

import tf_glrender as glr
from files.splats import builders
from files.splats.builders import GAUSSIAN, ply, rest, sog, sog_files, spz, without, zipped
from files.test_bounds import jpeg_that_claims
from tf_glrender._files.splats.formats import holds_splats

PACKED = {f"packed_{x}": np.uint32(0) for x in ("position", "rotation", "scale", "color")}
POINTS = b"ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
CLOUD = POINTS + b"property float z\nend_header\n0 0 0\n1 0 0\n0 1 0\n"
WHOLE = {"a.ply": ply(), "3.spz": spz(3, 1), "4.spz": spz(4, 1), "a.sog": sog(shN=None)}


def with_face(content):
    face = b"element face 1\nproperty list uchar int vertex_indices\nend_header"
    return content.replace(b"end_header", face) + b"3 0 1 2\n"


def sog_with(name, content):
    return zipped(sog_files() | {name: content})


def deep_png():
    Image.new("I;16", (2, 2)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


FAULTS = [
    ("a.obj", b"v 0 0 0", "use glr.io.load_mesh"),
    ("a.ksplat", b"0", "must end in one of"),
    ("a.ply", with_face(CLOUD), "holds a mesh, .* use glr.io.load_mesh"),
    ("a.ply", CLOUD, "plain point cloud"),
    ("a.ply", ply({"x": []}), "holds no Gaussians"),
    ("a.ply", ply(without(GAUSSIAN, "opacity")), "no property 'opacity'"),
    ("a.ply", ply(GAUSSIAN | rest(10)), "10 'f_rest' properties"),
    ("a.ply", ply(PACKED), "0 chunks are too few"),
    ("a.splat", bytes(33), "cut off"),
    ("a.splat", ply().ljust(3200), "is a PLY file"),
    ("a.spz", ply(), "does not start with 'NGSP'"),
    ("a.spz", spz(1), "version 1"),
    ("a.spz", spz(5), "version 5"),
    ("a.spz", spz(degree=5), "degree 5"),
    ("a.spz", spz(count=2), "cut off within the 2 Gaussians"),
    ("a.spz", spz(count=0, streams=[b""]), "holds no Gaussians"),
    ("a.spz", spz()[:-8] + bytes(8), "CRC"),
    ("a.spz", spz(4) + b"0", "holds more"),
    ("a.spz", spz(4, count=2), "does not hold the 18 bytes"),
    ("a.spz", spz(extensions=builders.axes_extension(12)), "coordinate_system is RFU"),
    ("a.spz", spz(extensions=builders.axes_extension(17)), "no known axes"),
    ("a.spz", spz(extensions=builders.axes_extension(4)[:-1]), "within an extension"),
    ("a.sog", sog(4), "version 4"),
    ("a.sog", sog(count=-1), "count is -1"),
    ("a.sog", sog(count=5), "4 texels, too few for 5"),
    ("a.sog", sog(count=3), "names entry 2,313 of a palette of 258"),
    ("a.sog", sog(count=3, shN=None), "alpha of 9"),
    ("a.sog", sog(higher=4), "256 texels wide"),
    ("a.sog", sog(quats={}), "'files' is missing"),
    ("a.sog", sog(quats={"files": "q"}), "not a list of 1"),
    ("a.sog", sog(quats={"files": ["../q.webp"]}), "lacks '../q.webp'"),
    ("a.sog", sog(scales={"files": ["s.webp"], "codebook": [0]}), "no entry 255"),
    ("a.sog", sog_with("s.webp", b"text"), "'s.webp' cannot be read .not a known kind"),
    ("a.sog", sog_with("s.webp", deep_png()), "not of 8-bit"),
    ("a.sog", zipped(sog_files(), method=zipfile.ZIP_BZIP2), "neither stored nor deflated"),
    ("meta.json", b'{"version": 2', "cut off, or is not JSON"),
    ("meta.json", sog_files()["meta.json"], "'l.webp' was not found"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[x[2] for x in FAULTS])
def test_the_error_names_file_and_cause(load, name, content, cause):
    with pytest.raises(ValueError, match=f"^load_splats: .*{cause}") as caught:
        load(name, content)
    assert name in str(caught.value)


@pytest.mark.parametrize("name", WHOLE)
def test_a_file_that_is_cut_off_or_has_a_wrong_byte(load, name):
    whole = WHOLE[name]
    for place in range(0, len(whole), len(whole) // 40):
        with pytest.raises(ValueError, match=f"^load_splats: .*{name}"):
            load(name, whole[:place])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            try:
                load(name, whole[:place] + b"\xff" + whole[place + 1 :])
            except ValueError as error:
                assert name in str(error)  # noqa: PT017


def test_a_sog_opens_nothing_outside_its_folder(save):
    files = sog_files(quats={"files": ["../q.webp"]})
    save("q.webp", files.pop("q.webp"))
    *_, index = (save(f"scene/{name}", content) for name, content in files.items())
    with pytest.raises(ValueError, match=r"'\.\./q\.webp' is outside its folder"):
        glr.io.load_splats(index)


@pytest.mark.parametrize("read", [glr.io.load_mesh, glr.io.load_meshes, glr.io.load_scene])
def test_mesh_readers_point_to_load_splats(save, read):
    files = WHOLE | {"b.ply": ply(PACKED), "a.SPLAT": bytes(32), "meta.json": b"{}"}
    paths = [save(name, content) for name, content in files.items()]
    for path in *paths, paths[0].parent:
        with pytest.raises(ValueError, match=r"holds Gaussian splats, .* glr\.io\.load_splats"):
            read(path)


def test_what_holds_no_splats(save):
    cloud = save("cloud.ply", CLOUD)
    both = save("both.ply", with_face(ply(GAUSSIAN | {"x": [0, 1, 2]}, "ascii")))
    for path in cloud, both, cloud.parent, cloud.with_name("absent.ply"), save("a.json", "{}"):
        assert not holds_splats(path)
    assert len(glr.io.load_mesh(both).triangles) == 1
    assert len(glr.io.load_splats(both).means) == 3


def zip_that_claims(name, size, content):
    archive = zipped({name: content} | without(sog_files(), name))
    at = archive.index(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def overfull_zstd(sized):
    return spz(4, streams=[ZEROS, *builders.spz_streams()[1:]], sized=sized)


def cut_off_scan():
    return ply(GAUSSIAN | {"x": np.zeros(40_000)})[:-1]


ZEROS = bytes(16_000_000)
DEMANDS = {
    "count in gzip": ("spz", lambda: spz(count=10**8), "1,400,000,000 or more numbers"),
    "count in zstd": ("spz", lambda: spz(4, 3, count=10**7), "590,000,000 or more numbers"),
    "count in ply": ("ply", lambda: ply().replace(b"vertex 1", b"vertex 9999999999"), "cut off"),
    "count in sog": ("sog", lambda: sog(count=10**8), "or more numbers"),
    "long ply": ("ply", cut_off_scan, "cut off"),
    "gzip": ("spz", lambda: spz() + gzip.compress(ZEROS, 1), "holds more"),
    "extensions": ("spz", lambda: spz(extensions=ZEROS), "extensions are too long"),
    "zstd": ("spz", lambda: overfull_zstd(True), "does not hold the 9 bytes"),
    "unsized zstd": ("spz", lambda: overfull_zstd(False), "a stream is damaged"),
    "image": ("sog", lambda: sog_with("s.webp", jpeg_that_claims(30_000, 0)), "or more texels"),
    "zipped image": ("sog", lambda: zip_that_claims("l.webp", 10**9, b""), "unzipped images"),
    "zipped index": ("sog", lambda: sog_with("meta.json", ZEROS), "unzipped JSON"),
    "false size": ("sog", lambda: zip_that_claims("l.webp", 10, ZEROS), "CRC"),
}


@pytest.mark.parametrize("demand", DEMANDS)
def test_a_demand_is_refused_before_the_memory_is_spent(save, demand):
    extension, build, cause = DEMANDS[demand]
    path = save(f"a.{extension}", build())
    glr.io.load_splats(save("b.sog", WHOLE["a.sog"]))  # Pillow's imports are not to be counted.
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            glr.io.load_splats(path)
        assert tracemalloc.get_traced_memory()[1] < 8e6
    finally:
        tracemalloc.stop()
