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

TexelFormat format_of(int channels, int element_bytes) {
  constexpr GLenum kInternal[3][3] = {
      {GL_R8, GL_RG8, GL_RGBA8}, {GL_R16F, GL_RG16F, GL_RGBA16F}, {GL_R32F, GL_RG32F, GL_RGBA32F}};
  constexpr GLenum kChannels[] = {GL_RED, GL_RG, GL_RGBA};
  constexpr GLenum kTypes[] = {GL_UNSIGNED_BYTE, GL_HALF_FLOAT, GL_FLOAT};
  const int type = element_bytes / 2, width = std::min(channels - 1, 2);
  return {kInternal[type][width], kChannels[width], kTypes[type], element_bytes << width};
}

void read_back(GLuint texture, const TexelFormat& format, int layers, kernels::ImageSize size,
               void* to) {
  // GL takes a byte count as an int, so the rows are read in bands that fit one.
  const int row_bytes = size.width * format.bytes, band = (1 << 30) / row_bytes;
  char* next = static_cast<char*>(to);
  for (int layer = 0; layer < layers; ++layer) {
    for (int row = 0; row < size.height; row += band) {
      const int rows = std::min(band, size.height - row);
      glGetTextureSubImage(texture, 0, 0, row, layer, size.width, rows, 1, format.channels,
                           format.type, rows * row_bytes, next);
      next += rows * row_bytes;
    }
  }
  check("reading pixels back");
  counters.host_copy_bytes += next - static_cast<char*>(to);
}

TexelFormat Target::texel_format(Format format) {
  constexpr TexelFormat kFormats[] = {{GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, 4},
                                      {GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, 4},
                                      {GL_RGBA32F, GL_RGBA, GL_FLOAT, 16},
                                      {GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, 16},
                                      {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16}};
  return kFormats[static_cast<int>(format)];
}

int64_t Target::bytes_for(const Shape& shape, const Device& device) {
  // The host also holds the copy that is read back.
  const int64_t words = shape.words() * (device.is_gpu() ? 1 : 2) + shape.has_ids();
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
  if (shape.format == Format::kInts || shape.format == Format::kUnsignedInts) {
    // With any other filter an integer texture is incomplete, and imageStore does nothing.
    glTextureParameteri(name(), GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(name(), GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  // A float depth buffer draws a tenth slower, and in the full range z / w has barely more bits.
  if (shape.format == Format::kIds) attach(depth_, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
  if (shape.format == Format::kIdsWithFloatDepth)
    attach(depth_, GL_DEPTH_COMPONENT32F, GL_DEPTH_ATTACHMENT);
  check_complete(framebuffer_.name());
  if (device.is_gpu()) {
    registration_ = cuda::Registration::of_texture(color_.name(), GL_TEXTURE_2D_ARRAY);
  } else {
    copy_on_host_.resize(size_t{1} * shape.words() * shape.layers * shape.height * shape.width);
    host_pixels_ = {copy_on_host_.data(), {shape.height, shape.width}};
  }
  ++counters.targets_created;
}

void Target::bind() {
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_.name());
  glViewport(0, 0, shape_.width, shape_.height);
}

kernels::Surface Target::open(int layers) {
  if (registration_) return {registration_->surface()};
  read_back(name(), texel_format(shape_.format), layers, {shape_.height, shape_.width},
            copy_on_host_.data());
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
