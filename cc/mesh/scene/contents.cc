#include "cc/mesh/scene/contents.h"

#include <set>

#include "cc/op/limits.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Field;
using kernels::ImageKind;
using textures::kernels::Filter;
using textures::kernels::Wrap;

// In a pattern: any extent, and the scene's channels or else 1.
constexpr int64_t kAny = -1, kChannels = -2;

class Reader {
 public:
  Reader(const SceneArguments& arguments, SumPool& pool, SceneContents& contents)
      : arguments_(arguments), batch_(arguments.extent("B")), pool_(pool), contents_(contents) {}

  void read(PlanLine line) {
    static const std::map<std::string_view, void (Reader::*)(PlanLine&)> kReaders = {
        {"image", &Reader::read_image},     {"label", &Reader::read_label},
        {"stage", &Reader::read_stage},     {"light", &Reader::read_light},
        {"texture", &Reader::read_texture}, {"mesh", &Reader::read_mesh},
        {"group", &Reader::read_group}};
    const auto found = kReaders.find(line.kind());
    if (found == kReaders.end()) throw bad_plan("has an unknown kind of line, ", line.kind());
    if (has_stage_ == (line.kind() == "image" || line.kind() == "label" || line.kind() == "stage"))
      throw bad_plan("must have its outputs first, and then one stage");
    (this->*found->second)(line);
    line.finish();
  }

 private:
  void read_image(PlanLine& line) {
    const auto kind = line.choice<ImageKind>(
        "kind", {"color", "albedo", "mask", "normal", "depth", "position", "uv"});
    if (contents_.has(kind)) throw bad_plan("names an image twice");
    contents_.images.push_back(kind);
  }

  void read_label(PlanLine& line) {
    const auto label = line.choice<Label>("kind", {"triangle_id", "instance_id"});
    if (std::count(contents_.labels.begin(), contents_.labels.end(), label))
      throw bad_plan("names a label twice");
    contents_.labels.push_back(label);
  }

  void read_stage(PlanLine& line) {
    has_stage_ = true;
    check_outputs();
    kernels::Scene& scene = contents_.scene;
    scene.view = required(line, "view", {4, 4});
    scene.projection = required(line, "projection", {4, 4});
    scene.background = field(line, "background", {kChannels});
    scene.origin = field(line, "origin", {3});
    scene.is_lit = line.flag("lit");
    contents_.crease_cosine = field(line, "crease_cosine", {1});
  }

  void check_outputs() {
    const auto& images = arguments_.image_sizes;
    const auto& labels = arguments_.label_sizes;
    if (images.size() != contents_.images.size() || labels.size() != contents_.labels.size())
      throw bad_plan("must name each output");
    const kernels::ImageSize samples = contents_.scene.size = arguments_.image_size();
    std::set<std::pair<int, int>> sizes;
    for (const Argument& label : labels) sizes.emplace(label.extent(-2), label.extent(-1));
    for (size_t i = 0; i < images.size(); ++i) {
      sizes.emplace(images[i].extent(-3), images[i].extent(-2));
      if (contents_.images[i] <= kernels::kAlbedo) contents_.scene.channels = images[i].extent(-1);
    }
    for (size_t i = 0; i < images.size(); ++i) {
      if (images[i].extent(-1) != contents_.channels_of(contents_.images[i]))
        throw bad_plan("does not fit an image of shape ", to_string(images[i].shape));
    }
    constexpr int kMostSamples = 64;  // Along each side.
    const auto [height, width] = sizes.size() == 1 ? *sizes.begin() : std::pair(0, 0);
    const auto fits = [](int fine, int coarse) {
      return fine > 0 && coarse > 0 && fine % coarse == 0 && fine / coarse <= kMostSamples;
    };
    if (!fits(samples.height, height) || !fits(samples.width, width))
      throw Error(Code::kInvalidArgument, "the outputs need one size, of at least a pixel");
    contents_.grid = {samples.height / height, samples.width / width, {height, width}};
  }

  void read_light(PlanLine& line) {
    using Kind = kernels::Light::Kind;
    kernels::Light light{};
    light.kind = line.choice<Kind>("kind", {"ambient", "directional", "point", "harmonics"});
    if (light.kind == Kind::kHarmonics) {
      const int index = line.required("color", arguments_.floats.size());
      light.color = bind(index, "coefficients", {kAny, kChannels}, true);
      light.terms = std::min(arguments_.floats[index].extent(-2), 9);
    } else {
      light.color = field(line, "color", {kChannels});
      if (light.kind != Kind::kAmbient) light.place = required(line, "place", {3});
      if (light.kind == Kind::kPoint) light.falloff = field(line, "falloff", {1});
    }
    contents_.lights.push_back(light);
  }

