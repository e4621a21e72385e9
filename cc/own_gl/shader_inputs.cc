#include "cc/own_gl/shader_inputs.h"

#include "cuda_kernels/own_gl/stage_shader.h"

namespace glr::own_gl {

using namespace gl;

namespace {

// The coarsest that GL may demand of a uniform block's offset.
int64_t aligned(int64_t bytes) { return (bytes + 255) / 256 * 256; }

const ShaderInput& input_for(const ShaderJob& job, const Variable& variable, Role role) {
  for (const ShaderInput& input : job.inputs) {
    if (input.role == role && input.name == variable.name) return input;
  }
  const char* kind = std::array{"", "attribute", "uniform", "texture"}[static_cast<int>(role)];
  throw Error(Code::kInvalidArgument, "the ", kind, " '", variable.name,
              "' is used but was not given; add it to ", kind, "s");
}

std::string describe(Element element, std::array<int, 3> shape) {
  return concatenate(name_of(element), " [", shape[0], ", ", shape[1], ", ", shape[2], "]");
}

void check_fit(const char* kind, const ShaderInput& input, Element element,
               std::array<int, 3> shape, const char* axes) {
  if (input.element == element && input.shape == shape) return;
  throw Error(Code::kInvalidArgument, "the ", kind, " '", input.name, "' must be ",
              describe(element, shape), " as ", axes, ", got ",
              describe(input.element, input.shape));
}

void check_texture(const ShaderInput& input, const Limits& limits) {
  const auto [height, width, channels] = input.shape;
  if (input.element <= Element::kUint8 && std::min({height, width, channels}) > 0 &&
      channels <= 4 && std::max(height, width) <= limits.side) {
    return;
  }
  throw Error(Code::kInvalidArgument, "the texture '", input.name, "' must have 1 to ", limits.side,
              " texels a side, and 1 to 4 channels of uint8, float16 or float32, got ",
              describe(input.element, input.shape));
}

ImageArray::Shape array_for(const ShaderInput& texture, int images) {
  return {texture.is_shared() ? 1 : images, texture.shape[0], texture.shape[1],
          format_of(texture.shape[2], bytes_of(texture.element)),
          texture.filter == Filter::kMipMaps};
}

void set_sampling(GLuint sampler, const ShaderInput& input) {
  constexpr GLint kFilters[] = {GL_LINEAR, GL_NEAREST, GL_LINEAR_MIPMAP_LINEAR};
  constexpr GLint kWraps[] = {GL_CLAMP_TO_EDGE, GL_REPEAT, GL_MIRRORED_REPEAT, GL_CLAMP_TO_BORDER};
  glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, kFilters[static_cast<int>(input.filter)]);
  glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER,
                      input.filter == Filter::kNearest ? GL_NEAREST : GL_LINEAR);
  for (const GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T}) {
    glSamplerParameteri(sampler, axis, kWraps[static_cast<int>(input.wrap)]);
  }
}

}  // namespace

ShaderInputs::ShaderInputs(const ShaderJob& job, const UserProgram& program, const Limits& limits)
    : job_(job),
      program_(program),
      indices_{int64_t{4} * job.primitive_count * job.corners, job.indices.stride() == 0} {
  for (const int bytes : program.block_bytes) blocks_.push_back({aligned(bytes)});
  for (const Variable& variable : program.attributes) {
    const ShaderInput& input = input_for(job, variable, Role::kAttribute);
    // GL completes a vec4 with (0, 0, 0, 1).
    const int components = variable.rows == 4 ? std::clamp(input.shape[2], 1, 4) : variable.rows;
    check_fit("attribute", input, variable.element, {1, job.vertex_count, components},
              "[1, vertices, components]");
    bound_.push_back(
        {variable, input, {int64_t{4} * job.vertex_count * components, input.is_shared()}});
  }
  for (const Variable& variable : program.uniforms) {
    const ShaderInput& input =
        input_for(job, variable, variable.is_sampler ? Role::kTexture : Role::kUniform);
    if (variable.is_sampler) {
      check_texture(input, limits);
    } else if (variable.block < 0) {
      throw Error(Code::kInvalidArgument, "the uniform '", variable.name,
                  "' cannot take a tensor; declare it plainly, and not through a macro");
    } else {
      check_fit("uniform", input, variable.element,
                {variable.count, variable.rows, variable.columns}, "[elements, rows, columns]");
      blocks_.at(variable.block).is_shared &= input.is_shared();
    }
    bound_.push_back({variable, input, {0, input.is_shared()}});
  }
}

