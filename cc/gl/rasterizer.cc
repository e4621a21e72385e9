#include "cc/gl/rasterizer.h"

#include "cc/gl/engine.h"
#include "cc/gl/frame.h"
#include "cuda_kernels/rasterize.h"
#include "cuda_kernels/stage_mesh.h"
#include "embedded_shaders.h"

namespace glr::gl {
namespace {

using kernels::Corners;
using kernels::Vector4;

constexpr ProgramSource kTriangleIds{shaders::triangle_id_vert, shaders::triangle_id_frag};

// Where a slice of the batch lies in the vertex buffer: all positions, then all triangles.
struct Layout {
  int images;
  int vertices;  // Of each image, like `triangles`.
  int triangles;

  int64_t triangles_offset() const { return int64_t{sizeof(Vector4)} * images * vertices; }
  int64_t bytes() const {
    return triangles_offset() + int64_t{sizeof(Corners)} * images * triangles;
  }
  bool is_empty() const { return vertices == 0 || triangles == 0; }
};

Layout layout_of(const MeshBatch& meshes, int images) {
  return {images, static_cast<int>(meshes.topology.vertex_count),
          static_cast<int>(meshes.topology.triangle_count)};
}

int images_per_slice(const Frame& frame, const MeshBatch& meshes) {
  const Layout one = layout_of(meshes, 1);
  const int64_t bytes =
      one.bytes() + Target::bytes_for({1, meshes.size.height, meshes.size.width}, frame.device());
  const int64_t countable = kMostTriangles / std::max({one.vertices, one.triangles, 1});
  return frame.images_per_slice(meshes.images, bytes,
                                std::min<int64_t>(countable, frame.limits().layers));
}

MeshBatch slice_of(MeshBatch meshes, int first, int count) {
  meshes.images = std::min(count, meshes.images - first);
  meshes.positions = meshes.positions.from(first);
  meshes.topology.triangles = meshes.topology.triangles.from(first);
  return meshes;
}

void stage(Frame& frame, const MeshBatch& slice, Buffer& buffer) {
  const Layout layout = layout_of(slice, slice.images);
  if (layout.is_empty()) return;
  auto* data = static_cast<char*>(frame.write(buffer, layout.bytes()));
  launch(frame.device(), {std::max(layout.vertices, layout.triangles), 1, slice.images},
         kernels::StageMesh{
             slice.positions,
             slice.topology,
             slice.size,
             {reinterpret_cast<Vector4*>(data), layout.vertices},
             {reinterpret_cast<Corners*>(data + layout.triangles_offset()), layout.triangles}});
}

void draw(const MeshBatch& slice, const Program& program, const Buffer& buffer, Target& target) {
  const GLuint zero[4] = {};
  const GLfloat farthest = 1;
  target.bind();
  glClearBufferuiv(GL_COLOR, 0, zero);
  glClearBufferfv(GL_DEPTH, 0, &farthest);
  const Layout layout = layout_of(slice, slice.images);
  if (layout.is_empty()) return;

  // Triangles are drawn in order, so at equal depth the lowest index stays. The far plane maps to
  // just under 1, so that it is nearer than the cleared depth.
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LESS);
  glDepthRange(0, 1 - 0x1p-22);

  glFrontFace(GL_CW);  // The vertex shader mirrors the image.
  glCullFace(slice.cull == Cull::kFront ? GL_FRONT : GL_BACK);
  if (slice.cull != Cull::kNone) glEnable(GL_CULL_FACE);

  program.use();
  glUniform1ui(0, layout.vertices);
  glBindBuffer(GL_ARRAY_BUFFER, buffer.name());
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer.name());
  glEnableVertexAttribArray(0);
  glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
  glDrawElements(GL_TRIANGLES, 3 * slice.images * layout.triangles, GL_UNSIGNED_INT,
                 reinterpret_cast<const void*>(layout.triangles_offset()));
}

}  // namespace

void rasterize(const Device& device, const MeshBatch& meshes, const FragmentBatch& fragments) {
  run(device, [&](Frame& frame) {
    const kernels::ImageSize size = meshes.size;
    const int step = images_per_slice(frame, meshes);
    const Program& program = frame.program(kTriangleIds);
    Target& target = frame.target({step, size.height, size.width});
    Buffer& buffer = frame.buffer(layout_of(meshes, step).bytes());
    for (int first = 0; first < meshes.images;) {
      const MeshBatch slice = slice_of(meshes, first, step);
      stage(frame, slice, buffer);
      frame.draw([&] { draw(slice, program, buffer, target); });
      launch(device, {size.width, size.height, slice.images},
             kernels::ResolveFragments{frame.read(target, slice.images), slice.positions,
                                       slice.topology, size, fragments.triangle_id.from(first),
                                       fragments.barycentrics.from(first),
                                       fragments.depth.from(first)});
      first += slice.images;
    }
  });
}

}  // namespace glr::gl
