"""Builds the op library, its loader and the Python module. pyproject.toml holds the rest."""

import os
import shutil
import sys
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent))
from tools.generate import write_headers, write_kernels

LIBRARY = "libtf_glrender"
LOADER = "libtf_glrender_loader"

# Without contraction the CPU kernels give the same bits on every processor.
FLAGS = [
    "-std=c++17",
    "-O3",
    "-g0",
    "-fvisibility=hidden",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
]
FLAGS += ["-Wall", "-Wextra", *(["-Werror"] if os.environ.get("TF_GLRENDER_WERROR") else [])]


def find(*patterns: str) -> list[str]:
    return sorted(str(path) for pattern in patterns for path in Path().glob(pattern))


class BuildNative(build_ext):
    """Generates sources first, and links the others to the library, so that all share state."""

    def get_ext_filename(self, fullname: str) -> str:
        # These hold no Python code, so their names carry no ABI tag.
        if fullname.endswith((LIBRARY, LOADER)):
            return f"{fullname.replace('.', '/')}.so"
        return super().get_ext_filename(fullname)

    def build_extensions(self) -> None:
        generated = Path(self.build_temp, "generated")
        target = Path(self.get_ext_fullpath(library.name))
        module.extra_objects.append(str(target))
        loader.extra_objects.append(str(target))
        write_headers(generated)
        if built := os.environ.get("TF_GLRENDER_BUILT_LIBRARY"):  # By Bazel, or for a wheel.
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built, target)
        else:
            library.sources.append(str(write_kernels(generated)))
        for extension in [loader, module] if built else [library, loader, module]:
            extension.extra_compile_args += ["-I.", "-isystem", str(generated / "include")]
            self.build_extension(extension)


inputs = find("cc/**/*.h", "cc/**/*.glsl", "cuda_kernels/**/*.h", "tools/*.py")
python_sources = find("cc/bind/python/*.cc")
library = Extension(
    f"tf_glrender.{LIBRARY}",
    [source for source in find("cc/**/*.cc") if source not in python_sources],
    depends=inputs,
    language="c++",
    libraries=["dl"],
    extra_compile_args=[*FLAGS, "-pthread"],
    extra_link_args=["-pthread", f"-Wl,-soname,{LIBRARY}.so", "-Wl,--no-undefined"],
)
loader = Extension(
    f"tf_glrender.{LOADER}",
    ["cc/bind/python/loader.cc"],
    depends=inputs,
    language="c++",
    extra_compile_args=[*FLAGS],
    extra_link_args=["-Wl,-rpath,$ORIGIN"],
)
module = Pybind11Extension(
    "tf_glrender._native",
    [source for source in python_sources if source not in loader.sources],
    depends=inputs,
    cxx_std=17,
    extra_compile_args=[*FLAGS, "-O2"],
    extra_link_args=["-Wl,-rpath,$ORIGIN"],
)

ParallelCompile("TF_GLRENDER_BUILD_JOBS").install()
setup(ext_modules=[library, loader, module], cmdclass={"build_ext": BuildNative})