  void read_texture(PlanLine& line) {
    const std::optional<int> bytes = line.number("bytes", arguments_.bytes.size());
    const int index = bytes ? *bytes : line.required("floats", arguments_.floats.size());
    const Argument& texels =
        bytes ? static_cast<const Argument&>(arguments_.bytes[index]) : arguments_.floats[index];
    const Argument* gradient = bytes ? nullptr : arguments_.gradient_of(index);
    if (gradient && (contents_.sums.count(index) || !textures_.insert(index).second))
      throw bad_plan("uses a texture's tensor twice");
    const std::optional<int> mip_maps = line.number("mip_maps", arguments_.words.size());
    contents_.textures.push_back({&texels, count_images(texels, "texture", {kAny, kAny, kChannels}),
                                  1, line.flag("srgb"), false,
                                  mip_maps ? &arguments_.words[*mip_maps] : nullptr, gradient});
  }

  void read_mesh(PlanLine& line) {
    SceneContents::Mesh mesh{};
    kernels::Part& part = mesh.part;
    mesh.vertices = line.required("vertices", arguments_.floats.size());
    mesh.triangles = line.required("triangles", arguments_.words.size());
    const Argument &vertices = arguments_.floats[mesh.vertices],
                   &triangles = arguments_.words[mesh.triangles];
    mesh.vertex_images = count_images(vertices, "vertices", {kAny, 3});
    mesh.triangle_images = count_images(triangles, "triangles", {kAny, 3});
    const int64_t rows = vertices.extent(-2), faces = triangles.extent(-2);
    check_triangle_count(distinct_triangles_ + faces);
    part.vertex_count = static_cast<uint32_t>(rows);
    part.triangle_count = static_cast<uint32_t>(faces);
    part.first_id =
        static_cast<uint32_t>(std::exchange(distinct_triangles_, distinct_triangles_ + faces));
    contents_.scene.placed.distinct_triangles = static_cast<uint32_t>(distinct_triangles_);
    part.triangles = {static_cast<const kernels::Corners*>(triangles.data),
                      mesh.triangle_images > 1 ? faces : 0};
    part.vertices = bind(mesh.vertices, "vertices", {rows, 3}, false);
    if (const auto index = line.number("normals", arguments_.floats.size())) {
      part.normals = bind(*index, "normals", {rows, 3}, false);
      mesh.has_normals = true;
    }
    part.colors = field(line, "colors", {rows, kChannels}, false);
    part.uv = field(line, "uv", {rows, 2}, false);
    part.diffuse = field(line, "diffuse", {kChannels});
    part.specular = field(line, "specular", {kChannels});
    part.shininess = field(line, "shininess", {1});
    part.emission = field(line, "emission", {kChannels});
    part.is_two_sided = line.flag("two_sided");
    mesh.texture = line.number("texture", contents_.textures.size());
    if (mesh.texture) read_sampling(line, mesh);

    kernels::Node node{};
    node.part = static_cast<int>(contents_.meshes.size());
    node.slots = 1;
    contents_.meshes.push_back(mesh);
    add_node(node, {faces, rows}, 0);
  }

  void read_sampling(PlanLine& line, SceneContents::Mesh& mesh) {
    constexpr Filter kFilters[] = {Filter::kLinear, Filter::kAnisotropic, Filter::kLinear,
                                   Filter::kNearest};
    const int filter =
        line.choice<int>("filter", {"trilinear", "anisotropic", "linear", "nearest"});
    const auto wrap = [&](const char* key) {
      return line.choice<Wrap>(key, {"repeat", "clamp", "mirror", "zero"});
    };
    mesh.part.sampling = {{{wrap("wrap")}, {wrap("wrap_down")}}, kFilters[filter], filter < 2};
    mesh.part.texture_uv = bind(line.required("texture_uv", arguments_.floats.size()), "uv",
                                {mesh.part.vertex_count, 2}, false);
    contents_.textures[*mesh.texture].has_mip_maps |= mesh.part.sampling.has_mip_maps;
  }

  void read_group(PlanLine& line) {
    constexpr int64_t kMostSlots = 1 << 28, kFar = int64_t{1} << 31;
    const std::vector<int> items = line.numbers("items", contents_.nodes.size());
    kernels::Node node{};
    node.part = -1;
    node.first_item = static_cast<int>(contents_.items.size());
    node.instances = node.items = static_cast<int>(items.size());
    contents_.items.insert(contents_.items.end(), items.begin(), items.end());
    Amount all{}, largest{};
    int64_t span = 0;
    int depth = 0;
    for (const int item : items) {
      const Amount own = contents_.amounts[item];
      all = {all.triangles + own.triangles, all.vertices + own.vertices};
      largest = {std::max(largest.triangles, own.triangles),
                 std::max(largest.vertices, own.vertices)};
      span = std::max<int64_t>(span, contents_.nodes[item].slots);
      depth = std::max(depth, depths_[item] + 1);
    }
    if (const auto place = line.number("index", arguments_.words.size())) {
      const Argument& index = arguments_.words[*place];
      const bool is_shared = count_images(index, "index", {kAny}) <= 1;
      node.instances = index.extent(-1);
      node.index = {static_cast<const uint32_t*>(index.data), is_shared ? 0 : node.instances};
      all = {node.instances * largest.triangles, node.instances * largest.vertices};
      contents_.has_instances = true;
    }
    // An item that is missing takes a slot too, so that its index is reported.
    int64_t slots = node.instances * std::max<int64_t>(span, 1);
    if (const auto place = line.number("starts", arguments_.words.size())) {
      const Argument& starts = arguments_.words[*place];
      if (starts.shape != Shape{node.instances}) throw bad_plan("needs a start for each instance");
      node.starts = static_cast<const uint32_t*>(starts.data);
      slots = line.required("slots", slots + 1);
    }
    if (slots > kMostSlots) {
      throw Error(Code::kInvalidArgument, "a scene may place at most 2^28 meshes, got ", slots,
                  ", counting padding; render it in parts");
    }
    node.slots = static_cast<int>(slots);
    node.transforms = field(line, "transforms", {node.instances, 4, 4});
    node.colors = field(line, "colors", {node.instances, kChannels});
    contents_.scene.has_moving_instances |= node.transforms.sums.is_wanted();
    contents_.has_tints |= node.colors.exists();
    contents_.has_moving_tints |= node.colors.sums.is_wanted();
    add_node(node, {std::min(all.triangles, kFar), std::min(all.vertices, kFar)}, depth);
  }

