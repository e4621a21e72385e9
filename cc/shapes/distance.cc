#include "cuda_kernels/shapes/distance.h"

#include "cc/shapes/arguments.h"
#include "cc/shapes/surveyed_groups.h"

namespace glr::shapes {

using namespace op;

namespace {

template <class Group>
struct DistanceInputs : Operation {
  using Operation::Operation;

  List<Group> groups{this};
  Input<double> queries{this, "queries", "B M 2"};

  void check() const override {
    for (const Geometry& group : groups) check_points(group.kind.get(), group.points);
  }

  SurveyedGroups survey(const Device& device) const {
    std::vector<kernels::ShapeGroup> views;
    for (const Geometry& group : groups) views.push_back(group.view());
    check_values(device, views, extent("B"));
    return {*this, device, views, extent("B"), /*takes_all=*/true};
  }

  kernels::Grid grid() const { return {queries.extent(-2), 1, extent("B")}; }
};

struct DistanceToShapes final : DistanceInputs<Geometry> {
  using DistanceInputs::DistanceInputs;

  Output<float> distances{this, "distances", "B M"};

  void run(const Device& device) const override {
    const SurveyedGroups surveyed = survey(device);
    launch(device, grid(),
           kernels::MeasureDistances{surveyed.table, surveyed.extents,
                                     queries.batch<kernels::Point>(), distances.batch()},
           Effort::kHeavy);
  }
};
GLR_OPERATION(DistanceToShapes, "distance_to_shapes");

struct GeometryWithGradient : Geometry {
  using Geometry::Geometry;

  GeometryGradient gradient{*this};
};

struct DistanceToShapesGradient final : DistanceInputs<GeometryWithGradient> {
  using DistanceInputs::DistanceInputs;

  Input<float> distances{this, "distances", "B M"};
  Input<float> distances_gradient{this, "distances_gradient", "B M"};
  Gradient<double> queries_gradient{this, queries};
  Wanted wanted{this};

  void run(const Device& device) const override {
    zero_wanted_outputs(*this, device);
    if (extent("B") == 0 || extent("M") == 0) return;
    const SurveyedGroups surveyed = survey(device);
    const auto list_sums = [&](Adders& adders) {
      const SumsOfImages of{adders, 0, extent("B")};
      std::vector<kernels::GroupGradient> all;
      for (const GeometryWithGradient& group : groups) all.push_back(group.gradient.sums(of));
      return std::pair{all, of(queries_gradient, 2)};
    };
    Summation(*this, device).run_listed(list_sums, [&](const auto& sums) {
      launch(device, grid(),
             kernels::MeasureDistancesBackward{surveyed.table, surveyed.extents,
                                               queries.batch<kernels::Point>(), distances.batch(),
                                               distances_gradient.batch(),
                                               upload(device, sums.first), sums.second},
             Effort::kHeavy);
    });
  }
};
GLR_OPERATION(DistanceToShapesGradient, "the gradient of distance_to_shapes");

}  // namespace
}  // namespace glr::shapes
