#include "cc/own_gl/image_array.h"

namespace glr::own_gl {

using namespace gl;

namespace {

int64_t layer_bytes(const ImageArray::Shape& shape) {
  return int64_t{shape.format.bytes} * shape.height * shape.width;
}

}  // namespace

int64_t ImageArray::bytes_for(const Shape& shape, const Device& device) {
  // The host also holds the copy that is uploaded.
  const int thirds = 3 + shape.has_mip_maps + 3 * !device.is_gpu();
  return shape.layers * layer_bytes(shape) * thirds / 3;
}

ImageArray::ImageArray(const Shape& shape, const Device& device)
    : Resource(bytes_for(shape, device)), shape_(shape), views_(shape.layers) {
  int levels = 1;
  while (shape.has_mip_maps && std::max(shape.height, shape.width) >> levels) ++levels;
  glTextureStorage3D(array_.name(), levels, shape.format.internal, shape.width, shape.height,
                     shape.layers);
  check("creating a texture");
  if (device.is_gpu()) {
    registration_ = cuda::Registration::of_texture(array_.name(), GL_TEXTURE_2D_ARRAY);
  } else {
    staged_.resize(shape.layers * layer_bytes(shape));
    host_pixels_ = {staged_.data(), {shape.height, shape.width}};
  }
  for (int layer = 0; layer < shape.layers; ++layer) {
    glTextureView(views_[layer].texture.name(), GL_TEXTURE_2D, array_.name(), shape.format.internal,
                  0, levels, layer, 1);
  }
  check("creating a texture");
}

kernels::Surface ImageArray::open(int layers) {
  if (registration_) return {registration_->surface()};
  open_layers_ = layers;
  return {reinterpret_cast<uint64_t>(&host_pixels_)};
}

void ImageArray::close_on_host() {
  if (open_layers_ == 0) return;
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  check("uploading a texture");
  glTextureSubImage3D(array_.name(), 0, 0, 0, 0, shape_.width, shape_.height, open_layers_,
                      shape_.format.channels, shape_.format.type, staged_.data());
  check("uploading a texture");
  counters.host_copy_bytes += open_layers_ * layer_bytes(shape_);
  open_layers_ = 0;
}

void ImageArray::bind(int unit, int layer) const {
  if (layer == 0 && shape_.has_mip_maps) glGenerateTextureMipmap(array_.name());
  glBindTextureUnit(unit, views_[layer].texture.name());
  glBindSampler(unit, sampler());
}

}  // namespace glr::own_gl
