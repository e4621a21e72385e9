"""The command line."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tf_glrender._cli import doctor, render
from tf_glrender._cli.probes import cause_of
from tf_glrender._core.backend import backend
from tf_glrender._core.frameworks import DEFAULT, is_installed


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, got {text!r}")
    return int(text)


def _picture_path(text: str) -> Path:
    """Checked before the work starts, so that none of it is lost."""
    path = Path(text)
    if path.suffix.lower() != ".png":
        raise argparse.ArgumentTypeError(f"must end in .png, got {text!r}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder '{path.parent}' does not exist")
    return path


def _demo(output: Path, steps: int) -> int:
    if not is_installed("keras"):
        raise ValueError("the demo trains a Keras model; run `pip install keras`")
    os.environ["KERAS_BACKEND"] = DEFAULT
    from tf_glrender._cli import demo

    return demo.run(output, steps)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tf_glrender", description="A differentiable renderer."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("doctor", help="check this machine, and say how to mend it")
    command.set_defaults(run=doctor.run)

    command = commands.add_parser("demo", help="train a Keras model through the renderer")
    command.add_argument("-o", "--output", type=_picture_path, default="demo.png", metavar="PNG")
    command.add_argument("--steps", type=_positive, default=200, help="default: %(default)s")
    command.set_defaults(run=_demo)

    command = commands.add_parser("render", help="draw a mesh, splats or an SVG file as a picture")
    command.add_argument(
        "file", type=Path, help="an OBJ, PLY, STL, GLB, glTF, SPZ, SOG, .splat, SVG or SVGZ file"
    )
    command.add_argument("-o", "--output", type=_picture_path, required=True, metavar="PNG")
    command.add_argument("--size", type=_positive, nargs=2, default=(512, 512), metavar=("H", "W"))
    command.add_argument(
        "--camera", type=_positive, metavar="N", help="look through the file's Nth camera, from 1"
    )
    command.add_argument("--engine", default="auto", metavar="NAME", help="auto, gl or compute")
    command.add_argument(
        "--root", type=Path, metavar="FOLDER", help="a further folder that textures may come from"
    )
    command.set_defaults(run=render.run)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = vars(_parser().parse_args(words))
    try:
        return options.pop("run")(**options)
    except Exception as error:
        if backend.fault_of(error):
            print(f"error: {cause_of(error)}", file=sys.stderr)
        elif isinstance(error, OSError | ValueError):
            print(f"error: {error}", file=sys.stderr)
        else:
            raise
    return 1
