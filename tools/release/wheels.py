"""Builds the sdist, and from it a manylinux_2_28 wheel for each Python, into dist/.

usage: python -m tools.release.wheels
"""

import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from tools.release.environments import PYTHONS, ROOT, conda, python, run, venv

DIST = ROOT / "dist"
LIBRARY = "tf_glrender/libtf_glrender.so"
SYSTEM_LIBRARIES = r"libtf_glrender|lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux"


def build(sdist: Path, version: str, folder: Path, library: Path) -> Path:
    """The op library holds no Python, so it is built for the first wheel alone."""
    tools = conda("compiler", "gxx_linux-64=12", "sysroot_linux-64=2.28", "patchelf")
    compilers = {"CC": "gcc", "CXX": "g++", "LDSHARED": "gcc -shared", "LDCXXSHARED": "g++ -shared"}
    run(
        *(python(version), "-m", "pip", "wheel", "-q", "--no-deps", "--no-cache-dir"),
        *("-w", folder, sdist),
        **{name: f"{tools}/x86_64-conda-linux-gnu-{word}" for name, word in compilers.items()},  # type: ignore[arg-type]
        # The compiler's own libstdc++ is newer than manylinux allows.
        LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL -s",
        TF_GLRENDER_BUILT_LIBRARY=library if library.exists() else "",
    )
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        library.write_bytes(archive.read(LIBRARY))
    return wheel


def finish(wheel: Path, helper: Path) -> None:
    """Drop the build's search paths, check the contents, and have auditwheel tag it."""
    run(helper, "-m", "wheel", "unpack", wheel, "-d", wheel.parent / "unpacked")
    (unpacked,) = (wheel.parent / "unpacked").iterdir()
    patchelf = conda("compiler") / "patchelf"
    if not (unpacked / "tf_glrender/py.typed").exists():
        raise SystemExit(f"{wheel.name} lacks py.typed")
    for binary in unpacked.rglob("*.so"):
        run(patchelf, "--set-rpath", "$ORIGIN", binary)
        needed = subprocess.check_output([patchelf, "--print-needed", binary], text=True).split()
        if foreign := [name for name in needed if not re.match(SYSTEM_LIBRARIES, name)]:
            raise SystemExit(f"{binary.name} links to {foreign}")
    run(helper, "-m", "wheel", "pack", unpacked, "-d", wheel.parent)
    repair = ("repair", "--plat=manylinux_2_28_x86_64", "--only-plat", "-w", DIST, wheel)
    run(helper, "-m", "auditwheel", *repair, PATH=f"{patchelf.parent}:/usr/bin:/bin")


def main() -> None:
    helper = venv("helpers", PYTHONS[-1], "auditwheel", "build", "wheel")
    shutil.rmtree(DIST, ignore_errors=True)
    run(helper, "-m", "build", "--sdist", "--outdir", DIST)
    (sdist,) = DIST.glob("*.tar.gz")
    with tempfile.TemporaryDirectory() as name:
        for version in PYTHONS:
            finish(build(sdist, version, Path(name, version), Path(name, "library.so")), helper)


if __name__ == "__main__":
    main()
