// GL memory that kernels can reach: through CUDA interop on a GPU, through a copy on the host.
#pragma once

#include <memory>
#include <vector>

#include "cc/base/counters.h"
#include "cc/cuda/interop.h"
#include "cc/device/device.h"
#include "cc/gl/objects.h"
#include "cuda_kernels/core/surface.h"

namespace glr::gl {

class Resource : Pinned {
 public:
  virtual ~Resource() = default;

  int64_t bytes() const { return bytes_.amount(); }

  // Null on the host, and for what GL alone uses.
  virtual cuda::Registration* registration() { return nullptr; }

  // Ends the host's access, so that GL may draw.
  virtual void close_on_host() {}

 protected:
  explicit Resource(int64_t bytes) : bytes_(counters.target_bytes, bytes) {}

 private:
  Tally bytes_;
};

// Kernels write it, and GL reads vertices and indices from it.
class Buffer final : public Resource {
 public:
  using Shape = int64_t;  // The capacity in bytes.

  // Rounds up by at most a quarter, so that meshes of similar sizes share a buffer.
  static Shape shape_holding(int64_t bytes);
  static int64_t bytes_for(Shape shape, const Device&) { return shape; }

  Buffer(Shape shape, const Device& device);

  Shape shape() const { return bytes(); }
  GLuint name() const { return buffer_.name(); }
  cuda::Registration* registration() override { return registration_.get(); }

  // Where a kernel writes the first `count` bytes. The rest becomes undefined.
  void* open(int64_t count);
  void close_on_host() override;

 private:
  Object buffer_ = Object::buffer();
  std::unique_ptr<cuda::Registration> registration_;
  bool open_on_host_ = false;
};

struct TexelFormat {
  GLenum internal;
  GLenum channels, type;  // As uploads and read-backs name it.
  int bytes;
};

// For uint8, float16 or float32, by their bytes. Three channels are stored as four.
TexelFormat format_of(int channels, int element_bytes);

inline constexpr TexelFormat kDepthAndStencil{GL_DEPTH24_STENCIL8, GL_DEPTH_STENCIL,
                                              GL_UNSIGNED_INT_24_8, 4};

// Copies the first layers of a texture into host memory, where rows have GL's pack alignment.
void read_back(GLuint texture, const TexelFormat& format, int layers, kernels::ImageSize size,
               void* to);

// Layers of pixels. GL draws into it, and kernels read it.
class Target final : public Resource {
 public:
  enum class Format {
    kIds,  // One uint32, with a depth buffer.
    kIdsWithFloatDepth,
    kColors,  // Four floats.
    kInts,
    kUnsignedInts,
  };

  struct Shape {
    int layers;
    int height;
    int width;
    Format format = Format::kIds;

    bool has_ids() const { return format == Format::kIds || format == Format::kIdsWithFloatDepth; }
    int words() const { return has_ids() ? 1 : 4; }

    bool operator==(const Shape& other) const {
      return layers == other.layers && height == other.height && width == other.width &&
             format == other.format;
    }
  };

  static TexelFormat texel_format(Format format);
  static int64_t bytes_for(const Shape& shape, const Device& device);

  Target(const Shape& shape, const Device& device);

  const Shape& shape() const { return shape_; }
  GLuint name() const { return color_.name(); }
  Object& object() { return color_; }
  cuda::Registration* registration() override { return registration_.get(); }

  // Binds it for drawing. Its pixels are undefined.
  void bind();

  // Where a kernel reads the first `layers` layers.
  kernels::Surface open(int layers);

 private:
  Shape shape_;
  Tally live_{counters.live_targets, 1};
  Object color_ = Object::texture(GL_TEXTURE_2D_ARRAY);
  Object depth_ = Object::texture(GL_TEXTURE_2D_ARRAY);
  Object framebuffer_ = Object::framebuffer();
  std::unique_ptr<cuda::Registration> registration_;
  std::vector<uint32_t> copy_on_host_;
  kernels::HostPixels host_pixels_{};
};

// One image that GL alone uses: as a depth buffer, or to hold several samples a pixel.
class Texture final : public Resource {
 public:
  struct Shape {
    int height;
    int width;
    TexelFormat format;
    int samples = 1;

    bool operator==(const Shape& other) const {
      return height == other.height && width == other.width &&
             format.internal == other.format.internal && samples == other.samples;
    }
  };

  static int64_t bytes_for(const Shape& shape, const Device&);

  Texture(const Shape& shape, const Device& device);

  const Shape& shape() const { return shape_; }
  GLuint name() const { return texture_.name(); }
  Object& object() { return texture_; }

 private:
  Shape shape_;
  Object texture_;
};

}  // namespace glr::gl
