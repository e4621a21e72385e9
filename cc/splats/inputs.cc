#include "cc/splats/inputs.h"

#include <cstddef>

#include "cc/op/limits.h"
#include "cc/op/radix_sort.h"

namespace glr::splats {

using kernels::Batch;
using kernels::Keyed;

namespace {

constexpr int64_t kMostRoom = 1 << 30;

// All of one image's lists, except the entries of its cells.
int64_t fixed_bytes(int gaussians) {
  return sizeof(own::ListHeader) + gaussians * int64_t{sizeof(own::Splat) + sizeof(Keyed)};
}

template <class Element>
Batch<Element> array_at(void* start, int64_t bytes_of_image) {
  return Batch<Element>::with_byte_stride(static_cast<Element*>(start), bytes_of_image);
}

own::Lists lay_out(void* memory, int64_t bytes, int gaussians) {
  auto* header = static_cast<own::ListHeader*>(memory);
  auto* splats = reinterpret_cast<own::Splat*>(header + 1);
  const int64_t room = (bytes - fixed_bytes(gaussians)) / int64_t{sizeof(Keyed)};
  return {gaussians, static_cast<int>(room), array_at<own::ListHeader>(header, bytes),
          array_at<own::Splat>(splats, bytes), array_at<Keyed>(splats + gaussians, bytes)};
}

}  // namespace

void SplatInputs::check() const {
  op::check_size(image_size());
  if (extent("N") > op::kMostGaussians) {
    throw Error(Code::kInvalidArgument, "splats may hold at most ", op::kMostGaussians,
                " Gaussians, got ", extent("N"));
  }
  const int terms = extent("K");
  const bool is_square = terms == 1 || terms == 4 || terms == 9 || terms == own::kMostHarmonics;
  if (harmonics.get() ? !is_square || extent("C") != 3 : terms != 1) {
    throw Error(Code::kInvalidArgument,
                "harmonics must have shape [B, N, K, 3] with K = 1, 4, 9 or 16, got ",
                op::to_string(colors.shape));
  }
  if (extent("L") > 1 || extent("D") > 1)
    throw Error(Code::kInvalidArgument, "a depth must have one channel");
}

own::Gaussians SplatInputs::gaussians() const {
  return {extent("N"),
          extent("C"),
          harmonics.get() ? extent("K") : 0,
          antialias.get(),
          means.batch<kernels::Vector3>(),
          scales.batch<kernels::Vector3>(),
          rotations.batch<kernels::Vector4>(),
          opacities.batch(),
          colors.batch(),
          view.batch<kernels::Rows<4>>(),
          projection.batch<kernels::Rows<4>>()};
}

std::optional<own::Lists> SplatInputs::lists_in(const op::Argument& state) const {
  const int64_t bytes = state.shape.back() * state.type.bytes;
  // The sort borrows the cells' room.
  const int64_t least = fixed_bytes(extent("N")) + extent("N") * int64_t{sizeof(Keyed)};
  if (bytes < least || bytes > least + kMostRoom * int64_t{sizeof(Keyed)} || bytes % 16 != 0 ||
      state.images != extent("B"))
    return std::nullopt;
  return lay_out(state.data, bytes, extent("N"));
}

own::Lists SplatInputs::lists_in_scratch(const Device& device) const {
  const int64_t room = 3 * int64_t{extent("N")} + int64_t{extent("H")} * extent("W") / 8;
  const int64_t bytes = (fixed_bytes(extent("N")) + room * int64_t{sizeof(Keyed)} + 15) / 16 * 16;
  return lay_out(scratch(device, extent("B") * bytes), bytes, extent("N"));
}

void SplatInputs::fill(const Device& device, const own::Lists& lists) const {
  const int images = extent("B"), count = lists.gaussians;
  const own::Tiling tiling(image_size());
  const Batch<Keyed> cells{lists.entries.data + count, lists.entries.stride()};
  const auto in_headers = [&](size_t offset) {
    return array_at<uint32_t>(reinterpret_cast<char*>(lists.headers.data) + offset,
                              lists.entries.stride() * sizeof(Keyed));
  };
  const Batch<const uint32_t> listed = in_headers(offsetof(own::ListHeader, listed));

  launch(device, {count, 1, images}, own::ProjectSplats{gaussians(), tiling, lists});
  const kernels::BinCounts bins = bin_counts(*this, device, images, count);
  const auto seen = radix_sort(*this, device, images, count, bins, lists.entries, cells);
  launch(device, {std::max(count, 1), 1, images}, own::AttachBoxes{lists, seen});

  const kernels::Grid chunks{bins.chunks, 1, images};
  const Batch<uint32_t> entries = scratch<uint32_t>(device, images, bins.chunks);
  launch_teams(device, chunks, own::CountCells{{{lists.entries, seen, tiling}, bins}, entries});
  launch_teams(device, {1, 1, images}, own::ChooseListed{lists, bins, entries});
  op::scan_bins(device, images, bins, listed);
  launch_teams(device, chunks,
               own::FillCells{{lists.entries, listed, tiling},
                              bins,
                              cells,
                              in_headers(offsetof(own::ListHeader, starts))});
}

}  // namespace glr::splats
