// The textures of one call: their mip maps, and the way back from those to their gradients.
#pragma once

#include <vector>

#include "cc/op/sum_pool.h"
#include "cuda_kernels/textures/pyramid.h"

namespace glr::textures {

// A texture as an operation's tensors.
struct Source {
  const op::Argument* texels;  // Floats or bytes, ending in rows, columns and channels.
  int64_t images;
  int planes;
  bool is_srgb;
  bool has_mip_maps;
  const op::Argument* mip_maps;  // From the operation MipMaps, or null to make them here.
  const op::Argument* gradient;  // Null if it is not wanted.

  kernels::PyramidShape shape() const;

  // Throws unless kernels can read it.
  void check() const;
};

class Pyramids {
 public:
  // Takes one block of scratch memory, unless `room` is given for the only source's mip maps.
  Pyramids(const op::Operation& operation, const Device& device, std::vector<Source> sources,
           op::SumPool* pool = nullptr, float* room = nullptr);

  const kernels::Pyramid& operator[](size_t index) const { return pyramids_[index]; }
  size_t size() const { return pyramids_.size(); }

  void make_mip_maps() const;

  // After all lookups have added to the pool.
  void write_gradients(const op::SumPool& pool) const;

 private:
  Device device_;
  std::vector<Source> sources_;
  std::vector<kernels::Pyramid> pyramids_;
};

}  // namespace glr::textures