int64_t ShaderInputs::lay_out(int images) {
  int64_t bytes = 0;
  const auto place = [&](Region& region) {
    region.offset = bytes;
    bytes += aligned(region.bytes_each + (images - 1) * region.stride());
  };
  for (Region& block : blocks_) place(block);
  for (Bound& bound : bound_) place(bound.region);
  place(indices_);
  return bytes;
}

int64_t ShaderInputs::bytes_each(const Device& device) {
  int64_t bytes = (lay_out(257) - lay_out(1)) / 256;
  for (const Bound& bound : bound_) {
    if (bound.input.role != Role::kTexture || bound.input.is_shared()) continue;
    bytes += ImageArray::bytes_for(array_for(bound.input, 1), device);
  }
  return bytes;
}

void ShaderInputs::acquire(Lease& lease, int images) {
  bytes_ = lay_out(images);
  if (bytes_ > 0) buffer_ = &lease.buffer(bytes_);
  for (Bound& bound : bound_) {
    const ShaderInput& input = bound.input;
    if (input.role != Role::kTexture) continue;
    bound.images = &lease.acquire<ImageArray>(array_for(input, images));
    set_sampling(bound.images->sampler(), input);
  }
}

void ShaderInputs::stage(Lease& lease, int first, int images) const {
  auto* staged = buffer_ ? static_cast<char*>(lease.write(*buffer_, bytes_)) : nullptr;
  for (const Bound& bound : bound_) {
    bound.images ? stage_texture(lease, bound, first, images)
                 : stage(lease.device(), bound, staged, first, images);
  }
  if (indices_.bytes_each == 0) return;
  launch(lease.device(), {job_.primitive_count, 1, indices_.is_shared ? 1 : images},
         kernels::StageIndices{
             job_.indices.from(first),
             job_.corners,
             static_cast<uint32_t>(job_.vertex_count),
             {reinterpret_cast<uint32_t*>(staged + indices_.offset), indices_.stride() / 4},
             job_.bad_index});
}

void ShaderInputs::stage_texture(Lease& lease, const Bound& bound, int first, int images) const {
  const ShaderInput& input = bound.input;
  const auto [height, width, channels] = input.shape;
  if (input.is_shared()) images = 1;
  launch(lease.device(), {width, height, images},
         kernels::StageTexels{input.data[first],
                              {height, width},
                              channels,
                              bytes_of(input.element),
                              lease.write(*bound.images, images)});
}

void ShaderInputs::stage(const Device& device, const Bound& bound, char* staged, int first,
                         int images) const {
  const ShaderInput& input = bound.input;
  const Variable& variable = bound.variable;
  const Region& region = input.role == Role::kUniform ? blocks_[variable.block] : bound.region;
  const char* from = input.data[first];
  char* to = staged + region.offset;
  if (region.is_shared) images = 1;
  if (input.role == Role::kUniform) {
    launch(device, {variable.rows * variable.columns, variable.count, images},
           kernels::StageUniform{{reinterpret_cast<const uint32_t*>(from), input.data.stride() / 4},
                                 variable.rows,
                                 variable.columns,
                                 {to + variable.offset, region.stride()},
                                 variable.element_stride,
                                 variable.row_stride,
                                 variable.column_stride});
  } else {
    copy(device, to, from, images * region.bytes_each);
  }
}

void ShaderInputs::bind(GLuint vertex_array, int image) const {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    glBindBufferRange(GL_UNIFORM_BUFFER, block, buffer_->name(), blocks_[block].at(image),
                      program_.block_bytes[block]);
  }
  if (buffer_ && vertex_array) glVertexArrayElementBuffer(vertex_array, buffer_->name());
  for (const Bound& bound : bound_) {
    if (image == 0 || !bound.region.is_shared) bind(bound, vertex_array, image);
  }
}

void ShaderInputs::bind(const Bound& bound, GLuint vertex_array, int image) const {
  const ShaderInput& input = bound.input;
  const int location = bound.variable.location;
  if (input.role == Role::kAttribute && buffer_) {
    const int components = input.shape[2];
    glEnableVertexArrayAttrib(vertex_array, location);
    if (input.element == Element::kFloat32) {
      glVertexArrayAttribFormat(vertex_array, location, components, GL_FLOAT, GL_FALSE, 0);
    } else {
      glVertexArrayAttribIFormat(vertex_array, location, components,
                                 input.element == Element::kInt32 ? GL_INT : GL_UNSIGNED_INT, 0);
    }
    glVertexArrayVertexBuffer(vertex_array, location, buffer_->name(), bound.region.at(image),
                              4 * components);
  } else if (input.role == Role::kTexture) {
    bound.images->bind(location, image);
  }
}

}  // namespace glr::own_gl
