// What RenderScene and its gradient both take: lists of tensors, and a plan that says what each is.
#pragma once

#include "cc/mesh/scene/plan.h"
#include "cc/mesh/triangles.h"

namespace glr::mesh {

enum class Edges { kGradients, kAntialias, kNone };
enum class Shading { kAuto, kSmooth, kFlat, kCreased };

struct SceneArguments : op::Operation {
  using Operation::Operation;

  struct Floats : op::Input<float> {
    explicit Floats(Operation* owner) : Input(owner, "floats", "...") {}
  };
  struct Words : op::Input<uint32_t> {
    explicit Words(Operation* owner) : Input(owner, "words", "...") {}
  };
  struct Bytes : op::Input<uint8_t> {
    explicit Bytes(Operation* owner) : Input(owner, "bytes", "...") {}
  };
  // These two are empty, and carry the shapes of the outputs.
  struct ImageSize : op::Input<float> {
    explicit ImageSize(Operation* owner) : Input(owner, "image_sizes", "B 0 H W C") {}
  };
  struct LabelSize : op::Input<float> {
    explicit LabelSize(Operation* owner) : Input(owner, "label_sizes", "B 0 H W") {}
  };

  // Empty too. It is that of what the gradient needs to know of each sample: planes, one below the
  // other, with each layer's triangles and then the ShadowPlanes.
  op::Input<float> size{this, "size", "B 0 H W"};
  op::List<ImageSize> image_sizes{this, "image_count"};
  op::List<LabelSize> label_sizes{this, "label_count"};
  op::List<Floats> floats{this, "float_count"};
  op::List<Words> words{this, "word_count"};
  op::List<Bytes> bytes{this, "byte_count"};
  op::Text plan{this, "plan"};
  op::Choice<Edges> edges{this, "edges", {"gradients", "antialias", "none"}};
  op::Choice<Shading> shading{this, "shading", {"auto", "smooth", "flat", "creased"}};

  // Where the gradient of one of `floats` goes, or null.
  virtual const op::Argument* gradient_of(int) const { return nullptr; }

  int planes() const { return count_planes(plan.get()); }
  kernels::ImageSize sample_size() const { return {extent("H") / planes(), extent("W")}; }

  void check() const override { op::check_size(sample_size()); }
};

}  // namespace glr::mesh
