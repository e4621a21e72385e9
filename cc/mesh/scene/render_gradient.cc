// The gradient of render_mesh. Of the forward pass it takes the images, and what each sample saw.

#include "cc/mesh/scene/joined_image.h"
#include "cc/mesh/scene/rays.h"
#include "cc/mesh/scene/rich_shading.h"
#include "cuda_kernels/mesh/scene/place_gradient.h"
#include "cuda_kernels/mesh/scene/shade_gradient.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::Adder;
using kernels::PlacedMeshes;
using kernels::Upstream;

bool must_join(const SceneContents& contents) {
  return contents.images.size() > 1 || contents.grid.count() > 1;
}

// Which of the costlier gradients anything needs.
struct Needs {
  bool moves, cut_outs, shadows;

  explicit Needs(const SceneContents& contents) {
    using kernels::Alpha;
    const kernels::Scene& scene = contents.scene;
    const auto is_deformed = [](const SceneContents::Mesh& mesh) {
      return mesh.part.vertices.sums.is_wanted();
    };
    const auto moves_a_shadow = [](const kernels::Light& light) {
      return light.shadow >= 0 && light.place.sums.is_wanted();
    };
    moves = scene.view.sums.is_wanted() || scene.projection.sums.is_wanted() ||
            scene.has_moving_instances ||
            std::any_of(contents.meshes.begin(), contents.meshes.end(), is_deformed);
    cut_outs = moves ? contents.has(Alpha::kMask) : contents.wants_gradient_of(Alpha::kMask);
    shadows = scene.shadows.count > 0 &&
              (moves || cut_outs || contents.wants_gradient_of(Alpha::kBlend) ||
               std::any_of(contents.lights.begin(), contents.lights.end(), moves_a_shadow));
  }
};

// The backward pass of one slice.
class SliceGradient {
 public:
  SliceGradient(const Operation& operation, const Device& device, const SceneContents& contents,
                const SceneSlice& slice, const SumPool& pool, const Needs& needs)
      : operation_(operation),
        device_(device),
        contents_(contents),
        slice_(slice),
        pool_(pool),
        summation_(operation, device),
        needs_(needs) {}

  void take(kernels::ImageKind kind, kernels::Plane<const float> image,
            kernels::Plane<const float> gradient) {
    images_[kind] = image;
    shading_.upstream[kind] = as_means(gradient);
    if (contents_.grid.count() > 1 && is_of_one_sample(kind))
      shading_.upstream[kind].source = Upstream::kMiddles;
  }

  void run(Edges edges) {
    if (edges == Edges::kAntialias) {
      through_blend();
    } else if (edges == Edges::kGradients && (needs_.moves || needs_.cut_outs)) {
      through_boundaries();
    }
    through_shading();
    const kernels::Scene& scene = slice_.scene;
    if (!scene.placement_sums.is_wanted() && !scene.tint_sums.is_wanted()) return;
    add_to_pool([&](Adder<float> adder) {
      launch(device_, {scene.slots + 1, 1, slice_.images},
             kernels::PullBackSlots{scene, slice_.sizes, adder}, Effort::kHeavy);
    });
  }

 private:
  template <class Scatter>
  void add_to_pool(const Scatter& scatter) {
    summation_.run(scatter, pool_.totals());
  }

  Upstream as_means(kernels::Plane<const float> plane) const {
    return {plane, Upstream::kMeans, 1.0f / static_cast<float>(contents_.grid.count())};
  }

  JoinedImage blank() const { return {operation_, device_, contents_, slice_}; }

  // Each sample gets an equal share of its pixel.
  template <class PlaneOf>
  kernels::Batch<const float> join(const PlaneOf& plane_of) const {
    if (!must_join(contents_)) {
      const kernels::Plane<const float> only = plane_of(contents_.images.front());
      return {only.values, contents_.grid.pixel_at(1, 0, 0) * only.stride};
    }
    const JoinedImage joined = blank();
    for (const kernels::ImageKind kind : contents_.images) {
      launch(device_, slice_.samples(),
             kernels::SpreadOverSamples{as_means(plane_of(kind)), contents_.channels_of(kind),
                                        contents_.grid, joined.plane(kind)});
    }
    return joined.values();
  }

  // Unless the images are the samples as they were shaded, that is done again.
  kernels::CrossingMap<PlacedMeshes> find_crossings(bool are_samples) const {
    kernels::Batch<const float> values;
    if (are_samples) {
      values = join([&](kernels::ImageKind kind) { return images_[kind]; });
    } else {
      const JoinedImage joined = blank();
      shade(device_, slice_, contents_.grid, joined.as_targets());
      values = joined.values();
    }
    return find_boundaries(operation_, device_, contents_, slice_, values);
  }

  // An image of one sample still takes the gradient of its boundaries from all of them.
  kernels::Batch<const float> joined_gradient() const {
    return join([&](kernels::ImageKind kind) { return shading_.upstream[kind].plane; });
  }

  void through_boundaries() {
    const auto map = find_crossings(contents_.grid.count() == 1);
    const kernels::Batch<const float> upstream = joined_gradient();
    add_to_pool([&](Adder<float> adder) {
      if (needs_.moves)
        pull_back_boundaries(device_, slice_.images, map, upstream, {slice_.scene, adder, true});
      if (needs_.cut_outs) pull_back_cut_outs(device_, slice_, map, upstream, adder);
    });
  }

