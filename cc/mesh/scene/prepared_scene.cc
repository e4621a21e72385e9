#include "cc/mesh/scene/prepared_scene.h"

#include <set>

#include "cc/mesh/scene/reflectance.h"
#include "cc/mesh/scene/trees.h"
#include "cc/op/bad_values.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Normals;
using kernels::Vector3;

// On the host, a word that is read at once. On a GPU, one that a later call warns of.
class Watch {
 public:
  Watch(const Operation& operation, const Device& device, Bad kind, bool is_wanted) : kind_(kind) {
    if (is_wanted)
      value_ = device.is_gpu() ? watch_for(kind, operation) : kernels::BadValue{&word_};
  }

  kernels::BadValue value() const { return value_; }

  void throw_if_reported() const {
    if (word_) throw Error(Code::kInvalidArgument, describe_bad_value(kind_, word_));
  }

 private:
  Bad kind_;
  uint64_t word_ = 0;
  kernels::BadValue value_;
};

}  // namespace

PreparedScene::PreparedScene(const SceneArguments& arguments, const Device& device,
                             SceneContents& contents, SumPool& pool,
                             kernels::Batch<const uint32_t> seen, const Options& options)
    : arguments_(arguments),
      device_(device),
      contents_(contents),
      pool_(pool),
      seen_(seen),
      options_(options),
      pyramids_(arguments, device, contents.textures, &pool),
      environments_(arguments, device, contents, pool) {
  std::set<std::pair<int, uint32_t>> checked;
  for (const SceneContents::Mesh& mesh : contents.meshes) {
    if (!options.reports || !checked.emplace(mesh.triangles, mesh.part.vertex_count).second)
      continue;
    contents.scene.placed.bad_index =
        check_vertex_indices(arguments, device, arguments.words[mesh.triangles],
                             static_cast<int>(mesh.part.vertex_count));
  }
  plan_normals();
  plan_slices();
  pool.allocate(arguments, device);
  normal_maker_.emplace(arguments, device, normal_requests_).make(normals_);
  measure_bounds();
  pyramids_.make_mip_maps();
  environments_.make_levels();
  upload();
}

void PreparedScene::plan_normals() {
  const Shading shading = arguments_.shading.get();
  const bool is_needed = contents_.scene.is_lit || contents_.has(kernels::kNormal);
  if (!is_needed || shading == Shading::kFlat) return;
  const bool is_creased = shading == Shading::kCreased;
  if (is_creased && (!contents_.crease_cosine.exists() || contents_.crease_cosine.values.stride()))
    throw bad_plan("needs one crease_cosine");
  std::map<std::pair<int, int>, size_t> known;
  std::vector<std::pair<kernels::Part*, size_t>> users;
  for (SceneContents::Mesh& mesh : contents_.meshes) {
    kernels::Part& part = mesh.part;
    part.normals_kind = shading == Shading::kAuto && mesh.has_normals ? Normals::kGiven
                        : is_creased                                  ? Normals::kCornerSums
                                                                      : Normals::kVertexSums;
    if (part.normals_kind == Normals::kGiven) continue;
    const auto [entry, is_new] = known.try_emplace({mesh.vertices, mesh.triangles}, known.size());
    users.emplace_back(&part, entry->second);
    if (!is_new) continue;
    const NormalsRequest request{
        {reinterpret_cast<const Vector3*>(part.vertices.values.data),
         part.vertices.values.stride() / 3},
        mesh.vertex_images,
        {part.triangles, part.triangle_count, part.vertex_count},
        mesh.vertex_images == 1 ? mesh.triangle_images : mesh.vertex_images,
        is_creased ? contents_.crease_cosine.values : kernels::Batch<const float>{}};
    normal_requests_.push_back(request);
    vertex_sums_.push_back(part.vertices.sums);
    normal_sums_.push_back(part.vertices.sums.is_wanted()
                               ? pool_.reserve(request.images, request.rows(), 3)
                               : kernels::RowSums{});
  }
  if (users.empty()) return;
  normals_.resize(known.size());
  arguments_.carve_scratch(device_, 1, [&](Carver& carver) {
    for (size_t i = 0; i < normals_.size(); ++i)
      carver.place(normals_[i], normal_requests_[i].images, normal_requests_[i].rows());
  });
  for (const auto& [part, i] : users) {
    part->normals = {{reinterpret_cast<const float*>(normals_[i].data), 3 * normals_[i].stride()},
                     normal_sums_[i],
                     3};
  }
}

