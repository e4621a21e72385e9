"""Builds the op library and the Python module beside it. pyproject.toml holds the rest."""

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
    """Generates sources first, and links the module to the library, so that both share state."""

    def get_ext_filename(self, fullname: str) -> str:
        # The library holds no Python code, so its name carries no ABI tag.
        if fullname.endswith(LIBRARY):
            return f"{fullname.replace('.', '/')}.so"
        return super().get_ext_filename(fullname)

    def build_extensions(self) -> None:
        generated = Path(self.build_temp, "generated")
        target = Path(self.get_ext_fullpath(library.name))
        module.extra_objects.append(str(target))
        write_headers(generated)
        if built := os.environ.get("TF_GLRENDER_BUILT_LIBRARY"):  # By Bazel, or for a wheel.
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built, target)
        else:
            library.sources.append(str(write_kernels(generated)))
        for extension in [module] if built else [library, module]:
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
module = Pybind11Extension(
    "tf_glrender._native",
    python_sources,
    depends=inputs,
    cxx_std=17,
    extra_compile_args=[*FLAGS, "-O1"],
    extra_link_args=["-Wl,-rpath,$ORIGIN"],
)

ParallelCompile("TF_GLRENDER_BUILD_JOBS").install()
setup(ext_modules=[library, module], cmdclass={"build_ext": BuildNative})
