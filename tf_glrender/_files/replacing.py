"""Writes files so that those that are there stay whole until all their successors are."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path


def replace_files(contents: Mapping[Path, bytes | bytearray]) -> None:
    """They take their places in this order, so the one that names the others should be last."""
    written: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            target = Path(os.path.realpath(path))
            draft = target.with_name(f".{secrets.token_hex(8)}.part")
            try:
                with open(draft, "xb") as file:
                    written[draft] = target
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
        for draft, target in written.items():
            os.replace(draft, target)
    finally:
        for draft in written:
            draft.unlink(missing_ok=True)
