// Brings tensors to the variables of a user's program, through one GL buffer and the textures.
#pragma once

#include "cc/gl/lease.h"
#include "cc/own_gl/image_array.h"
#include "cc/own_gl/shader_job.h"

namespace glr::own_gl {

class ShaderInputs : Pinned {
 public:
  // Throws if a variable has no input, or one that does not fit it.
  ShaderInputs(const ShaderJob& job, const UserProgram& program, const gl::Limits& limits);

  // What each image of a slice adds to the buffer and the textures.
  int64_t bytes_each(const Device& device);

  void acquire(gl::Lease& lease, int images);
  void stage(gl::Lease& lease, int first, int images) const;

  // Sets the attributes and indices of `vertex_array`, the uniform blocks and the textures. A
  // slice's images must come in order. A compute shader has no vertex array, and passes 0.
  void bind(GLuint vertex_array, int image) const;
  int64_t index_offset(int image) const { return indices_.at(image); }

 private:
  // Part of the buffer: an array for each image of a slice, or one that they share.
  struct Region {
    int64_t bytes_each = 0;
    bool is_shared = true;
    int64_t offset = 0;

    int64_t stride() const { return is_shared ? 0 : bytes_each; }
    int64_t at(int image) const { return offset + image * stride(); }
  };

  struct Bound {
    const Variable& variable;
    const ShaderInput& input;
    Region region;
    ImageArray* images = nullptr;
  };

  // Places the regions for a slice of so many images, and returns their bytes.
  int64_t lay_out(int images);
  void stage_texture(gl::Lease& lease, const Bound& bound, int first, int images) const;
  void stage(const Device& device, const Bound& bound, char* staged, int first, int images) const;
  void bind(const Bound& bound, GLuint vertex_array, int image) const;

  const ShaderJob& job_;
  const UserProgram& program_;
  std::vector<Bound> bound_;
  std::vector<Region> blocks_;
  Region indices_;
  int64_t bytes_ = 0;
  gl::Buffer* buffer_ = nullptr;
};

}  // namespace glr::own_gl
