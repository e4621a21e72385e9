#include "cc/mesh/gl_rasterizer.h"

#include "cc/gl/lease.h"
#include "cc/gl/threads.h"
#include "cuda_kernels/mesh/raster/rasterize.h"
#include "cuda_kernels/mesh/raster/stage_mesh.h"
#include "embedded_shaders.h"

namespace glr::mesh {

using namespace gl;

namespace {

using kernels::Corners;
using kernels::MeshBatch;
using kernels::Vector4;

constexpr ProgramSource kTriangleIds{shaders::triangle_id_vert, shaders::triangle_id_frag};
constexpr ProgramSource kPeeledIds{shaders::triangle_id_vert, shaders::peel_frag};
constexpr ProgramSource kIdsByNearness{shaders::triangle_id_vert, shaders::nearness_frag};

constexpr double kFarDepth = 1 - 0x1p-22;

// Where a slice of the batch lies in the vertex buffer: all positions, then all triangles. The
// layer to peel has a buffer of its own.
struct Layout {
  int images;
  int vertices;  // Of each image, like `triangles`.
  int triangles;
  int64_t peeled_pixels;

  int64_t triangles_offset() const { return int64_t{sizeof(Vector4)} * images * vertices; }
  int64_t bytes() const {
    return triangles_offset() + int64_t{sizeof(Corners)} * images * triangles;
  }
  int64_t peeled_bytes() const {
    return int64_t{sizeof(kernels::PeeledPixel)} * images * peeled_pixels;
  }
  bool is_empty() const { return vertices == 0 || triangles == 0; }
};

template <class Mesh>
bool has_half_range(const MeshBatch<Mesh>& meshes) {
  return meshes.geometry.far_depth == 0;
}

template <class Mesh>
Layout layout_of(const MeshBatch<Mesh>& meshes, int images) {
  return {images, static_cast<int>(meshes.geometry.most_vertices()),
          static_cast<int>(meshes.geometry.most_triangles()),
          meshes.behind.exists() ? meshes.size.offset(meshes.size.height, 0) : 0};
}

template <class Mesh>
int images_per_slice(const Lease& lease, const MeshBatch<Mesh>& meshes) {
  const Layout one = layout_of(meshes, 1);
  const int64_t bytes =
      one.bytes() + one.peeled_bytes() +
      Target::bytes_for({1, meshes.size.height, meshes.size.width}, lease.device());
  const int64_t countable = kernels::kMostTriangles / std::max({one.vertices, one.triangles, 1});
  if (Mesh::kIsPlaced && countable == 0) {
    throw Error(Code::kInvalidArgument, "engine=\"gl\" draws at most ", kernels::kMostTriangles,
                " triangles and vertices in an image; use engine=\"compute\"");
  }
  const int64_t peelable = lease.limits().storage_bytes / std::max<int64_t>(one.peeled_bytes(), 1);
  if (peelable == 0) {
    throw Error(Code::kInvalidArgument, "with behind=, this GL driver takes ",
                lease.limits().storage_bytes / sizeof(kernels::PeeledPixel),
                " pixels an image, got ", one.peeled_pixels, "; render the image in tiles");
  }
  return lease.images_per_slice(meshes.images, bytes,
                                std::min<int64_t>({countable, peelable, lease.limits().layers}));
}

template <class Mesh>
void stage(Lease& lease, const MeshBatch<Mesh>& slice, Buffer& buffer) {
  const Layout layout = layout_of(slice, slice.images);
  if (layout.is_empty()) return;
  auto* data = static_cast<char*>(lease.write(buffer, layout.bytes()));
  launch(lease.device(), {std::max(layout.vertices, layout.triangles), 1, slice.images},
         kernels::StageMesh<Mesh>{
             slice.geometry,
             slice.size,
             slice.cull,
             {reinterpret_cast<Vector4*>(data), layout.vertices},
             {reinterpret_cast<Corners*>(data + layout.triangles_offset()), layout.triangles}});
}

void stage_layer(Lease& lease, const MeshBatch<kernels::Geometry>& slice, Buffer& peeled) {
  const Layout layout = layout_of(slice, slice.images);
  auto* data = static_cast<kernels::PeeledPixel*>(lease.write(peeled, layout.peeled_bytes()));
  launch(lease.device(), {slice.size.width, slice.size.height, slice.images},
         kernels::StagePeeledLayer{
             slice.geometry, slice.size, slice.behind, kFarDepth, {data, layout.peeled_pixels}});
}

void draw_triangles(const Layout& layout) {
  draw_elements(GL_TRIANGLES, 3 * layout.images * layout.triangles, layout.triangles_offset());
}

// Has GL find its own depths for the layer, and leaves the program set to draw behind them.
void measure_layer(kernels::ImageSize size, const Layout& layout, const Buffer& peeled) {
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, peeled.name(), 0, layout.peeled_bytes());
  glUniform1ui(1, layout.triangles);
  glUniform2ui(2, size.width, size.height);
  glUniform1i(3, true);
  draw_triangles(layout);
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  glUniform1i(3, false);
}

template <class Mesh>
void draw(const MeshBatch<Mesh>& slice, const Program& program, const Buffer& buffer,
          const Buffer* peeled, Target& target) {
  const GLuint zero[4] = {};
  const GLfloat farthest = has_half_range(slice) ? 0 : 1;
  target.bind();
  glClearBufferuiv(GL_COLOR, 0, zero);
  glClearBufferfv(GL_DEPTH, 0, &farthest);
  const Layout layout = layout_of(slice, slice.images);
  if (layout.is_empty()) return;

  // Triangles are drawn in order, so at equal depth the lowest index stays. The far plane maps to
  // just under 1, so that it is nearer than the cleared depth.
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(has_half_range(slice) ? GL_GREATER : GL_LESS);
  glDepthRange(0, has_half_range(slice) ? 1 : kFarDepth);

  program.use();
  glUniform1ui(0, layout.vertices);
  glBindBuffer(GL_ARRAY_BUFFER, buffer.name());
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer.name());
  glEnableVertexAttribArray(0);
  glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
  if (has_half_range(slice)) glUniform2ui(2, slice.size.width, slice.size.height);
  if (peeled) measure_layer(slice.size, layout, *peeled);

