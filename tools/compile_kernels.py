"""Compiles cuda_kernels/ with NVRTC, which needs neither a GPU nor a CUDA toolkit."""

import ctypes
import importlib.util
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# One for each major compute capability, since a cubin also serves the later minor ones. Jetson
# Xavier and Orin, 7.2 and 8.7, run only their own.
ARCHITECTURES = (70, 72, 80, 87, 90, 100, 120)


def chosen_architectures() -> list[int]:
    """Return all, or for a quicker build those that TF_GLRENDER_ARCHITECTURES lists."""
    return sorted(
        map(int, os.environ.get("TF_GLRENDER_ARCHITECTURES", "").split() or ARCHITECTURES)
    )


def package_folder(name: str) -> Path:
    """Return where one of NVIDIA's wheels is installed."""
    spec = importlib.util.find_spec(name)
    if spec is None or not spec.submodule_search_locations:
        raise ModuleNotFoundError(f"{name} is missing; install pyproject.toml's build requirements")
    return Path(next(iter(spec.submodule_search_locations)))


def _load_nvrtc() -> Any:
    # Left to itself, cuda-bindings does not look inside pip's isolated build environment.
    libraries = package_folder("nvidia.cuda_nvrtc") / "lib"
    for pattern in ("libnvrtc-builtins.so.*", "libnvrtc.so.*"):
        ctypes.CDLL(str(next(libraries.glob(pattern))))
    from cuda.bindings import nvrtc

    return nvrtc


def _compile(nvrtc: Any, source: str, root: Path, target: str) -> tuple[bytes, bytes]:
    """Return the cubin, and the PTX that it was made from."""

    def call(function: Any, *arguments: Any) -> Any:
        status, *results = function(*arguments)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"{function.__name__} failed for {target} with {status}")
        return results[0] if results else None

    def fetch(kind: str) -> bytes:
        data = bytearray(call(getattr(nvrtc, f"nvrtcGet{kind}Size"), program))
        call(getattr(nvrtc, f"nvrtcGet{kind}"), program, data)
        return bytes(data)

    program = call(nvrtc.nvrtcCreateProgram, source.encode(), b"all_kernels.cu", 0, [], [])
    try:
        words = [f"-arch={target}", "-std=c++17", "-default-device", f"-I{root}"]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(words), [w.encode() for w in words])
        log = fetch("ProgramLog").rstrip(b"\0").decode()
        # Warnings about the source are errors. The notice that sm_70 is deprecated is not.
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS or "): warning" in log:
            raise RuntimeError(f"NVRTC did not compile the kernels cleanly for {target}:\n{log}")
        return fetch("CUBIN"), fetch("PTX")
    finally:
        call(nvrtc.nvrtcDestroyProgram, program)


def _array(name: str, data: bytes) -> str:
    """As a string, which compiles many times as fast as a list of numbers."""
    lines = (data[start : start + 64].hex(" ") for start in range(0, len(data), 64))
    text = "".join(f'" {line}"\n' for line in lines).replace(" ", "\\x")
    return f"alignas(16) const unsigned char {name}[] =\n{text};\n"


def embed_kernels(source: str, root: Path) -> str:
    """Return the C++ that defines cc/cuda/cubins.h for `source`, whose includes start at `root`."""
    nvrtc = _load_nvrtc()
    numbers = chosen_architectures()
    targets = [f"sm_{number}" for number in numbers]
    with ThreadPoolExecutor() as pool:
        images = list(pool.map(lambda target: _compile(nvrtc, source, root, target), targets))
    arrays = "".join(_array(name, cubin) for name, (cubin, _) in zip(targets, images, strict=True))
    arrays += _array("ptx", images[0][1])  # The oldest card's serves all later ones.
    cubins = ", ".join(f"{{{number}, sm_{number}}}" for number in numbers)
    return (
        '#include "cc/cuda/cubins.h"\n'
        f"namespace glr::cuda {{\n{arrays}"
        f"std::vector<Cubin> embedded_cubins() {{ return {{{cubins}}}; }}\n"
        "const void* embedded_ptx() { return ptx; }\n"
        "}\n"
    )
