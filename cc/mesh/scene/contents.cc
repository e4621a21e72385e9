#include "cc/mesh/scene/contents.h"

#include <set>

#include "cc/mesh/scene/binder.h"
#include "cc/op/limits.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::ImageKind;
using textures::kernels::Filter;
using textures::kernels::Wrap;

class Reader {
 public:
  Reader(const SceneArguments& arguments, SumPool& pool, SceneContents& contents)
      : arguments_(arguments),
        binder_(arguments, contents.scene.channels, pool, contents.sums),
        contents_(contents) {}

  void read(PlanLine line) {
    static const std::map<std::string_view, void (Reader::*)(PlanLine&)> kReaders = {
        {"image", &Reader::read_image},     {"label", &Reader::read_label},
        {"stage", &Reader::read_stage},     {"light", &Reader::read_light},
        {"texture", &Reader::read_texture}, {"mesh", &Reader::read_mesh},
        {"map", &Reader::read_map},         {"group", &Reader::read_group}};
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
    scene.view = binder_.required(line, "view", {4, 4});
    scene.projection = binder_.required(line, "projection", {4, 4});
    scene.background = binder_.optional(line, "background", {kChannels});
    scene.origin = binder_.optional(line, "origin", {3});
    scene.is_lit = line.flag("lit");
    scene.layers = 1 + line.number("blended", kernels::kMostBlendedLayers + 1).value_or(0);
    line.number("planes", INT32_MAX);
    contents_.crease_cosine = binder_.optional(line, "crease_cosine", {1});
  }

  void check_outputs() {
    const auto& images = arguments_.image_sizes;
    const auto& labels = arguments_.label_sizes;
    if (images.size() != contents_.images.size() || labels.size() != contents_.labels.size())
      throw bad_plan("must name each output");
    const kernels::ImageSize samples = contents_.scene.size = arguments_.sample_size();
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
    light.kind = line.choice<Kind>(
        "kind", {"ambient", "harmonics", "environment", "directional", "point", "spot"});
    if (light.kind == Kind::kHarmonics) {
      const int index = line.required("color", arguments_.floats.size());
      light.color = binder_.bind(index, "coefficients", {kAny, kChannels}, true);
      light.terms = light.color.exists() ? std::min(arguments_.floats[index].extent(-2), 9) : 0;
    } else if (light.kind == Kind::kEnvironment) {
      const int index = line.required("color", arguments_.floats.size());
      light.color = binder_.bind(index, "an environment", {kAny, kAny, kChannels}, false);
      light.environment.size = {arguments_.floats[index].extent(-3),
                                arguments_.floats[index].extent(-2)};
      const auto [low, high] =
          std::minmax(light.environment.size.height, light.environment.size.width);
      if (low == 0 || high > kLongestSide || contents_.scene.channels == 0) {
        throw Error(Code::kInvalidArgument, "an environment must have 1 to ", kLongestSide,
                    " texels a side, and a channel, got shape ",
                    to_string(arguments_.floats[index].shape));
      }
    } else {
      light.color = binder_.optional(line, "color", {kChannels});
    }
    if (light.is_beam()) light.place = binder_.required(line, "place", {3});
    if (light.is_near()) light.falloff = binder_.optional(line, "falloff", {1});
    if (light.kind == Kind::kSpot) {
      light.target = binder_.required(line, "target", {3});
      light.inner_angle = binder_.optional(line, "inner_angle", {1});
      light.outer_angle = binder_.optional(line, "outer_angle", {1});
    }
    light.shadow = light.is_beam() && line.flag("shadow") ? contents_.scene.shadows.count++ : -1;
    contents_.scene.is_rich |=
        light.kind == Kind::kSpot || light.kind == Kind::kEnvironment || light.shadow >= 0;
    contents_.lights.push_back(light);
  }

  void read_texture(PlanLine& line) {
    const std::optional<int> bytes = line.number("bytes", arguments_.bytes.size());
    const int index = bytes ? *bytes : line.required("floats", arguments_.floats.size());
    const Argument& texels =
        bytes ? static_cast<const Argument&>(arguments_.bytes[index]) : arguments_.floats[index];
    const Argument* gradient = bytes ? nullptr : binder_.take_for_texture(index);
    const std::optional<int> mip_maps = line.number("mip_maps", arguments_.words.size());
    contents_.textures.push_back(
        {&texels, binder_.count_images(texels, "texture", {kAny, kAny, kAny}), 1, line.flag("srgb"),
         false, mip_maps ? &arguments_.words[*mip_maps] : nullptr, gradient});
  }

