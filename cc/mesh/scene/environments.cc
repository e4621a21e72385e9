#include "cc/mesh/scene/environments.h"

#include "cuda_kernels/mesh/lighting/prefilter.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Batch;
using kernels::Environment;
using kernels::Sheet;

constexpr int kWide = Environment::kWideLevels, kGroup = kernels::kChannelGroup;

// Room for the rows of each level, and of each resampling.
constexpr int kMostRows = kernels::Blur::kMostColumns / 2 + 1,
              kTotals = 3 * Environment::kMostLevels * kMostRows;

// Diffuse light needs no narrow ones, and they need be no finer than the image.
int count_levels(kernels::ImageSize size, bool has_gloss) {
  int levels = kWide + has_gloss;
  while (has_gloss && levels < Environment::kMostLevels &&
         Environment::steps_of(levels - 1) < 2 * std::max(size.height, size.width / 2)) {
    ++levels;
  }
  return levels;
}

Sheet level_in(Batch<float> all, int level, int groups) {
  const int steps = Environment::steps_of(level), floats = groups * kGroup;
  return {{all.data + int64_t{Environment::start_of(level)} * floats, all.stride()},
          steps + 1,
          2 * steps,
          floats,
          floats,
          true};
}

}  // namespace

Environments::Environments(const Operation& operation, const Device& device,
                           SceneContents& contents, SumPool& pool)
    : device_(device) {
  const bool has_gloss = std::any_of(
      contents.meshes.begin(), contents.meshes.end(),
      [](const SceneContents::Mesh& mesh) { return mesh.pbr || mesh.part.specular.exists(); });
  for (kernels::Light& light : contents.lights) {
    if (light.kind != kernels::Light::Kind::kEnvironment) continue;
    Environment& own = light.environment;
    own.levels = count_levels(own.size, has_gloss);
    own.groups = (contents.scene.channels + kGroup - 1) / kGroup;
    const int64_t texels = Environment::start_of(own.levels), floats = texels * own.groups * kGroup;
    Entry entry{&light, light.color.values.stride() ? operation.extent("B") : 1, {}, {}, nullptr};
    Batch<float> totals;
    operation.carve_scratch(device, 1, [&](Carver& carver) {
      carver.place(entry.levels, entry.images, floats);
      carver.place(entry.sources, entry.images, floats);
      carver.place(totals, kTotals);
    });
    entry.totals = totals.data;
    own.texels = {reinterpret_cast<const kernels::Vector4*>(entry.levels.data),
                  entry.levels.stride() / kGroup};
    if (light.color.sums.is_wanted())
      own.sums = pool.reserve(entry.images, texels, own.groups * kGroup);
    entries_.push_back(entry);
  }
}

void Environments::make_levels() const {
  for (const Entry& entry : entries_) filter(entry, nullptr);
}

void Environments::pull_back(const SumPool& pool) const {
  for (const Entry& entry : entries_) {
    if (entry.light->environment.sums.is_wanted()) filter(entry, &pool);
  }
}

// The image shrinks to the size of each level, that is blurred, and narrow levels get their tails.
void Environments::filter(const Entry& entry, const SumPool* pool) const {
  const Environment& own = entry.light->environment;
  const kernels::Field& field = entry.light->color;
  const bool is_backward = pool != nullptr;
  const auto in_pool = [&](const kernels::RowSums& sums) {
    return Batch<float>{pool->data() + sums.start, sums.per_image};
  };
  const Sheet image{
      is_backward ? in_pool(field.sums)
                  : Batch<float>{const_cast<float*>(field.values.data), field.values.stride()},
      own.size.height,
      own.size.width,
      field.channels,
      is_backward ? field.sums.per_row : field.channels,
      false};
  const Batch<float> levels = is_backward ? in_pool(own.sums) : entry.levels;

  std::vector<std::function<void()>> steps;
  float* totals = entry.totals;
  const auto take_totals = [&] { return std::exchange(totals, totals + kMostRows); };
  const auto resample = [&](const Sheet& from, const Sheet& to, float share) {
    const kernels::Resample kernel{from, to, own.groups, share, take_totals(), is_backward};
    const Sheet& written = is_backward ? from : to;
    const kernels::Grid grid{written.columns, written.rows, entry.images};
    steps.push_back([this, grid, kernel] { launch(device_, grid, kernel); });
  };
  kernels::Blur blur{
      {},         {}, {}, own.levels - kWide, device_.is_gpu() ? 32 : kernels::Blur::kMostColumns,
      is_backward};
  int teams = 0;
  for (int size = blur.largest; size >= 0; --size) {
    blur.sources[size] = level_in(entry.sources, size + kWide - 1, own.groups);
    resample(size == blur.largest ? image : blur.sources[size + 1], blur.sources[size], 1);
    teams += blur.teams_of(size);
  }
  for (int level = 0; level < own.levels; ++level) {
    blur.levels[level] = level_in(levels, level, own.groups);
    blur.totals[level] = take_totals();
  }
  steps.push_back([&] { launch_teams(device_, {teams, own.groups, entry.images}, blur); });
  for (int level = kWide; level < own.levels; ++level)
    resample(blur.levels[level - 1], blur.levels[level], kernels::Lobe::kTail);

  const int64_t floats = int64_t{Environment::start_of(own.levels)} * own.groups * kGroup;
  fill_with_zeros(device_, entry.sources.data, entry.images * floats * int64_t{sizeof(float)});
  if (is_backward) std::reverse(steps.begin(), steps.end());
  for (const auto& step : steps) step();
}

}  // namespace glr::mesh