  void add_node(const kernels::Node& node, Amount amount, int depth) {
    if (depth > kDeepestScene) {
      throw Error(Code::kInvalidArgument, "scenes may be nested ", kDeepestScene,
                  " deep, got more; multiply the transforms of some levels");
    }
    contents_.nodes.push_back(node);
    contents_.amounts.push_back(amount);
    depths_.push_back(depth);
  }

  // Checks the axes after the optional batch. A single value may have none.
  int64_t count_images(const Argument& tensor, std::string_view name, const Shape& pattern) const {
    const bool is_number = pattern.size() == 1 && (pattern[0] == 1 || pattern[0] == kChannels);
    if (tensor.shape.empty() && is_number) return 1;
    const bool is_batched = tensor.shape.size() == pattern.size() + 1;
    const int64_t images = is_batched ? tensor.shape.front() : 1;
    bool fits =
        tensor.shape.size() == pattern.size() + is_batched && (images == 1 || images == batch_);
    for (size_t axis = 0; fits && axis < pattern.size(); ++axis) {
      const int64_t wanted = pattern[axis], found = tensor.shape[axis + is_batched];
      fits = wanted == kChannels ? found == 1 || found == contents_.scene.channels
                                 : wanted == kAny || wanted == found;
    }
    if (fits) return images;
    std::string axes = concatenate(batch_);
    for (const int64_t extent : pattern) {
      axes += extent == kAny
                  ? ", any"
                  : concatenate(", ", extent == kChannels ? contents_.scene.channels : extent);
    }
    throw Error(Code::kInvalidArgument, name, " must have shape [", axes, "], got ",
                to_string(tensor.shape), "; the batch and the channels may also be 1, to share");
  }

  Field bind(int index, std::string_view name, const Shape& pattern, bool is_crowded) {
    const Argument& tensor = arguments_.floats[index];
    const int64_t images = count_images(tensor, name, pattern), all = count_elements(tensor.shape);
    const int channels = tensor.shape.empty() ? 1 : tensor.extent(-1);
    const int64_t each = images > 1 ? all / images : 0;
    Field found{{all ? static_cast<const float*>(tensor.data) : nullptr, each}, {}, channels};
    if (all == 0 || !arguments_.gradient_of(index)) return found;
    if (textures_.count(index)) throw bad_plan("uses a texture's tensor twice");
    if (!contents_.sums.count(index))
      contents_.sums[index] = pool_.reserve(1, all / channels, channels, is_crowded);
    found.sums = contents_.sums[index];
    found.sums.per_image = each / channels * found.sums.per_row;
    return found;
  }

  Field field(PlanLine& line, std::string_view key, const Shape& pattern, bool is_crowded = true) {
    const std::optional<int> index = line.number(key, arguments_.floats.size());
    return index ? bind(*index, key, pattern, is_crowded) : Field{};
  }

  Field required(PlanLine& line, std::string_view key, const Shape& pattern) {
    return bind(line.required(key, arguments_.floats.size()), key, pattern, true);
  }

  const SceneArguments& arguments_;
  int batch_;
  SumPool& pool_;
  SceneContents& contents_;
  bool has_stage_ = false;
  int64_t distinct_triangles_ = 0;
  std::vector<int> depths_;  // Of each node.
  std::set<int> textures_;   // The floats that are textures, and want a gradient.
};

}  // namespace

SceneContents::SceneContents(const SceneArguments& arguments, SumPool& pool) {
  Reader reader(arguments, pool, *this);
  for (const std::string_view line : split(arguments.plan.get(), '\n')) reader.read(PlanLine(line));
  if (nodes.empty()) throw bad_plan("has neither a mesh nor a group");
  for (const textures::Source& texture : textures) texture.check();
  scene.slots = nodes.back().slots;
}

bool SceneContents::has(ImageKind kind) const {
  return std::count(images.begin(), images.end(), kind) > 0;
}

int SceneContents::channels_of(ImageKind kind) const {
  const int all[kernels::kImageKinds] = {scene.channels, scene.channels, 1, 3, 1, 3, 2};
  return all[kind];
}

}  // namespace glr::mesh
