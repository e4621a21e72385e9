"""Words what goes wrong in a reader, for the user who named the file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


class RefusalError(ValueError):
    """The file may be sound, but is not read. The text is a cause and a remedy."""


@contextlib.contextmanager
def explained(function: str, path: Path, file_type: str) -> Iterator[None]:
    """Turn whatever a damaged file makes a reader raise into a ValueError with file and cause."""
    try:
        yield
    except RefusalError as error:
        raise ValueError(f"{function}: '{path}' cannot be read: {error}") from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(
            f"{function}: '{path}' is not a valid {file_type.upper()} file: {_cause(error)}; "
            "copy or export it again"
        ) from error


def _cause(error: Exception) -> str:
    """In JSON, any value may be missing or of another type."""
    if isinstance(error, ValueError):
        return str(error)
    return f"{error} is missing" if isinstance(error, KeyError) else f"a value is unfit ({error})"
