#include "cc/gl/resources.h"

namespace glr::gl {

Buffer::Shape Buffer::shape_holding(int64_t bytes) {
  int64_t step = 4096;
  while (8 * step <= bytes) step *= 2;
  return std::max<int64_t>((bytes + step - 1) / step, 1) * step;
}

Buffer::Buffer(Shape shape, const Device& device) : Resource(shape) {
  glNamedBufferStorage(name(), shape, nullptr, device.is_gpu() ? 0 : GL_MAP_WRITE_BIT);
  check("creating a vertex buffer");
  if (device.is_gpu())
    registration_ = cuda::Registration::of_buffer(name(), CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD);
}

void* Buffer::open(int64_t count) {
  if (registration_) return registration_->pointer();
  void* data =
      glMapNamedBufferRange(name(), 0, count, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT);
  check("mapping a vertex buffer");
  open_on_host_ = true;
  counters.host_copy_bytes += count;
  return data;
}

void Buffer::close_on_host() {
  if (!open_on_host_) return;
  open_on_host_ = false;
  if (!glUnmapNamedBuffer(name())) {
    throw Error(Code::kInternal, "GL lost the contents of a vertex buffer; call again");
  }
}

TexelFormat Target::texel_format(Format format) {
  constexpr TexelFormat kFormats[] = {{GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, 4},
                                      {GL_RGBA32F, GL_RGBA, GL_FLOAT, 16},
                                      {GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, 16},
                                      {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16}};
  return kFormats[static_cast<int>(format)];
}

int64_t Target::bytes_for(const Shape& shape, const Device& device) {
  // The host also holds the copy that is read back.
  const int64_t words = shape.words() * (device.is_gpu() ? 1 : 2) + (shape.format == Format::kIds);
  return 4 * words * shape.layers * shape.height * shape.width;
}

Target::Target(const Shape& shape, const Device& device)
    : Resource(bytes_for(shape, device)), shape_(shape) {
  const auto attach = [&](const Object& texture, GLenum format, GLenum attachment) {
    glTextureStorage3D(texture.name(), 1, format, shape.width, shape.height, shape.layers);
    check("creating a render target");
    glNamedFramebufferTexture(framebuffer_.name(), attachment, texture.name(), 0);
  };
  attach(color_, texel_format(shape.format).internal, GL_COLOR_ATTACHMENT0);
  // A float depth buffer draws a tenth slower, and z / w in float32 has barely more bits.
  if (shape.format == Format::kIds) attach(depth_, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
  check_complete(framebuffer_.name());
  if (device.is_gpu()) {
    registration_ = cuda::Registration::of_texture(color_.name(), GL_TEXTURE_2D_ARRAY);
  } else {
    read_back_.resize(size_t{1} * shape.words() * shape.layers * shape.height * shape.width);
    host_pixels_ = {read_back_.data(), {shape.height, shape.width}};
  }
  ++counters.targets_created;
}

void Target::bind() {
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_.name());
  glViewport(0, 0, shape_.width, shape_.height);
}

kernels::Surface Target::open(int layers) {
  if (registration_) return {registration_->surface()};
  // GL takes a byte count as an int, so the rows are read in bands that fit one.
  const int band_rows = std::min(shape_.height, (1 << 26) / shape_.width);
  const TexelFormat texels = texel_format(shape_.format);
  uint32_t* next = read_back_.data();
  for (int layer = 0; layer < layers; ++layer) {
    for (int row = 0; row < shape_.height; row += band_rows) {
      const int rows = std::min(band_rows, shape_.height - row),
                words = rows * shape_.width * shape_.words();
      glGetTextureSubImage(color_.name(), 0, 0, row, layer, shape_.width, rows, 1, texels.channels,
                           texels.type, 4 * words, next);
      next += words;
    }
  }
  check("reading pixels back");
  counters.host_copy_bytes += 4 * (next - read_back_.data());
  return {reinterpret_cast<uint64_t>(&host_pixels_)};
}

int64_t Texture::bytes_for(const Shape& shape, const Device&) {
  return int64_t{shape.format.bytes} * shape.samples * shape.height * shape.width;
}

Texture::Texture(const Shape& shape, const Device& device)
    : Resource(bytes_for(shape, device)),
      shape_(shape),
      texture_(Object::texture(shape.samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D)) {
  if (shape.samples > 1) {
    glTextureStorage2DMultisample(name(), shape.samples, shape.format.internal, shape.width,
                                  shape.height, GL_TRUE);
  } else {
    glTextureStorage2D(name(), 1, shape.format.internal, shape.width, shape.height);
  }
  check("creating a texture");
}

}  // namespace glr::gl
