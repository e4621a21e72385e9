"""What one whole file may ask for. docs/files.md states these figures.

A small file can ask for much: by placing a mesh many times, by counts that no data backs, by
compression, or by the size in an image's header. A large scan holds what it asks for, so some
bounds grow with the bytes that were read.
"""

import collections
import enum

from tf_glrender._files.errors import RefusalError


class Bound(enum.Enum):
    """What is counted, how many any file may have, and how many each of its bytes allows."""

    TRIANGLES = "triangles after instancing", 40_000_000, 1
    VERTICES = "vertices after instancing and morphing", 40_000_000, 1
    TEXELS = "texels", 400_000_000, 32
    NODES = "nodes", 1_000_000, 0
    PRIMITIVES = "primitives in all their poses", 1_000_000, 0
    UNBACKED_ROWS = "vertices, indices and instances that no buffer holds", 1_000_000, 0
    UNPACKED_BYTES = "bytes of embedded images and unpacked meshopt data", 1_000_000_000, 32
    GAUSSIAN_NUMBERS = "numbers in its Gaussians", 250_000_000, 16
    UNZIPPED_IMAGES = "bytes of unzipped images", 100_000_000, 32
    UNZIPPED_JSON = "bytes of unzipped JSON", 4_000_000, 1


class Budget:
    """Adds up what a file asks for, before that is built."""

    def __init__(self, file_bytes: int) -> None:
        self.file_bytes = file_bytes  # With those of the buffers and images that it names.
        self._spent: collections.Counter[Bound] = collections.Counter()

    def spend(self, bound: Bound, count: int) -> None:
        noun, for_any_file, for_each_byte = bound.value
        most = max(for_any_file, for_each_byte * self.file_bytes)
        self._spent[bound] += count
        if self._spent[bound] > most:
            raise RefusalError(
                f"it asks for {self._spent[bound]:,} or more {noun}, and the bound for a file of "
                f"its size is {most:,}; if it is sound, split it or simplify it"
            )
