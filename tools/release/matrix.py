"""Runs the smoke tests on what tools.release.wheels has built.

One wheel meets each TensorFlow, with and without CUDA. Each other wheel meets the newest TensorFlow
for its Python, and the sdist is built with the machine's own compiler on the oldest and the newest.
So is the last commit, from a git URL. Two more environments have only PyTorch, or only JAX.

usage: python -m tools.release.matrix [PART OF A ROW'S NAME]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tools.release.environments import PYTHONS, ROOT, run, venv
from tools.release.wheels import DIST

TENSORFLOWS = ("2.19", "2.20", "2.21", "2.22")
MAIN_PYTHON = "3.12"
OTHERS = (
    "numpy<2.6",
    "charset-normalizer",
    "cssselect2",
    "lark",
    "mapbox-earcut",
    "pcpp",
    "pillow",
    "pyopengl>=4",
    "scipy",
    "tinycss2",
    "zstandard",
    "pytest",
    "pytest-timeout",
)


class Row(NamedTuple):
    python: str
    framework: str
    package: str = "wheel"

    def environment(self) -> Path:
        name = f"{self.python}-{self.framework.replace('==', '-').removesuffix('.*')}"
        return venv(name, self.python, self.framework, *OTHERS)

    def source(self) -> str:
        if self.package == "git":
            return f"git+{ROOT.as_uri()}"
        tag = self.python.replace(".", "")
        (package,) = DIST.glob("*.tar.gz" if self.package == "sdist" else f"*-cp{tag}-*.whl")
        return str(package)

    def passes(self) -> bool:
        python = self.environment()
        try:
            options = "-q", "--no-deps", "--no-cache-dir", "--force-reinstall"
            run(python, "-m", "pip", "install", *options, self.source())
            with tempfile.TemporaryDirectory() as folder:
                self._use(python, Path(folder))
        except subprocess.CalledProcessError:
            return False
        return True

    def _use(self, python: Path, folder: Path) -> None:
        """Outside the checkout's root, so that Python finds the installed package."""
        if not self.framework.startswith("tensorflow"):
            run(python, "-m", "tf_glrender", "doctor", cwd=folder)
            run(python, ROOT / f"examples/fit_with_{self.framework}.py", cwd=folder)
            return
        run(python, "-m", "tf_glrender", "demo", "--steps", 20, cwd=folder)
        tests = "product/test_smoke.py", "product/test_stored.py"
        run(python, "-m", "pytest", "-q", *tests, cwd=ROOT / "tests")


ROWS = [
    *(
        Row(MAIN_PYTHON, f"{name}=={version}.*")
        for version in TENSORFLOWS
        for name in ("tensorflow", "tensorflow-cpu")
    ),
    *(Row(python, "tensorflow-cpu") for python in PYTHONS if python != MAIN_PYTHON),
    *(Row(python, "tensorflow-cpu", "sdist") for python in (PYTHONS[0], PYTHONS[-1])),
    Row(MAIN_PYTHON, f"tensorflow-cpu=={TENSORFLOWS[-1]}.*", "git"),
    *(Row(MAIN_PYTHON, name) for name in ("torch", "jax")),
]


def main(wanted: str = "") -> None:
    results = {name: row.passes() for row in ROWS if wanted in (name := " ".join(row))}
    for name, passed in results.items():
        print("passed" if passed else "FAILED", name)
    sys.exit(not results or not all(results.values()))


if __name__ == "__main__":
    main(*sys.argv[1:2])