  set_culling(slice.cull);
  draw_triangles(layout);
}

}  // namespace

void set_culling(kernels::Cull cull) {
  glFrontFace(GL_CW);
  glCullFace(cull == kernels::Cull::kFront ? GL_FRONT : GL_BACK);
  if (cull != kernels::Cull::kNone) glEnable(GL_CULL_FACE);
}

template <class Mesh, class Writer>
void rasterize_with_gl(const Device& device, const MeshBatch<Mesh>& meshes, const Writer& writer) {
  run(device, [&](Lease& lease) {
    const kernels::ImageSize size = meshes.size;
    const int step = images_per_slice(lease, meshes);
    const bool is_half = has_half_range(meshes);
    const Program& program = lease.program(is_half                  ? kIdsByNearness
                                           : meshes.behind.exists() ? kPeeledIds
                                                                    : kTriangleIds);
    Target& target =
        lease.target({step, size.height, size.width,
                      is_half ? Target::Format::kIdsWithFloatDepth : Target::Format::kIds});
    const Layout layout = layout_of(meshes, step);
    Buffer& buffer = lease.buffer(layout.bytes());
    Buffer* peeled = meshes.behind.exists() ? &lease.buffer(layout.peeled_bytes()) : nullptr;
    for (int first = 0; first < meshes.images;) {
      const MeshBatch<Mesh> slice = meshes.slice(first, step);
      stage(lease, slice, buffer);
      if constexpr (!Mesh::kIsPlaced) {
        if (peeled) stage_layer(lease, slice, *peeled);
      }
      lease.draw([&] { draw(slice, program, buffer, peeled, target); });
      launch(device, {size.width, size.height, slice.images},
             kernels::ResolveDrawn<Writer>{lease.read(target, slice.images),
                                           slice.geometry.most_triangles(), writer.from(first)});
      first += slice.images;
    }
  });
}

template void rasterize_with_gl(const Device&, const MeshBatch<kernels::Geometry>&,
                                const kernels::FragmentWriter&);
template void rasterize_with_gl(const Device&, const MeshBatch<kernels::PlacedMeshes>&,
                                const kernels::IdWriter&);

}  // namespace glr::mesh