  void read_mesh(PlanLine& line) {
    SceneContents::Mesh mesh{};
    kernels::Part& part = mesh.part;
    mesh.vertices = line.required("vertices", arguments_.floats.size());
    mesh.triangles = line.required("triangles", arguments_.words.size());
    const Argument &vertices = arguments_.floats[mesh.vertices],
                   &triangles = arguments_.words[mesh.triangles];
    mesh.vertex_images = binder_.count_images(vertices, "vertices", {kAny, 3});
    mesh.triangle_images = binder_.count_images(triangles, "triangles", {kAny, 3});
    const int64_t rows = vertices.extent(-2), faces = triangles.extent(-2);
    check_triangle_count(distinct_triangles_ + faces);
    part.vertex_count = static_cast<uint32_t>(rows);
    part.triangle_count = static_cast<uint32_t>(faces);
    part.first_id =
        static_cast<uint32_t>(std::exchange(distinct_triangles_, distinct_triangles_ + faces));
    contents_.scene.placed.distinct_triangles = static_cast<uint32_t>(distinct_triangles_);
    part.triangles = {static_cast<const kernels::Corners*>(triangles.data),
                      mesh.triangle_images > 1 ? faces : 0};
    part.vertices = binder_.bind(mesh.vertices, "vertices", {rows, 3}, false);
    if (const auto index = line.number("normals", arguments_.floats.size())) {
      part.normals = binder_.bind(*index, "normals", {rows, 3}, false);
      mesh.has_normals = true;
    }
    if (line.flag("pbr")) mesh.pbr = read_pbr(line, rows);
    const int64_t channels = mesh.pbr ? kPbrChannels : kChannels;
    part.colors = binder_.optional(line, "colors", {rows, channels}, false);
    part.uv = binder_.optional(line, "uv", {rows, 2}, false);
    part.diffuse = binder_.optional(line, "diffuse", {channels});
    part.specular = binder_.optional(line, "specular", {kChannels});
    part.shininess = binder_.optional(line, "shininess", {1});
    part.emission = binder_.optional(line, "emission", {kChannels});
    part.is_two_sided = line.flag("two_sided");
    part.cull = line.choice<kernels::Cull>("cull", {"none", "back", "front"});
    if (const auto texture = line.number("texture", contents_.textures.size()))
      read_sampling(line, mesh, kernels::kBaseMap, *texture);

    kernels::Node node{};
    node.part = static_cast<int>(contents_.meshes.size());
    node.slots = 1;
    contents_.meshes.push_back(mesh);
    add_node(node, {faces, rows}, 0);
  }

  kernels::Pbr read_pbr(PlanLine& line, int64_t vertices) {
    if (contents_.scene.channels != 0 && contents_.scene.channels != 3) {
      throw Error(Code::kInvalidArgument, "with a PbrMaterial, colours must have 3 channels, got ",
                  contents_.scene.channels);
    }
    kernels::Pbr pbr{};
    pbr.metallic = binder_.optional(line, "metallic", {1});
    pbr.roughness = binder_.optional(line, "roughness", {1});
    pbr.opacity = binder_.optional(line, "opacity", {1});
    pbr.cutoff = binder_.optional(line, "alpha_cutoff", {1});
    pbr.normal_scale = binder_.optional(line, "normal_scale", {1});
    pbr.occlusion_strength = binder_.optional(line, "occlusion_strength", {1});
    pbr.tangents = binder_.optional(line, "tangents", {vertices, 4}, false);
    pbr.alpha = line.choice<kernels::Alpha>("alpha", {"opaque", "mask", "blend"});
    pbr.is_unlit = line.flag("unlit");
    contents_.scene.is_rich = true;
    return pbr;
  }

