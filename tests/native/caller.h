// Seeded arguments for any operation, with shapes and values that Python would never pass.
#pragma once

#include <sstream>

#include "tests/native/harness.h"

namespace glr::testing {

class Caller {
 public:
  explicit Caller(unsigned seed) : generator_(seed), wildness_(pick({0.0, 0.03, 0.4})) {}

  std::vector<Array> inputs(const op::Signature& signature) {
    std::vector<Array> arrays;
    for (const op::TensorSpec& spec : signature.inputs) {
      op::Shape shape;
      for (const std::string& axis : spec.axes) {
        if (axis != "B" || chance(0.7)) shape.push_back(extent(spec, axis));
      }
      if (chance(0.01)) shape.push_back(2);
      if (chance(0.01)) shape.front() = pick({0, 1, 6});
      arrays.push_back(values(spec, shape));
    }
    return arrays;
  }

  Attributes attributes(const op::Signature& signature, int items) {
    Attributes chosen;
    if (chance(0.3)) chosen["repeatable"] = "";
    for (const op::AttributeSpec& spec : signature.attributes) {
      for (int item = 0; !spec.choices.empty() && item < (spec.is_list ? items : 1); ++item) {
        const std::string& choice = spec.choices[generator_() % spec.choices.size()];
        chosen[spec.name] += (item ? "," : "") + choice;
        if (spec.name != "kind") continue;
        extents_[concatenate("D", item)] = choice == "boxes" ? 5 : 2;
        if (choice == "boxes") extents_[concatenate("P", item)] = 1;
      }
    }
    for (const std::string& list : signature.lists) {
      if (signature.lists.size() > 1) chosen[list] = std::to_string(items);
    }
    if (signature.name == "GlrRunShader") {
      chosen["code"] = write_code();
    } else if (signature.name.rfind("GlrRenderSplats", 0) == 0) {
      shape_splats(chosen["harmonics"] == "true");
    } else if (signature.lists.size() > 1) {
      plan_a_drawing(items, chosen);
    }
    return chosen;
  }

 private:
  // Every instruction that takes an index or has a case left open, on whatever the others give.
  std::string write_code() {
    const int registers = pick({5, 200});
    std::string code = concatenate("registers ", registers, " kept 2 turns 70 table 2 1 9");
    for (int i = 0; i < registers; ++i) {
      code += concatenate(" constant ", i, " ", pick<uint32_t>({0, 1, 2, 64, 1u << 31, ~0u}));
    }
    for (int i = 0; i < 40; ++i) {
      const std::string form = pick<const char*>(
          {"load r r r", "store r r r", "add_to r r r", "keep r r 1", "recall r r 1", "look_up r r",
           "extent r r 7", "place r 0", "place r 9", "swap r r 3", "int_divide r r r", "to_int r r",
           "uint_divide r r r", "to_uint r r", "shift_left r r r", "repeat r 3"});
      std::istringstream words(form);
      for (std::string word; words >> word;) {
        code += " " + (word == "r" ? std::to_string(generator_() % registers) : word);
      }
    }
    return code;
  }

  // Some states are large enough to be used, with whatever they hold.
  void shape_splats(bool has_harmonics) {
    extents_["K"] = has_harmonics ? pick({1, 4, 9, 16}) : 1;
    if (has_harmonics) extents_["C"] = 3;
    extents_["L"] = pick({0, 1});
    extents_["D"] = pick({0, 1});
    extents_["S"] = pick({0, 7, 600, 600});
  }

  // Each group has a ramp, and there are as many sheets as groups.
  void plan_a_drawing(int items, Attributes& chosen) {
    chosen["paint"] = items == 1 ? "ramp" : "ramp,ramp";
    chosen["plan"] = items == 1 ? pick({"(g)", "g(cm)", "(cg)", "(mg)"})
                                : pick({"(gm(g))", "(gc(g))", "g(g)()", "(g+)()"});
    chosen["engine"] = "compute";
    // Groups that take turns must agree in these.
    const int count = pick({1, 2, 7});
    if (chosen["plan"] == "(g+)()") chosen["blend"] = pick({"over,over", "union,union"});
    for (int item = 0; item < items; ++item) {
      const auto own = [&](const char* axis) -> int& { return extents_[concatenate(axis, item)]; };
      own("M") = own("N") = count;
      own("P") = own("D") == 5 ? 1 : pick({7, 19, 50});
      own("S") = pick({1, 2, 5});
      own("T") = chance(0.5) ? own("S") : 0;
      own("J") = 1;
    }
  }

  bool chance(double share) { return std::bernoulli_distribution(share)(generator_); }

  template <class Value>
  Value pick(std::initializer_list<Value> options) {
    return options.begin()[generator_() % options.size()];
  }

  int64_t extent(const op::TensorSpec& spec, std::string axis) {
    if (std::isdigit(axis[0])) return std::stoll(axis);
    if ((axis == "B" || std::islower(axis[0])) && chance(0.3)) return 1;
    axis[0] = static_cast<char>(std::toupper(axis[0]));
    const bool is_slope = axis == "K" && spec.name.find("derivatives") != std::string::npos;
    if (spec.name == "mip_maps" && axis == "N" && chance(0.8)) return 0;
    const int fresh = is_slope ? pick({0, 2}) : chance(0.04) ? 0 : pick({1, 2, 3, 4, 7, 19});
    return extents_.try_emplace(axis, axis == "B" ? fresh % 4 : fresh).first->second;
  }

  double number(bool is_pixel) {
    const double inf = INFINITY;
    if (chance(wildness_)) return pick<double>({0, NAN, inf, -inf, 3e38, -1e30, 1e9, -7e4, 1e-42});
    return std::uniform_real_distribution(-1.0, 1.5)(generator_) * (is_pixel ? 12 : 1);
  }

  Array values(const op::TensorSpec& spec, const op::Shape& shape) {
    const auto fill = [&](const auto& make) {
      std::vector<decltype(make())> all(op::count_elements(shape));
      std::generate(all.begin(), all.end(), make);
      return Array::of(shape, all);
    };
    const std::string type = spec.type.name;
    if (type == "float32") return fill([&] { return static_cast<float>(number(false)); });
    if (type == "float64") return fill([&] { return number(spec.name == "points"); });
    if (type == "bool") return fill([&] { return static_cast<uint8_t>(chance(0.8)); });
    if (type == "uint8") return fill([&] { return pick<uint8_t>({0, 0, 0, 1, 255}); });
    const uint32_t top = spec.name == "channel" ? 1 : pick({1, 3, 7});
    return fill([&] {
      return chance(wildness_) ? pick<uint32_t>({19, 1 << 20, INT32_MAX, 1u << 31, UINT32_MAX})
                               : static_cast<uint32_t>(generator_() % top);
    });
  }

  std::mt19937 generator_;
  double wildness_;
  std::map<std::string, int> extents_;
};

struct RandomCall {
  Attributes attributes;
  std::vector<Array> inputs;
};

inline RandomCall random_call(const op::Declaration& declared, int seed) {
  Caller caller(seed);
  const int items = declared.signature().inputs[0].item ? 1 + seed / 2 % 2 : 1;
  const op::Signature& signature = declared.signature({items});
  return {caller.attributes(signature, items), caller.inputs(signature)};
}

}  // namespace glr::testing
