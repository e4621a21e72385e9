#include "cc/shapes/steps.h"

#include "cc/base/error.h"
#include "cc/op/limits.h"
#include "cuda_kernels/shapes/paint/layers.h"

namespace glr::shapes {
namespace {

using kernels::Blend;
using kernels::ShapeGroup;

class PlanReader {
 public:
  PlanReader(const std::string& plan, std::vector<ShapeGroup>& groups,
             const std::vector<kernels::Strided<const float>>& opacities)
      : plan_(plan), groups_(groups), opacities_(opacities) {}

  std::vector<Step> read_all(int channels) {
    std::vector<Step> steps = read_list({channels, false, 0});
    if (at_ < plan_.size() || group_ < groups_.size() || sheet_ < opacities_.size()) fail();
    return steps;
  }

 private:
  struct Context {
    int channels;
    bool is_clip;
    int depth;
  };

  [[noreturn]] void fail() const {
    throw Error(Code::kInvalidArgument, "the plan does not fit the ", groups_.size(),
                " groups and ", opacities_.size(), " sheets at character ", at_, "; call glr.draw");
  }

  bool take(char token) {
    const bool is_next = at_ < plan_.size() && plan_[at_] == token;
    at_ += is_next;
    return is_next;
  }

  std::vector<Step> read_list(const Context& context) {
    std::vector<Step> steps;
    for (;;) {
      if (take('(')) {
        steps.push_back(read_sheet(context));
      } else if (take('g')) {
        append(steps, read_groups(take('+') ? 2 : 1, context));
      } else {
        return steps;
      }
    }
  }

  static void append(std::vector<Step>& steps, const Step& step) {
    if (steps.empty() || steps.back().kind != step.kind || step.kind == Step::Kind::kUnion) {
      return steps.push_back(step);
    }
    steps.back().shapes.end = step.shapes.end;
    steps.back().has_max |= step.has_max;
    steps.back().has_ramps |= step.has_ramps;
  }

  Step read_groups(int count, const Context& context) {
    if (group_ + count > groups_.size()) fail();
    const ShapeGroup& first = groups_[group_];
    const int64_t end = shape_ + int64_t{count} * first.shape_count;
    if (end > INT32_MAX / 2) {
      throw Error(Code::kInvalidArgument, "a scene may have 2^30 shapes, got ", end,
                  "; draw them in several calls, each with the last image as its background");
    }
    const Step::Kind kind = context.is_clip                ? Step::Kind::kCover
                            : first.blend == Blend::kUnion ? Step::Kind::kUnion
                                                           : Step::Kind::kShapes;
    Step step{kind, {shape_, static_cast<int>(end)}};
    for (int turn = 0; turn < count; ++turn) {
      ShapeGroup& group = groups_[group_++];
      if (group.shape_count != first.shape_count || group.blend != first.blend) fail();
      group.first_shape = shape_ + turn;
      group.shape_step = count;
      group.channels = context.channels;
      step.has_max |= group.blend == Blend::kMax;
      step.has_ramps |= group.ramps.stop_count > 0;
      step.shares_channels &= !group.channel.strides[1] &&
                              group.channel.data == first.channel.data &&
                              group.color_count == first.color_count;
    }
    shape_ = step.shapes.end;
    return step;
  }

  Step read_sheet(Context context) {
    if (sheet_ == opacities_.size()) fail();
    if (++context.depth > op::kDeepestSheets) {
      throw Error(Code::kInvalidArgument, "sheets may nest ", op::kDeepestSheets,
                  " deep; leave out those that change nothing");
    }
    Step step{Step::Kind::kSheet, {shape_, shape_}};
    step.sheet = static_cast<int>(sheet_);
    step.opacity = opacities_[sheet_++];
    step.content = read_list(context);
    if ((step.has_clip = take('c'))) step.clip = read_list({1, true, context.depth});
    if ((step.has_mask = take('m'))) {
      step.mask = read_list({kernels::kMaskChannels, false, context.depth});
    }
    if (!take(')')) fail();
    step.shapes.end = shape_;
    return step;
  }

  const std::string& plan_;
  std::vector<ShapeGroup>& groups_;
  const std::vector<kernels::Strided<const float>>& opacities_;
  size_t at_ = 0, group_ = 0, sheet_ = 0;
  int shape_ = 0;
};

}  // namespace

std::vector<Step> read_plan(const std::string& plan, std::vector<ShapeGroup>& groups,
                            const std::vector<kernels::Strided<const float>>& sheet_opacities,
                            int channels) {
  return PlanReader(plan, groups, sheet_opacities).read_all(channels);
}

}  // namespace glr::shapes
