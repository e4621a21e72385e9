// Deals each image's items out into up to 256 bins, keeping their order. An item may go into any
// number of bins. Four such deals are a radix sort.
//
// The items are cut into chunks. One kernel counts what each chunk has for each bin, one scans
// those counts, and one writes the items. How many there are is known only on the device.
//
// A Dealer has count(image), items[image], and for_bins(item, visit).
#pragma once

#include "cuda_kernels/core/team.h"

namespace glr::kernels {

constexpr int kBins = 256;

struct alignas(8) Keyed {
  uint32_t key;
  uint32_t index;
};

// Calls visit(i, sum of the values before i) for each i below `count`, and returns the sum of all
// in the last lane. The neighbours share the work, and must all make the call.
template <class Sum, class Value, class Visit>
GLR_INLINE Sum scan(const Team& team, int count, const Value& value, const Visit& visit) {
  const int each = (count + Team::kNeighbours - 1) / Team::kNeighbours;
  const int first = team.lane() % Team::kNeighbours * each, end = least(first + each, count);
  Sum own = 0;
  for (int i = first; i < end; ++i) own += value(i);
  Sum before = team.running_total(own) - own;
  for (int i = first; i < end; ++i) {
    const Sum next = before + value(i);
    visit(i, before);
    before = next;
  }
  return before;
}

struct BinCounts {
  int chunks, chunk_size;
  Batch<uint32_t> table;   // [kBins][chunks]: counts, and after the scan the sums before each.
  Batch<uint32_t> totals;  // [kBins]

  GLR_INLINE uint32_t& at(int image, int bin, int chunk) const {
    return table[image][bin * chunks + chunk];
  }
};

// Grid: (chunks, 1, images).
template <class Dealer>
struct CountBins {
  struct Memory {
    uint32_t counts[kBins];
  };

  Dealer dealer;
  BinCounts bins;

  GLR_INLINE void operator()(const Team& team, int chunk, int, int image) const {
    uint32_t* counts = static_cast<Memory*>(team.memory)->counts;
    team.for_all<kBins>([&](int bin) { counts[bin] = 0; });
    team.sync();
    const int first = chunk * bins.chunk_size;
    team.for_each(least(bins.chunk_size, dealer.count(image) - first), [&](int i) {
      dealer.for_bins(dealer.items[image][first + i], [&](int bin) { Team::add(counts[bin], 1); });
    });
    team.sync();
    team.for_all<kBins>([&](int bin) { bins.at(image, bin, chunk) = counts[bin]; });
  }
};

// Grid: (kBins / kBinsOfTeam, 1, images).
struct ScanBins {
  static constexpr int kBinsOfTeam = kGpuTeamSize / 32;
  struct Memory {};

  BinCounts bins;
  Batch<const uint32_t> dealt;  // If not null, the chunks that start at or after it are left out.

  GLR_INLINE void operator()(const Team& team, int group, int, int image) const {
    const int chunks =
        dealt.data ? (*dealt[image] + bins.chunk_size - 1) / bins.chunk_size : bins.chunks;
    team.for_all<kBinsOfTeam * Team::kNeighbours>([&](int lane) {
      const int bin = group * kBinsOfTeam + lane / Team::kNeighbours;
      uint32_t* row = &bins.at(image, bin, 0);
      const uint32_t total = scan<uint32_t>(
          team, chunks, [&](int i) { return row[i]; }, [&](int i, uint32_t sum) { row[i] = sum; });
      if ((lane + 1) % Team::kNeighbours == 0) bins.totals[image][bin] = total;
    });
  }
};

// Gives each lane's item its places in its bins, in the order of the lanes.
class Places {
 public:
  uint32_t next[kBins];

#ifdef __CUDA_ARCH__
  template <class ForBins, class Put>
  GLR_INLINE void take(const Team& team, const ForBins& for_bins, const Put& put) {
    static_assert(kBins == Team::kSize);
    const int lane = team.lane(), warp = lane / 32;
    const uint32_t own = 1u << lane % 32;
    for (int bin = lane % 32; bin < kBins; bin += 32) lanes_[warp][bin] = 0;
    team.sync_neighbours();
    for_bins([&](int bin) { Team::set_bits(lanes_[warp][bin], own); });
    team.sync();
    uint32_t place = next[lane];
    for (int each = 0; each < kWarps; ++each) {
      firsts_[each][lane] = place;
      place += count_bits(lanes_[each][lane]);
    }
    next[lane] = place;
    team.sync();
    for_bins([&](int bin) { put(firsts_[warp][bin] + count_bits(lanes_[warp][bin] & (own - 1))); });
    team.sync_neighbours();
  }
#else
  template <class ForBins, class Put>
  GLR_INLINE void take(const Team&, const ForBins& for_bins, const Put& put) {
    for_bins([&](int bin) { put(next[bin]++); });
  }
#endif

