#include "cc/shapes/gl_painter.h"

#include "cc/gl/lease.h"
#include "cc/gl/threads.h"
#include "cuda_kernels/shapes/paint/download_layers.h"
#include "embedded_shaders.h"

namespace glr::shapes {

using namespace gl;

namespace {

using kernels::layers_for;

constexpr ProgramSource kBackground{shaders::background_vert, shaders::background_frag,
                                    shaders::scene};
constexpr ProgramSource kShapes{shaders::shape_vert, shaders::shape_frag, shaders::scene};

// A shape's channels may start anywhere within a layer.
int quads_for(const ShapeRun& run, int channels) {
  return std::min(layers_for(run.most_channels + 3), layers_for(channels));
}

int64_t background_bytes(const kernels::Canvas& canvas, int images) {
  const int extents[] = {images, canvas.size.height, canvas.size.width, canvas.channels};
  int64_t count = 1;
  for (int axis = 0; axis < 4; ++axis)
    count += (extents[axis] - 1) * canvas.background.strides[axis];
  return 4 * count;
}

Target::Shape target_for(const kernels::Canvas& canvas, int images) {
  return {images * layers_for(canvas.channels), canvas.size.height, canvas.size.width,
          Target::Format::kColors};
}

int images_per_slice(const Lease& lease, const PaintJob& job) {
  const Target::Shape target = target_for(job.canvas, 1);
  const int64_t buffer = job.scene_bytes + background_bytes(job.canvas, 1);
  int64_t vertices = 1;
  for (const ShapeRun& run : job.runs) {
    vertices = std::max(vertices, int64_t{6} * run.count * quads_for(run, job.canvas.channels));
  }
  const int64_t possible =
      std::min<int64_t>({lease.limits().layers / target.layers,
                         lease.limits().storage_bytes / buffer, INT32_MAX / vertices});
  if (possible == 0) {
    throw Error(Code::kInvalidArgument, "this GL driver takes ", 4 * lease.limits().layers,
                " channels and ", lease.limits().storage_bytes >> 20,
                " MiB of outlines an image, got ", job.canvas.channels, " and ", buffer >> 20,
                " MiB; use engine=\"compute\"");
  }
  return lease.images_per_slice(job.images, buffer + Target::bytes_for(target, lease.device()),
                                std::min<int64_t>(possible, job.most_images));
}

// The locations are those of scene.glsl.
void use(const Program& program, const kernels::Canvas& canvas) {
  program.use();
  glUniform3i(5, canvas.size.width, canvas.size.height, layers_for(canvas.channels));
}

void draw_background(const Program& program, const SceneSlice& slice, int images) {
  const int64_t* strides = slice.canvas.background.strides;
  use(program, slice.canvas);
  glUniform2i(8, static_cast<int>(slice.scene_bytes / 4), slice.canvas.channels - 1);
  glUniform4i(9, static_cast<int>(strides[0]), static_cast<int>(strides[1]),
              static_cast<int>(strides[2]), static_cast<int>(strides[3]));
  draw_arrays(GL_TRIANGLES, 6 * images * layers_for(slice.canvas.channels));
}

// Where the shader says that the driver cut its loops short. Only Mesa does, for CPU tensors.
class LoopReport {
 public:
  LoopReport() {
    const GLint zero = 0;
    glNamedBufferStorage(buffer_.name(), sizeof zero, &zero, 0);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, buffer_.name());
  }

  void check() const {
    GLint was_cut_short = 0;
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glGetNamedBufferSubData(buffer_.name(), 0, sizeof was_cut_short, &was_cut_short);
    if (!was_cut_short) return;
    throw Error(Code::kInvalidArgument,
                "a shape has more edges in one row of pixels than this GL driver lets a shader "
                "read; use engine=\"compute\"");
  }

 private:
  Object buffer_ = Object::buffer();
};

void draw_shapes(const Program& program, const SceneSlice& slice, int images,
                 const std::vector<ShapeRun>& runs, const Device& device) {
  const kernels::Scene& scene = slice.scene;
  const auto locate = [&](const void* array, int element_bytes) {
    const auto* start = reinterpret_cast<const char*>(scene.places.data);
    return static_cast<int>((static_cast<const char*>(array) - start) / element_bytes);
  };
  use(program, slice.canvas);
  glUniform1i(0, static_cast<int>(scene.places.stride()));
  glUniform3i(1, locate(scene.shapes, 16), locate(scene.spans, 16), locate(scene.blocks, 16));
  glUniform1i(2, locate(scene.vertices, 8));
  glUniform1i(3, locate(scene.paints, 4));
  glUniform1i(6, slice.canvas.antialias);
  std::optional<LoopReport> report;
  if (!device.is_gpu()) report.emplace();
  glUniform1i(10, report.has_value());
  glEnable(GL_BLEND);
  glBlendFunc(GL_ONE, GL_SRC1_COLOR);
  for (const ShapeRun& run : runs) {
    const int quads = quads_for(run, slice.canvas.channels);
    glBlendEquation(run.is_max ? GL_MAX : GL_FUNC_ADD);
    glUniform3i(7, run.first, run.count, quads);
    draw_arrays(GL_TRIANGLES, 6 * images * run.count * quads);
  }
  if (report) report->check();
}

}  // namespace

void paint(const Device& device, const PaintJob& job) {
  run(device, [&](Lease& lease) {
    const kernels::Canvas& canvas = job.canvas;
    const int step = images_per_slice(lease, job);
    const Program &background = lease.program(kBackground), &shapes = lease.program(kShapes);
    Target& target = lease.target(target_for(canvas, step));
    Buffer& buffer = lease.buffer(step * job.scene_bytes + background_bytes(canvas, step));
    for (int first = 0; first < job.images;) {
      const int count = std::min(step, job.images - first);
      const SceneSlice slice = job.build(first, count);
      const int64_t extra = background_bytes(canvas, count), bytes = slice.scene_bytes + extra;
      auto* staged = static_cast<char*>(lease.write(buffer, bytes));
      copy(device, staged, slice.scene.places.data, slice.scene_bytes);
      copy(device, staged + slice.scene_bytes, slice.canvas.background.data, extra);
      lease.draw([&] {
        target.bind();
        for (int view = 0; view < 3; ++view) {
          glBindBufferRange(GL_SHADER_STORAGE_BUFFER, view, buffer.name(), 0, bytes);
        }
        draw_background(background, slice, count);
        draw_shapes(shapes, slice, count, job.runs, device);
      });
      const int layers = layers_for(canvas.channels);
      launch(device, {canvas.size.width * layers, canvas.size.height, count},
             kernels::DownloadLayers{lease.read(target, count * layers), canvas.size,
                                     canvas.channels, slice.picture});
      first += count;
    }
  });
}

}  // namespace glr::shapes
