// Images that kernels write and shaders sample.
#pragma once

#include <deque>

#include "cc/gl/resources.h"

namespace glr::own_gl {

// One array texture, so that a batch is registered once, with a 2D view of each layer. A kernel
// writes the texels in place: on a Hopper card, GL's own upload takes as long as a draw.
class ImageArray final : public gl::Resource {
 public:
  struct Shape {
    int layers;
    int height;
    int width;
    gl::TexelFormat format;
    bool has_mip_maps;

    bool operator==(const Shape& other) const {
      return layers == other.layers && height == other.height && width == other.width &&
             format.internal == other.format.internal && has_mip_maps == other.has_mip_maps;
    }
  };

  static int64_t bytes_for(const Shape& shape, const Device& device);

  ImageArray(const Shape& shape, const Device& device);

  const Shape& shape() const { return shape_; }
  GLuint sampler() const { return sampler_.name(); }
  cuda::Registration* registration() override { return registration_.get(); }

  // Where a kernel writes the first `layers` layers.
  kernels::Surface open(int layers);
  void close_on_host() override;

  // Layer 0 must come first, and makes the mip maps of all.
  void bind(int unit, int layer) const;

 private:
  struct View {
    gl::Object texture = gl::Object::texture_view();
  };

  Shape shape_;
  gl::Object array_ = gl::Object::texture(GL_TEXTURE_2D_ARRAY);
  gl::Object sampler_ = gl::Object::sampler();
  std::deque<View> views_;
  std::unique_ptr<cuda::Registration> registration_;
  std::vector<char> staged_;
  kernels::HostPixels host_pixels_{};
  int open_layers_ = 0;
};

}  // namespace glr::own_gl
