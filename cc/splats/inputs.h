// The arguments that RenderSplats and its gradient share, and the lists that both walk.
#pragma once

#include "cc/op/arguments.h"
#include "cuda_kernels/splats/projection.h"
#include "cuda_kernels/splats/walk.h"

namespace glr::splats {

namespace own = kernels::splats;

struct SplatInputs : op::Operation {
  op::Input<float> means{this, "means", "B N 3"};
  op::Input<float> scales{this, "scales", "B N 3"};
  op::Input<float> rotations{this, "rotations", "B N 4"};
  op::Input<float> opacities{this, "opacities", "B N"};
  op::Input<float> colors{this, "colors", "B N K C"};  // K is 1 unless they are harmonics.
  op::Input<float> view{this, "view", "B 4 4"};
  op::Input<float> projection{this, "projection", "B 4 4"};
  op::Input<float> depth_limit{this, "depth_limit", "B H W L"};  // L is 0 for none.
  op::Choice<bool> harmonics{this, "harmonics", {"false", "true"}};
  op::Choice<bool> antialias{this, "antialias", {"false", "true"}};

  void check() const override;

  bool is_wide() const { return extent("C") > own::kNarrowChannels; }

  own::Gaussians gaussians() const;

  // The lists in a state, if it has room for them. Any other state is ignored, so their layout can
  // change without breaking the models that have stored its size.
  std::optional<own::Lists> lists_in(const op::Argument& state) const;

  own::Lists lists_in_scratch(const Device& device) const;

  // Projects, sorts and deals out the Gaussians.
  void fill(const Device& device, const own::Lists& lists) const;

  template <int kQuads>
  own::Blending<kQuads> blending(const own::Lists& lists) const {
    return {own::Tiling(image_size()), lists, extent("C"), colors.batch(),
            extent("L") ? depth_limit.batch() : kernels::Batch<const float>{}};
  }

  template <class Kernel>
  void launch_on_tiles(const Device& device, int images, const Kernel& kernel) const {
    kernels::Grid grid = kernels::tiles_of({extent("W"), extent("H"), images}, own::kTileSide);
    grid.x *= kernel.pass.groups();
    launch_teams(device, grid, kernel);
  }
};

}  // namespace glr::splats