  void through_blend() {
    const auto map = find_crossings(false);
    const kernels::Batch<const float> upstream = joined_gradient();
    const JoinedImage sharp = blank();
    const Totals<float> of_sharp{sharp.values().data, sharp.floats()};
    copy(device_, of_sharp.data, upstream.data, of_sharp.count * int64_t{sizeof(float)});
    const auto scatter = [&](Adder<float> to_image, Adder<float> to_pool) {
      launch(device_, slice_.samples(),
             kernels::ScatterBlendGradient<PlacedMeshes>{map,
                                                         upstream,
                                                         /*is_copied=*/true,
                                                         sharp.values(),
                                                         to_image,
                                                         {slice_.scene, to_pool, needs_.moves}});
      if (needs_.cut_outs) pull_back_cut_outs(device_, slice_, map, upstream, to_pool);
    };
    summation_.run(scatter, of_sharp, pool_.totals());
    for (const kernels::ImageKind kind : contents_.images) {
      Upstream& own = shading_.upstream[kind];
      if (!own.plane.exists() || own.source == Upstream::kMiddles) continue;
      own = {sharp.plane<const float>(kind), Upstream::kSamples, 1};
    }
  }

  void through_shading() {
    const auto varies = [&](kernels::ImageKind kind) {
      return (kind != kernels::kMask || slice_.scene.layers > 1) &&
             shading_.upstream[kind].plane.exists();
    };
    if (std::none_of(contents_.images.begin(), contents_.images.end(), varies)) return;
    if (slice_.scene.is_rich) return through_layers();
    add_to_pool([&](Adder<float> adder) {
      launch_on_samples<kernels::PullBackSamples>(
          device_, slice_, contents_.grid, adder.pass == kernels::Pass::kAnyOrder, shading_, adder);
    });
  }

  void through_layers() {
    SceneSlice slice = slice_;
    kernels::ShadowPlanes& shadows = slice.scene.shadows;
    const bool has_shadows = needs_.shadows && shading_.upstream[kernels::kColor].plane.exists();
    const int64_t each =
        shadows.count * shadows.layers * shadows.size.offset(shadows.size.height, 0);
    if (has_shadows) shadows.gradients = operation_.scratch<float>(device_, slice.images, each);
    add_to_pool([&](Adder<float> adder) {
      if (has_shadows)
        fill_with_zeros(device_, shadows.gradients.data,
                        slice.images * each * int64_t{sizeof(float)});
      pull_back_composite(device_, slice, contents_.grid, shading_, adder);
      if (has_shadows) pull_back_shadows(device_, contents_, slice, adder);
    });
  }

  const Operation& operation_;
  Device device_;
  const SceneContents& contents_;
  const SceneSlice& slice_;
  const SumPool& pool_;
  Summation summation_;
  Needs needs_;
  kernels::UpstreamImages shading_{};
  kernels::Plane<const float> images_[kernels::kImageKinds] = {};
};

struct RenderSceneGradient final : SceneArguments {
  using SceneArguments::SceneArguments;

  struct Image : Input<float> {
    explicit Image(Operation* owner) : Input(owner, "images", "B H W C") {}
  };
  struct ImageGradient : Optional<float> {
    explicit ImageGradient(Operation* owner) : Optional(owner, "images_gradient", "B H W C") {}
  };
  struct FloatsGradient : Gradient<> {
    explicit FloatsGradient(Operation* owner)
        : Gradient(owner, static_cast<SceneArguments*>(owner)->floats[*owner->current_item]) {}
  };

  Input<uint32_t> seen{this, "seen", "B H W"};
  List<Image> images{this, "image_count"};
  List<ImageGradient> images_gradient{this, "image_count"};
  List<FloatsGradient> floats_gradient{this, "float_count"};
  Given given{this};
  Wanted wanted{this};

  void check() const override {
    SceneArguments::check();
    const auto is_shared = [&](const Argument& each) { return each.images != extent("B"); };
    if (is_shared(seen) || std::any_of(images.begin(), images.end(), is_shared) ||
        std::any_of(images_gradient.begin(), images_gradient.end(), is_shared)) {
      throw Error(Code::kInvalidArgument, "the images and their gradients need the whole batch");
    }
  }

  const Argument* gradient_of(int index) const override {
    return floats_gradient[index].is_wanted ? &floats_gradient[index] : nullptr;
  }

  void run(const Device& device) const override {
    SumPool pool;
    SceneContents contents(*this, pool);
    const int64_t joined = sizeof(float) * JoinedImage::count_channels(contents);
    const int copies = edges.get() == Edges::kAntialias ? 3 : must_join(contents) ? 2 : 0;
    const int layers = contents.scene.layers;
    const Needs needs(contents);
    const int64_t each =
        (edges.get() == Edges::kNone ? 0 : copies * joined + layers * kCrossingBytes) +
        needs.shadows * contents.scene.shadows.count * layers * int64_t{sizeof(float)};
    const PreparedScene scene(*this, device, contents, pool, seen.batch(),
                              {each, false, false, needs.shadows});
    const auto has_values = [](const Argument& image) {
      return image.is_given && image.bytes() > 0;
    };
    if (std::any_of(images_gradient.begin(), images_gradient.end(), has_values)) {
      scene.for_each_slice([&](const SceneSlice& slice) {
        const int first = slice.scene.first_image;
        SliceGradient gradient(*this, device, contents, slice, pool, needs);
        const auto plane_of = [&](const Input<float>& image) -> kernels::Plane<const float> {
          if (!has_values(image)) return {};
          return {image.batch()[first], image.extent(-1)};
        };
        for (size_t i = 0; i < images.size(); ++i)
          gradient.take(contents.images[i], plane_of(images[i]), plane_of(images_gradient[i]));
        gradient.run(edges.get());
      });
    }
    scene.write_gradients();
  }
};
GLR_OPERATION(RenderSceneGradient, "the gradient of render_mesh");

}  // namespace
}  // namespace glr::mesh
