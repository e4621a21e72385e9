// The whole of render_mesh: from a scene's tensors to all of its images.

#include "cc/mesh/gl_rasterizer.h"
#include "cc/mesh/scene/joined_image.h"
#include "cc/mesh/scene/rays.h"
#include "cc/mesh/visibility.h"
#include "cc/op/engines.h"

namespace glr::mesh {

using namespace op;

namespace {

using kernels::PlacedMeshes;

struct RenderScene final : SceneArguments {
  using SceneArguments::SceneArguments;

  struct Image : Output<float> {
    explicit Image(Operation* owner) : Output(owner, "images", "B H W C") {}
  };
  struct Ids : Output<uint32_t> {
    explicit Ids(Operation* owner) : Output(owner, "labels", "B H W") {}
  };

  Choice<kernels::Cull> cull{this, "cull", {"none", "back", "front"}};
  Choice<Engine> engine{this, "engine", {"auto", "gl", "compute"}};
  List<Image> images{this, "image_count"};
  List<Ids> labels{this, "label_count"};
  Output<uint32_t> seen{this, "seen", "B H W"};  // The planes of `size`, for the gradient.

  void run(const Device& device) const override {
    SumPool no_gradients;
    SceneContents contents(*this, no_gradients);
    // GL needs every instance's vertices written out, and the host must know how many there are.
    const bool is_auto = engine.get() == Engine::kAuto;
    const Engine chosen = is_auto && contents.has_instances ? Engine::kCompute : engine.get();
    const bool blends = edges.get() == Edges::kAntialias && !images.empty();
    const int64_t joined = sizeof(float) * JoinedImage::count_channels(contents);
    const int64_t each = blends ? 2 * joined + contents.scene.layers * kCrossingBytes
                         : contents.grid.count() > 1 ? joined
                                                     : 0;
    const bool has_alpha =
        contents.has(kernels::Alpha::kMask) || contents.has(kernels::Alpha::kBlend);
    const PreparedScene scene(*this, device, contents, no_gradients, seen.batch(),
                              {each, chosen == Engine::kGl && contents.has_instances, true,
                               has_alpha || contents.scene.shadows.count > 0});
    scene.for_each_slice([&](const SceneSlice& slice) {
      const kernels::MeshBatch<PlacedMeshes> meshes{
          slice.images, slice.scene.placed, slice.scene.size, cull.get(), {}};
      const kernels::IdWriter writer{slice.scene.size, seen.batch().from(slice.scene.first_image)};
      with_own_scratch([&] {
        run_on_engine(
            chosen, device, [&] { rasterize_with_gl(device, meshes, writer); },
            [&] { rasterize_with_kernels(*this, device, meshes, writer); });
      });
      if (has_alpha) find_layers(device, slice, cull.get(), writer.ids);
      trace_shadows(device, contents, slice);
      write_outputs(device, contents, slice, blends);
    });
  }

  void write_outputs(const Device& device, const SceneContents& contents, const SceneSlice& slice,
                     bool blends) const {
    const int first = slice.scene.first_image;
    const kernels::SampleGrid grid = contents.grid;
    kernels::ShadedImages results{};
    for (size_t i = 0; i < images.size(); ++i) {
      if (images[i].extent(-1) == 0) continue;
      results.images[contents.images[i]] = {images[i].batch()[first], images[i].extent(-1)};
    }
    for (size_t i = 0; i < labels.size(); ++i) {
      (contents.labels[i] == Label::kTriangleId ? results.triangle_id : results.instance_id) =
          labels[i].batch()[first];
    }
    if (!blends && grid.count() == 1) return shade(device, slice, grid, results);

    const JoinedImage sharp(*this, device, contents, slice);
    shade(device, slice, grid, sharp.as_targets(results));
    const JoinedImage smooth = blends ? JoinedImage(*this, device, contents, slice) : sharp;
    if (blends) {
      const auto map = find_boundaries(*this, device, contents, slice, sharp.values());
      launch(device, slice.samples(),
             kernels::BlendAcrossBoundaries<PlacedMeshes>{map, smooth.values()});
    }
    for (const kernels::ImageKind kind : contents.images) {
      const bool is_picked = grid.count() > 1 && is_of_one_sample(kind);
      launch(device, {grid.size.width, grid.size.height, slice.images},
             kernels::ResolveSamples{(is_picked ? sharp : smooth).plane<const float>(kind), grid,
                                     is_picked, results.images[kind]});
    }
  }
};
GLR_OPERATION(RenderScene, "render_mesh");

}  // namespace
}  // namespace glr::mesh