 private:
  static constexpr int kWarps = kGpuTeamSize / 32;

  [[maybe_unused]] uint32_t lanes_[kWarps][kBins], firsts_[kWarps][kBins];
};

// Grid: (chunks, 1, images).
template <class Dealer>
struct FillBins {
  using Memory = Places;

  Dealer dealer;
  BinCounts bins;
  Batch<Keyed> dealt;
  Batch<uint32_t> starts;  // [kBins + 1]: where each bin starts, and the last one ends.

  GLR_INLINE void operator()(const Team& team, int chunk, int, int image) const {
    Places& places = *static_cast<Memory*>(team.memory);
    const int first = chunk * bins.chunk_size;
    const int end = least(first + bins.chunk_size, dealer.count(image));
    if (first >= end && chunk > 0) return;
    team.for_all<kBins>([&](int bin) { places.next[bin] = bins.totals[image][bin]; });
    team.sync();
    if (team.lane() < Team::kNeighbours) {
      const uint32_t total = scan<uint32_t>(
          team, kBins, [&](int bin) { return places.next[bin]; },
          [&](int bin, uint32_t start) { places.next[bin] = start; });
      if (chunk == 0 && team.lane() + 1 == Team::kNeighbours) starts[image][kBins] = total;
    }
    team.sync();
    team.for_all<kBins>([&](int bin) {
      if (chunk == 0) starts[image][bin] = places.next[bin];
      places.next[bin] += bins.at(image, bin, chunk);
    });

    const Keyed* items = dealer.items[image];
    Keyed* output = dealt[image];
    const auto read = [&](int i) { return i < end ? items[i] : Keyed{}; };
    Keyed coming = read(first + team.lane());  // Is on its way while the one before is placed.
    for (int round = first; round < end; round += Team::kSize) {
      const Keyed item = coming;
      coming = read(round + Team::kSize + team.lane());
      const bool exists = round + team.lane() < end;
      places.take(
          team,
          [&](const auto& visit) {
            if (exists) dealer.for_bins(item, visit);
          },
          [&](uint32_t place) { output[place] = item; });
    }
  }
};

// One pass of a radix sort. It drops the items whose key is kAbsent.
struct ByDigit {
  static constexpr uint32_t kAbsent = ~0u;

  Batch<const Keyed> items;
  int room;
  Batch<const uint32_t> counts;  // If null, the items fill their room.
  int shift;

  GLR_INLINE int count(int image) const { return counts.data ? *counts[image] : room; }

  template <class Visit>
  GLR_INLINE void for_bins(Keyed item, const Visit& visit) const {
    if (item.key != kAbsent) visit(item.key >> shift & (kBins - 1));
  }
};

// A key that orders as the float does.
GLR_INLINE uint32_t key_of(float value) {
  const uint32_t bits = bits_of(value + 0.0f);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

using CountDigits = CountBins<ByDigit>;
using FillDigits = FillBins<ByDigit>;
GLR_TEAM_KERNEL(CountDigits)
GLR_TEAM_KERNEL(ScanBins)
GLR_TEAM_KERNEL(FillDigits)

}  // namespace glr::kernels