  void read_map(PlanLine& line) {
    if (contents_.meshes.empty() || !contents_.meshes.back().pbr)
      throw bad_plan("has a map that follows no mesh with a PbrMaterial");
    const auto kind = line.choice<kernels::MapKind>(
        "kind", {"metallic_roughness", "normal", "occlusion", "emission"});
    read_sampling(line, contents_.meshes.back(), kind,
                  line.required("texture", contents_.textures.size()));
  }

  void read_sampling(PlanLine& line, SceneContents::Mesh& mesh, kernels::MapKind kind,
                     int texture) {
    constexpr Filter kFilters[] = {Filter::kLinear, Filter::kAnisotropic, Filter::kLinear,
                                   Filter::kNearest};
    const int filter =
        line.choice<int>("filter", {"trilinear", "anisotropic", "linear", "nearest"});
    const auto wrap = [&](const char* key) {
      return line.choice<Wrap>(key, {"repeat", "clamp", "mirror", "zero"});
    };
    kernels::Map& map = mesh.map(kind);
    map.sampling = {{{wrap("wrap")}, {wrap("wrap_down")}}, kFilters[filter], filter < 2};
    map.uv = binder_.bind(line.required("texture_uv", arguments_.floats.size()), "uv",
                          {mesh.part.vertex_count, 2}, false);
    mesh.textures[kind] = texture;
    textures::Source& source = contents_.textures[texture];
    binder_.count_images(*source.texels, "texture",
                         {kAny, kAny, mesh.pbr ? kPbrChannels : kChannels});
    source.has_mip_maps |= map.sampling.has_mip_maps;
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
      const bool is_shared = binder_.count_images(index, "index", {kAny}) <= 1;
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
    node.transforms = binder_.optional(line, "transforms", {node.instances, 4, 4});
    node.colors = binder_.optional(line, "colors", {node.instances, kChannels});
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

  const SceneArguments& arguments_;
  Binder binder_;
  SceneContents& contents_;
  bool has_stage_ = false;
  int64_t distinct_triangles_ = 0;
  std::vector<int> depths_;  // Of each node.
};

}  // namespace

SceneContents::SceneContents(const SceneArguments& arguments, SumPool& pool) {
  Reader reader(arguments, pool, *this);
  for (const std::string_view line : split(arguments.plan.get(), '\n')) reader.read(PlanLine(line));
  if (nodes.empty()) throw bad_plan("has neither a mesh nor a group");
  for (const textures::Source& texture : textures) texture.check();
  scene.slots = nodes.back().slots;
  if (has(kernels::Alpha::kBlend) != (scene.layers > 1))
    throw bad_plan("needs layers just if it has blended meshes");
  scene.shadows.layers = scene.layers;
  scene.shadows.size = scene.size;
  if (arguments.planes() != scene.layers * (1 + 2 * int64_t{scene.shadows.count}))
    throw bad_plan("needs a plane for each layer, and two more for each of its shadows");
}

bool SceneContents::has(kernels::Alpha alpha) const {
  return std::any_of(meshes.begin(), meshes.end(),
                     [&](const Mesh& mesh) { return mesh.pbr && mesh.pbr->alpha == alpha; });
}

bool SceneContents::wants_gradient_of(kernels::Alpha alpha) const {
  return std::any_of(meshes.begin(), meshes.end(), [&](const Mesh& mesh) {
    if (!mesh.pbr || mesh.pbr->alpha != alpha) return false;
    const auto is_wanted = [](const kernels::Field& field) { return field.sums.is_wanted(); };
    const auto has_alpha = [&](const kernels::Field& field) {
      return field.channels == 4 && is_wanted(field);
    };
    const std::optional<int> texture = mesh.textures[kernels::kBaseMap];
    return is_wanted(mesh.pbr->opacity) || is_wanted(mesh.pbr->cutoff) ||
           has_alpha(mesh.part.diffuse) || has_alpha(mesh.part.colors) ||
           is_wanted(mesh.part.base_map.uv) || (texture && textures[*texture].gradient);
  });
}

bool SceneContents::has(ImageKind kind) const {
  return std::count(images.begin(), images.end(), kind) > 0;
}

int SceneContents::channels_of(ImageKind kind) const {
  const int all[kernels::kImageKinds] = {scene.channels, scene.channels, 1, 3, 1, 3, 2};
  return all[kind];
}

}  // namespace glr::mesh
