// The `compute` engine for 2D scenes: takes some images of a built scene through their steps.
//
// Plain shapes need one kernel. A sheet or a union is painted on layers of its own, and then laid
// over what is below. Only the tiles that it touches are read or written.
#pragma once

#include "cc/op/arguments.h"
#include "cc/shapes/steps.h"
#include "cuda_kernels/shapes/paint/layers.h"
#include "cuda_kernels/shapes/paint/paint.h"
#include "cuda_kernels/shapes/paint/union.h"

namespace glr::shapes {

// Consecutive steps.
struct Steps {
  const Step *first, *last;

  Steps(const std::vector<Step>& all) : first(all.data()), last(all.data() + all.size()) {}
  Steps(const Step* first, const Step* last) : first(first), last(last) {}

  const Step* begin() const { return first; }
  const Step* end() const { return last; }
};

class Painter {
 public:
  // `canvas` has the background of the first of these images.
  Painter(const op::Operation& operation, const Device& device, const kernels::Scene& scene,
          const kernels::Canvas& canvas, int first_image, int images);

  void paint(const std::vector<Step>& steps, kernels::Picture picture) const;

 protected:
  // Only a sheet's has an alpha.
  struct Layer {
    kernels::Batch<float> color, alpha;
    int channels;
  };

  // Launches Kernel<Tiling, has_ramps>{scene, canvas, channels at a time, rest...}.
  template <template <class, bool> class Kernel, class... Rest>
  void launch_tiles(bool has_ramps, const kernels::Canvas& canvas, const Rest&... rest) const {
    using kernels::GpuTiling, kernels::HostTiling;
    if (!device_.is_gpu())
      return launch_tiling<Kernel<HostTiling, true>, HostTiling>(canvas, rest...);
    if (has_ramps) return launch_tiling<Kernel<GpuTiling, true>, GpuTiling>(canvas, rest...);
    launch_tiling<Kernel<GpuTiling, false>, GpuTiling>(canvas, rest...);
  }

  // The same for Kernel<Tiling>{arguments...}, with a team for each tile and each of `channels`.
  template <template <class> class Kernel, class... Arguments>
  void launch_union(int channels, const Arguments&... arguments) const {
    const kernels::Grid grid = {tiles_.x * channels, tiles_.y, tiles_.z};
    if (device_.is_gpu()) {
      using OnGpu = Kernel<kernels::GpuTiling>;
      return launch_teams_on_gpu(device_, grid, OnGpu{arguments...},
                                 sizeof(typename OnGpu::Memory));
    }
    using OnHost = Kernel<kernels::HostTiling>;
    launch_teams_on_host(grid, OnHost{arguments...}, sizeof(typename OnHost::Memory));
  }

  kernels::Batch<float> new_plane(int channels) const;
  kernels::Batch<float> new_clear_plane(int channels, kernels::ShapeRange shapes) const;
  kernels::Batch<float> new_background() const;
  void copy_plane(kernels::Batch<float> from, kernels::Batch<float> to, int channels,
                  kernels::ShapeRange shapes) const;
  kernels::Strided<float> as_image(kernels::Batch<float> plane, int channels) const;
  kernels::Canvas in_place(const Step& step, kernels::Plane plane, kernels::Batch<float> values,
                           int channels) const;
  kernels::UnionCanvas union_canvas(const Step& step, const kernels::LayOver& laying) const;

  void paint(Steps steps, const Layer& layer) const;

  // Paints the step's own layers, in new scratch memory. The result lays them over `below`.
  kernels::LayOver prepare(const Step& step, const Layer& below) const;

  const op::Operation& operation_;
  Device device_;
  kernels::Scene scene_;
  kernels::Canvas canvas_;
  int first_image_;
  kernels::Grid tiles_;

 private:
  // In as few ranges of channels as fit into a team's memory.
  template <class Kernel, class Tiling, class... Rest>
  void launch_tiling(const kernels::Canvas& canvas, const Rest&... rest) const {
    constexpr int kFixed = Kernel::kFixedBytes, kEach = Kernel::kBytesPerChannel;
    const auto divide = [&](int by) { return (canvas.channels - 1) / by + 1; };
    const int channels = divide(divide((Tiling::kBytes - kFixed) / kEach));
    const kernels::ChannelRanges ranges = {divide(channels), channels};
    const kernels::Grid grid{tiles_.x * ranges.count, tiles_.y, tiles_.z};
    const Kernel kernel{scene_, canvas, ranges, rest...};
    if constexpr (std::is_same_v<Tiling, kernels::GpuTiling>) {
      launch_teams_on_gpu(device_, grid, kernel, kFixed + channels * kEach);
    } else {
      launch_teams_on_host(grid, kernel, kFixed + channels * kEach);
    }
  }

  void paint_plane(const Step& step, kernels::Plane plane, kernels::Batch<float> values,
                   int channels) const;
};

}  // namespace glr::shapes
