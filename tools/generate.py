"""Writes the generated sources, for setup.py and Bazel alike.

usage: python -m tools.generate headers|kernels FOLDER
"""

import shutil
import subprocess
import sys
from pathlib import Path

from tools.compile_kernels import embed_kernels, package_folder

# Not resolved: under Bazel this file is a link, and the inputs lie beside the link.
ROOT = Path(__file__).absolute().parent.parent

EGL_EXTENSIONS = (
    "EGL_EXT_device_enumeration",
    "EGL_EXT_device_query",
    "EGL_EXT_platform_base",
    "EGL_EXT_platform_device",
    "EGL_KHR_no_config_context",
    "EGL_NV_device_cuda",
)


def write_loader(folder: Path) -> None:
    """Write include/glad/gl.h and egl.h, from the registry that glad ships."""
    command = [sys.executable, "-m", "glad", "--quiet", "--reproducible", f"--out-path={folder}"]
    command += ["--api=gl:compatibility=4.5,egl=1.5", f"--extensions={','.join(EGL_EXTENSIONS)}"]
    finished = subprocess.run([*command, "c", "--header-only"], capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"glad failed:\n{finished.stderr}")


def embed_shaders() -> str:
    """Return a header that holds NAME.STAGE.glsl as `shaders::NAME_STAGE`."""
    constants = "".join(
        f"inline constexpr char {path.stem.replace('.', '_')}[] = "
        f'R"glsl({path.read_text()})glsl";\n'
        for path in sorted(ROOT.glob("cc/*/shaders/*.glsl"))
    )
    return f"#pragma once\nnamespace glr::gl::shaders {{\n{constants}}}\n"


def include_all_kernels() -> str:
    headers = sorted(ROOT.glob("cuda_kernels/**/*.h"))
    return "".join(f'#include "{path.relative_to(ROOT)}"\n' for path in headers)


def write_headers(folder: Path) -> None:
    """Write them into `folder`/include."""
    include = folder / "include"
    write_loader(folder)
    shutil.copyfile(package_folder("nvidia.cuda_runtime") / "include/cuda.h", include / "cuda.h")
    (include / "embedded_shaders.h").write_text(embed_shaders())
    (include / "all_kernels.h").write_text(include_all_kernels())


def write_kernels(folder: Path) -> Path:
    """Return the one source file to compile."""
    source = folder / "embedded_kernels.cc"
    source.write_text(embed_kernels(include_all_kernels(), ROOT))
    return source


if __name__ == "__main__":
    parts = {"headers": write_headers, "kernels": write_kernels}
    if len(sys.argv) != 3 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](Path(sys.argv[2]))
