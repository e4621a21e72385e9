#include "cc/mesh/scene/trees.h"

#include "cc/device/sort.h"
#include "cuda_kernels/mesh/rays/build_tree.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::BoxTree;

bool varies(const SceneContents::Mesh& mesh) {
  return mesh.vertex_images > 1 || mesh.triangle_images > 1;
}

// One tree for each of some images.
struct Growth {
  SortedKeys sorted;
  kernels::TreeItems items{};
  BoxTree tree{};
  int item_bits = 2;

  Growth(int64_t count, int64_t images) : sorted{{}, {}, count, images} {
    for (; int64_t{1} << item_bits < count; item_bits += 2)
      tree.first_lowest = 4 * tree.first_lowest + 1;
    tree.item_mask = static_cast<uint32_t>((int64_t{1} << item_bits) - 1);
  }

  int levels() const { return item_bits / 2; }

  // Of the nodes at a height above the lowest.
  int64_t count_children(int height) const {
    return (sorted.count + (int64_t{1} << 2 * height) - 1) >> 2 * height;
  }
  int64_t count_nodes(int height) const { return std::max<int64_t>(count_children(height + 1), 1); }

  void place(Carver& carver) {
    carver.place(items.boxes, sorted.arrays, sorted.count);
    carver.place(sorted.keys, sorted.arrays, sorted.count);
    carver.place(sorted.spare, sorted.arrays, sorted.count);
    carver.place(tree.nodes, sorted.arrays, tree.first_lowest + count_nodes(0));
  }

  int64_t bytes() {
    Carver carver(nullptr, 1);
    place(carver);
    return carver.bytes();
  }
};

// After their items' boxes are written.
void grow(const Device& device, Growth* first, Growth* end) {
  PointJobs<kernels::MakeTreeKeys> keys;
  std::vector<SortedKeys*> sorts;
  int levels = 0;
  for (Growth* each = first; each < end; ++each) {
    keys.add({each->items, each->item_bits, each->sorted.keys}, each->sorted.count,
             each->sorted.arrays);
    if (each->levels() > 1) sorts.push_back(&each->sorted);
    levels = std::max(levels, each->levels());
  }
  keys.launch(device);
  sort_keys(device, sorts);
  for (int height = 0; height < levels; ++height) {
    PointJobs<kernels::FillTreeLevel> level;
    for (Growth* each = first; each < end; ++each) {
      each->tree.keys = each->sorted.keys;
      if (height >= each->levels()) continue;
      level.add({each->tree, each->items.boxes, each->tree.first_lowest >> 2 * height,
                 each->count_children(height)},
                4 * each->count_nodes(height), each->sorted.arrays);
    }
    level.launch(device);
  }
}

}  // namespace

int64_t bytes_of_trees_per_image(const SceneContents& contents) {
  const int64_t slots = contents.scene.slots;
  int64_t bytes = Growth(slots, 1).bytes() + slots * int64_t{sizeof(kernels::Standing)};
  for (const SceneContents::Mesh& mesh : contents.meshes)
    bytes += varies(mesh) ? Growth(mesh.part.triangle_count, 1).bytes() : 0;
  return bytes;
}

void build_trees(const Operation& operation, const Device& device, const SceneContents& contents,
                 int images, kernels::Scene& scene) {
  std::vector<Growth> growths;
  std::vector<size_t> growth_of, first_part;
  std::map<std::pair<int, int>, size_t> known;
  for (const SceneContents::Mesh& mesh : contents.meshes) {
    const auto [entry, is_new] = known.try_emplace({mesh.vertices, mesh.triangles}, known.size());
    if (is_new) {
      growths.emplace_back(mesh.part.triangle_count, varies(mesh) ? images : 1);
      first_part.push_back(growth_of.size());
    }
    growth_of.push_back(entry->second);
  }
  Growth& slots = growths.emplace_back(scene.slots, images);
  kernels::Batch<kernels::Standing> standings;
  kernels::Batch<BoxTree> parts;
  int64_t zeros = 0;
  void* memory = operation.carve_scratch(device, 1, [&](Carver& carver) {
    for (Growth& each : growths) zeros = carver.place(each.items.centres, each.sorted.arrays, 1);
    for (Growth& each : growths) each.place(carver);
    carver.place(standings, images, scene.slots);
    carver.place(parts, growth_of.size());
  });
  fill_with_zeros(device, memory, zeros);

  PointJobs<kernels::BoxTriangles> boxes;
  for (size_t i = 0; i < first_part.size(); ++i) {
    boxes.add({scene.parts + first_part[i], scene.first_image, growths[i].items},
              growths[i].sorted.count, growths[i].sorted.arrays);
  }
  boxes.launch(device);
  grow(device, growths.data(), &slots);
  std::vector<BoxTree> trees;
  for (const size_t i : growth_of) trees.push_back(growths[i].tree);
  if (!trees.empty())
    copy_from_host(device, parts.data, trees.data(), trees.size() * sizeof(BoxTree));

  scene.trees.parts = parts.data;
  launch(device, {scene.slots, 1, images}, kernels::BoxSlots{scene, standings, slots.items},
         Effort::kHeavy);
  grow(device, &slots, &slots + 1);
  scene.trees = {slots.tree, standings, parts.data};
}

}  // namespace glr::mesh
