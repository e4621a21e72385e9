"""Finds the files that another file names, on a machine other than the one that wrote it.

A stranger's file may name anything. So a name is first resolved as text, and the disk is asked
only about those that then lie in that file's folder, or in the one that the user has allowed.
"""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from tf_glrender._files.bounds import Budget

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_LONGEST_NAME = 1024  # Each tail of a name is tried, at a cost that grows as its square.


class LinkError(OSError):
    """A name leads to no file that may be read. The text is the cause."""

    def __init__(self, cause: str, remedy: str = "put it beside the file") -> None:
        super().__init__(cause)
        self.remedy = remedy

    @classmethod
    def unreadable(cls, error: OSError) -> "LinkError":
        return cls(f"cannot be opened ({error.strerror})", "check its permissions")


class Links:
    """What a reader has beside its file's bytes.

    Attributes:
        warn: takes a sentence on what is left out.
        budget: holds the file to its bounds.
    """

    def __init__(
        self, folder: Path, root: Path | None, budget: Budget, warn: Callable[[str], None]
    ) -> None:
        self.budget, self.warn = budget, warn
        self._folder = Path(os.path.abspath(folder))
        self._allowed = [self._folder, *([Path(os.path.abspath(root))] if root else [])]
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._files: dict[tuple[int, int], Path] = {}

    def find(self, name: str, beside: Path | None = None) -> Path:
        """Return the regular file that `name` means, or raise a LinkError."""
        name = name.strip("\"'")
        if len(name) > _LONGEST_NAME:
            raise LinkError("has too long a name")
        spellings = [re.split(r"[\\/]", each) for each in dict.fromkeys([name, unquote(name)])]
        folders = list(dict.fromkeys([beside or self._folder, self._folder]))
        is_absolute = spellings[0][0].lower() in ("", "file:")
        tries = [("/", *parts[1:]) for parts in spellings if is_absolute]
        # The longest tail of a foreign path that exists here is the likeliest.
        for first in range(len(spellings[0])):
            tries += [(str(folder), *parts[first:]) for folder in folders for parts in spellings]
        paths = [Path(os.path.normpath(os.path.join(*parts))) for parts in tries]
        for path in dict.fromkeys(paths):
            if found := self._follow(path):
                return found
        if _URL.match(name):
            raise LinkError("is a URL, and those are never opened")
        if not any(map(paths[len(spellings) - 1].is_relative_to, self._allowed)):
            raise LinkError(
                "is outside its folder" + " and the root" * (len(self._allowed) > 1),
                "if you trust the file, pass a folder that holds both as root= (or --root)",
            )
        raise LinkError("was not found")

    def admit(self, path: Path) -> Path:
        """Add a file's size to the budget, once. Return the first path that led to that file."""
        status = path.stat()
        identity = status.st_dev, status.st_ino
        if identity not in self._files:
            self.budget.file_bytes += status.st_size
        return self._files.setdefault(identity, path)

    def _follow(self, wanted: Path) -> Path | None:
        path = next(filter(wanted.is_relative_to, self._allowed), None)
        if path is None:
            return None
        for part in wanted.relative_to(path).parts:
            matches = [part] if os.path.exists(path / part) else self._list(path).get(_fold(part))
            if not matches:
                return None
            if len(matches) > 1:
                raise LinkError(f"could be any of {sorted(matches)}", "rename one")
            path /= matches[0]
        return path if os.path.isfile(path) else None

    def _list(self, folder: Path) -> dict[str, list[str]]:
        """Return a folder's names, by each way in which a file may spell them."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            is_readable = os.path.isdir(folder) and os.access(folder, os.R_OK)
            for name in os.listdir(folder) if is_readable else ():
                # Archives from Windows unpack with the bytes of its code page as their names.
                for spelling in {_fold(name), _fold(os.fsencode(name).decode("cp1252", "replace"))}:
                    listing.setdefault(spelling, []).append(name)
        return self._listings[folder]


def _fold(name: str) -> str:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()
