"""Environments under .tools/release, which are made once and then reused."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOME = ROOT / ".tools/release"
PYTHONS = ("3.10", "3.11", "3.12", "3.13")


def run(*words: object, cwd: Path = ROOT, **variables: object) -> None:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    subprocess.run([str(word) for word in words], cwd=cwd, env=environment, check=True)


def conda(name: str, *packages: str) -> Path:
    """Return the folder of programs of an environment from conda-forge."""
    if not (HOME / name).exists():
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba, which fetches the compiler and each Python.")
        run("micromamba", "create", "-qy", "-p", HOME / name, "-c", "conda-forge", *packages)
    return HOME / name / "bin"


def python(version: str) -> Path:
    return conda(f"python-{version}", f"python={version}", "pip") / "python"


def venv(name: str, version: str, *requirements: str) -> Path:
    """Return the Python of a virtual environment."""
    folder = HOME / name
    if not (folder / "ready").exists():
        run(python(version), "-m", "venv", folder)
        run(folder / "bin/pip", "install", "-q", "--no-compile", *requirements)
        (folder / "ready").touch()
    return folder / "bin/python"
