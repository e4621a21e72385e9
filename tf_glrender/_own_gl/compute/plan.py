"""All the code that one kind of call needs, compiled once."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from tf_glrender._own_gl.compiler.stage import Given, ParsedShader
from tf_glrender._own_gl.compute import fragments, vertices
from tf_glrender._own_gl.compute.fragments import Layering
from tf_glrender._own_gl.compute.kernel import Kernel
from tf_glrender._own_gl.glsl.syntax import SourceError
from tf_glrender._own_gl.program_options import Output


class Settings(NamedTuple):
    given: Given
    components: tuple[tuple[str, int], ...]  # Of each attribute.
    outputs: tuple[Output, ...]
    covers_image: bool  # As `shade` does, with nothing to interpolate but `uv`.
    is_widened: bool  # Whether it draws lines or points.
    depth_test: bool
    blend: str


class StageError(Exception):
    def __init__(self, stage: str, error: SourceError) -> None:
        super().__init__(error.message)
        self.stage, self.message, self.line = stage, error.message, error.line


class Plan:
    """Raises StageError for what it cannot compile.

    Mostly the nearest triangle is the one that shows. If not, the triangles at a pixel are taken in
    their order: by `finding`, which tells the one that shows, or by `shading`, if they blend.
    """

    def __init__(self, vertex: ParsedShader, fragment: ParsedShader, settings: Settings) -> None:
        self.settings, self._sources = settings, (vertex, fragment)
        given, components, outputs, covers_image, is_widened, depth_test, blend = settings
        self.placing: Kernel | None = None
        self.finding: Kernel | None = None
        varyings = None
        if not covers_image:
            with blaming(vertex):
                self.placing, varyings = vertices.compile_vertex_stage(
                    vertex, given, dict(components)
                )
        with blaming(fragment):
            self.has_own_quads = not covers_image and fragments.needs_quads(fragment, given)
            layering = Layering(depth_test, blend)

            def compile(*own: Any) -> Kernel:
                return fragments.compile_fragment_stage(
                    fragment, given, own[0], varyings, is_widened, own[1]
                )

            self.shading = compile(outputs, None if blend == "none" else layering)
            is_nearest = (
                depth_test and not fragment.may_discard and not fragment.mentions("gl_FragDepth")
            )
            if blend == "none" and not covers_image and not is_nearest:
                self.finding = compile((), layering)

    def obstacle_for(self, name: str) -> str | None:
        """Return what keeps the input of that name from having a gradient."""
        vertex, fragment = self._sources
        found = [(fragment, self.shading.obstacle_for(name))]
        if self.placing and name in self.placing.reads:
            found.append((vertex, self.placing.obstacle_for(name)))
            found += [(fragment, self.shading.obstacle_for(x)) for x in self.placing.moved_by(name)]
        for source, own in found:
            if own:
                return (
                    f"`{own[0]}` in line {source.line_for_user(own[1])} of the {source.kind} shader"
                )
        return None


@contextlib.contextmanager
def blaming(source: ParsedShader) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise StageError(source.kind, error) from None
