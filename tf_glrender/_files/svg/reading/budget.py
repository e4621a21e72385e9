"""One bound on all the work that a file may ask for, so that a small one cannot ask for hours."""

# A step is about as much work as one character of path data.
ELEMENT = 100
DASH = 100
POINT = 2

_DEEPEST = 200  # The tree is walked by recursion.
_MOST_STEPS = 200_000_000
_FEWEST_STEPS = 10_000_000
_STEPS_PER_BYTE = 20  # A plot may well copy one marker for each of its many points.


class Budget:
    def __init__(self, file_bytes: int) -> None:
        self._steps = min(max(_FEWEST_STEPS, _STEPS_PER_BYTE * file_bytes), _MOST_STEPS)
        self.left: float = self._steps

    def expect(self, steps: float, cause: str) -> None:
        """Refuse now what would be refused later."""
        if not steps <= self.left:
            raise TooLargeError(f"its {cause} pass the bound of {self._steps:,} steps of work")

    def spend(self, steps: float, cause: str) -> None:
        self.expect(steps, cause)
        self.left -= steps


class TooLargeError(Exception):
    """It is no ValueError, which stands for a value that is merely ignored."""


def check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise TooLargeError(f"its elements are nested more than {_DEEPEST} deep")