void PreparedScene::plan_slices() {
  using kernels::Placement;
  constexpr int64_t kBudget = 256 << 20, kRow = sizeof(kernels::Vector4);
  kernels::Scene& scene = contents_.scene;
  const bool camera_moves = scene.view.sums.is_wanted() || scene.projection.sums.is_wanted();
  const bool any_moves = camera_moves || scene.has_moving_instances;
  const int64_t tint_rows =
      scene.tint_at(1, 0) * (contents_.has_tints + contents_.has_moving_tints);
  const int64_t per_slot = sizeof(Placement) + sizeof(kernels::Run) + sizeof(kernels::SlotSize) +
                           kRow * (tint_rows + any_moves * Placement::kRows);
  const int64_t each = (scene.slots + 1) * per_slot +
                       (options_.casts_rays ? bytes_of_trees_per_image(contents_) : 0) +
                       options_.bytes_per_sample * scene.size.offset(scene.size.height, 0);
  const int64_t batch = std::max(arguments_.extent("B"), 1);
  const int64_t slices = (batch - 1) / std::max<int64_t>(kBudget / each, 1) + 1;
  step_ = static_cast<int>((batch - 1) / slices + 1);
  slice_sums_ = pool_.totals().count;
  if (any_moves)
    scene.placement_sums = pool_.reserve(step_, int64_t{scene.slots} * Placement::kRows, 4, true);
  if (camera_moves) scene.viewpoint_sums = pool_.reserve(step_, kernels::Viewpoint::kRows, 4, true);
  if (contents_.has_moving_tints)
    scene.tint_sums = pool_.reserve(step_, scene.slots, scene.channels, true);
}

// A lone mesh is mostly in view, so it does not pay to look.
void PreparedScene::measure_bounds() {
  if (contents_.scene.slots <= 1) return;
  std::map<int, kernels::Batch<kernels::Bounds>> bounds;
  int64_t bytes = 0;
  void* memory = arguments_.carve_scratch(device_, 1, [&](Carver& carver) {
    bounds.clear();
    for (const SceneContents::Mesh& mesh : contents_.meshes) {
      if (!bounds.count(mesh.vertices))
        bytes = carver.place(bounds[mesh.vertices], mesh.vertex_images, 1);
    }
  });
  fill_with_zeros(device_, memory, bytes);
  PointJobs<kernels::MeasureBounds> jobs;
  std::set<int> measured;
  for (SceneContents::Mesh& mesh : contents_.meshes) {
    const kernels::Batch<const float> values = mesh.part.vertices.values;
    const int64_t count = mesh.part.vertex_count;
    mesh.part.bounds = bounds[mesh.vertices];
    if (!measured.insert(mesh.vertices).second) continue;
    jobs.add({{reinterpret_cast<const Vector3*>(values.data), values.stride() / 3},
              count,
              bounds[mesh.vertices]},
             count / kernels::MeasureBounds::kVertices + 1, mesh.vertex_images);
  }
  jobs.launch(device_);
}

// All tables go in one copy.
void PreparedScene::upload() {
  using textures::kernels::IndexedPyramid;
  struct Tables {
    kernels::Batch<kernels::Part> parts;
    kernels::Batch<kernels::Pbr> materials;
    kernels::Batch<kernels::ReflectanceTable> reflectance;
    kernels::Batch<IndexedPyramid> pyramids;
    kernels::Batch<kernels::Light> lights;
    kernels::Batch<kernels::Node> nodes;
    kernels::Batch<int> items;
  } on_device, on_host;
  const SceneContents& contents = contents_;
  const int64_t materials =
      std::count_if(contents.meshes.begin(), contents.meshes.end(),
                    [](const SceneContents::Mesh& mesh) { return mesh.pbr.has_value(); });
  const bool needs_reflectance =
      materials > 0 && !std::all_of(contents.lights.begin(), contents.lights.end(),
                                    [](const kernels::Light& light) { return light.is_beam(); });
  const auto lay_out = [&](Carver& carver, Tables& tables) {
    carver.place(tables.materials, materials);
    carver.place(tables.reflectance, needs_reflectance);
    carver.place(tables.parts, contents.meshes.size());
    carver.place(tables.pyramids, pyramids_.size());
    carver.place(tables.lights, contents.lights.size());
    carver.place(tables.nodes, contents.nodes.size());
    return carver.place(tables.items, contents.items.size());
  };
  int64_t bytes = 0;
  void* memory = arguments_.carve_scratch(
      device_, 1, [&](Carver& carver) { bytes = lay_out(carver, on_device); });
  std::vector<char> staged(bytes);
  Carver carver(staged.data(), 1);
  lay_out(carver, on_host);
  for (size_t i = 0, material = 0; i < contents.meshes.size(); ++i) {
    SceneContents::Mesh& mesh = contents_.meshes[i];
    for (int kind = 0; kind < kernels::kMapKinds; ++kind) {
      if (mesh.textures[kind])
        mesh.map(kind).texture = on_device.pyramids.data + *mesh.textures[kind];
    }
    mesh.part.note_features(mesh.pbr ? &*mesh.pbr : nullptr);
    if (mesh.pbr) {
      mesh.part.pbr = on_device.materials.data + material;
      on_host.materials.data[material++] = *mesh.pbr;
    }
    on_host.parts.data[i] = mesh.part;
  }
  if (needs_reflectance) *on_host.reflectance.data = reflectance_table();
  for (size_t i = 0; i < pyramids_.size(); ++i)
    on_host.pyramids.data[i] = IndexedPyramid(pyramids_[i]);
  std::copy(contents.lights.begin(), contents.lights.end(), on_host.lights.data);
  std::copy(contents.nodes.begin(), contents.nodes.end(), on_host.nodes.data);
  std::copy(contents.items.begin(), contents.items.end(), on_host.items.data);
  copy_from_host(device_, memory, staged.data(), bytes);

  kernels::Scene& scene = contents_.scene;
  scene.parts = on_device.parts.data;
  scene.reflectance = on_device.reflectance.data;
  scene.lights = on_device.lights.data;
  scene.light_count = static_cast<int>(contents.lights.size());
  scene.tree = {
      on_device.nodes.data, on_device.items.data, static_cast<int>(contents.nodes.size()) - 1, {}};
}

void PreparedScene::for_each_slice(const std::function<void(const SceneSlice&)>& work) const {
  const int batch = arguments_.extent("B");
  for (int first = 0; first < batch; first += step_) {
    if (first > 0) {
      fill_with_zeros(device_, pool_.data() + slice_sums_,
                      (pool_.totals().count - slice_sums_) * int64_t{sizeof(float)});
    }
    arguments_.with_own_scratch([&] { work(place(first, std::min(step_, batch - first))); });
  }
}

SceneSlice PreparedScene::place(int first_image, int images) const {
  const Watch bad_instance(arguments_, device_, Bad::kInstance,
                           options_.reports && contents_.has_instances);
  const Watch too_many(arguments_, device_, Bad::kTriangleCount,
                       options_.reports && contents_.has_instances);
  kernels::PlaceSlots place{contents_.scene, {}, {}, {}, {}};
  kernels::ListRuns list{place.scene.slots, {}, {}, {}, too_many.value()};
  kernels::Scene& scene = place.scene;
  arguments_.carve_scratch(device_, images, [&](Carver& carver) {
    carver.place(place.placements, scene.slots);
    carver.place(place.sizes, scene.slots);
    carver.place(place.viewpoints, 1);
    if (contents_.has_tints) carver.place(place.tints, scene.tint_at(scene.slots, 0));
    carver.place(list.runs, scene.slots);
    carver.place(list.counts, 1);
  });
  list.sizes = place.sizes;
  scene.first_image = first_image;
  scene.tree.bad_index = bad_instance.value();
  launch(device_, {scene.slots + 1, 1, images}, place, Effort::kHeavy);
  launch_teams(device_, {1, 1, images}, list);
  bad_instance.throw_if_reported();
  too_many.throw_if_reported();

  scene.tree.bad_index = {};
  scene.viewpoints = place.viewpoints;
  scene.tints = place.tints;
  kernels::PlacedMeshes& placed = scene.placed;
  placed.placements = place.placements;
  placed.runs = list.runs;
  placed.counts = list.counts;
  placed.triangle_bound = kernels::ListRuns::capped(contents_.amounts.back().triangles);
  placed.vertex_bound = kernels::ListRuns::capped(contents_.amounts.back().vertices);
  if (!device_.is_gpu() || options_.needs_counts) count_exactly(placed, images);
  if (options_.casts_rays) build_trees(arguments_, device_, contents_, images, scene);
  const SceneSlice slice{scene, images, place.sizes, seen_.from(first_image)};
  const kernels::Batch<const uint32_t> shadows = slice.layer(scene.layers);
  scene.shadows.planes = {const_cast<uint32_t*>(shadows.data), shadows.stride()};
  return {scene, images, slice.sizes, slice.seen};
}

void PreparedScene::count_exactly(kernels::PlacedMeshes& placed, int images) const {
  std::vector<kernels::PlacedCounts> counts(images);
  copy_to_host(device_, counts.data(), placed.counts.data, images * sizeof(counts[0]));
  placed.triangle_bound = placed.vertex_bound = 0;
  for (const kernels::PlacedCounts& each : counts) {
    placed.triangle_bound = std::max(placed.triangle_bound, each.triangles);
    placed.vertex_bound = std::max(placed.vertex_bound, each.vertices);
  }
}

void PreparedScene::write_gradients() const {
  std::vector<kernels::PaddedVectors> of_normals;
  for (const kernels::RowSums& sums : normal_sums_) {
    of_normals.push_back(
        {{sums.is_wanted() ? pool_.data() + sums.start : nullptr, sums.per_image}, sums.per_row});
  }
  normal_maker_->pull_back(of_normals, vertex_sums_, pool_);
  pyramids_.write_gradients(pool_);
  environments_.pull_back(pool_);

  std::set<const Argument*> written;
  for (const textures::Source& texture : contents_.textures) written.insert(texture.gradient);
  std::vector<SumPool::Delivery> deliveries;
  for (int index = 0; index < static_cast<int>(arguments_.floats.size()); ++index) {
    const Argument* gradient = arguments_.gradient_of(index);
    if (!gradient || written.count(gradient)) continue;
    if (const auto found = contents_.sums.find(index); found != contents_.sums.end()) {
      deliveries.push_back({found->second, gradient});
    } else {
      fill_with_zeros(device_, gradient->data, gradient->bytes());
    }
  }
  pool_.deliver(device_, deliveries);
}

}  // namespace glr::mesh
