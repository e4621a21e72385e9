#include "cc/op/signature.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace glr::op {
namespace {

// Kernels index each axis with an int. The other limits are past any card's memory, and keep a
// mistake from allocating or looping for long.
constexpr int64_t kLongestAxis = INT32_MAX;
constexpr int64_t kLargestBatch = 1 << 24;
constexpr int64_t kMostChannels = 1 << 16;
constexpr double kMostElements = 0x1p37;

bool is_number(const std::string& axis) { return std::isdigit(axis.front()); }

bool may_be_shared(const std::string& axis) { return axis == "B" || std::islower(axis.front()); }

template <class Item, class Format>
std::string join(const std::vector<Item>& items, const Format& format) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : ", ") + format(item);
  return text;
}

std::string pattern_of(const TensorSpec& spec) {
  return "[" + join(spec.axes, [](const std::string& axis) { return axis; }) + "]";
}

// 1 if a tensor of this rank omits the batch axis, else 0.
int omitted_axes(const TensorSpec& spec, size_t rank) {
  return spec.is_batched() && rank + 1 == spec.axes.size();
}

void check_pattern(const TensorSpec& spec, const Shape& shape) {
  if (spec.is_free()) return;
  const int omitted = omitted_axes(spec, shape.size());
  bool fits = shape.size() + omitted == spec.axes.size();
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    const std::string& wanted = spec.axes[axis + omitted];
    fits = !is_number(wanted) || shape[axis] == kUnknown || shape[axis] == std::stoll(wanted);
  }
  if (!fits) {
    throw Error(Code::kInvalidArgument, spec.label(), " must have shape ", pattern_of(spec),
                ", got ", to_string(shape), spec.remedy.empty() ? "" : "; ", spec.remedy);
  }
}

void check_limits(const TensorSpec& spec, const Shape& shape) {
  double elements = 1;
  int64_t longest = 0;
  size_t after = shape.size();
  for (const int64_t extent : shape) {
    const char letter = spec.is_free() ? '.' : (spec.axes.end() - after--)->front();
    if (letter == 'B' ? extent > kLargestBatch : letter == 'C' && extent > kMostChannels) {
      throw Error(
          Code::kInvalidArgument, spec.label(), " of shape ", to_string(shape),
          " is too large: the limits are a batch of 2^24 and 2^16 channels; split the work");
    }
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
    longest = std::max(longest, extent);
  }
  if (longest > kLongestAxis || elements > kMostElements) {
    throw Error(Code::kInvalidArgument, spec.label(), " of shape ", to_string(shape),
                " is too large: the limits are 2^31 - 1 an axis and 2^37 in all; split the work");
  }
}

// The extent that all `axes` agree on.
int64_t unify(const Signature& signature, const std::vector<Shape>& inputs,
              const std::vector<InputAxis>& axes) {
  const auto extent = [&](const InputAxis& at) { return inputs[at.input][at.axis]; };
  const auto letter = [&](const InputAxis& at) -> const std::string& {
    const TensorSpec& spec = signature.inputs[at.input];
    return spec.axes[spec.is_free() ? 0 : at.axis + omitted_axes(spec, inputs[at.input].size())];
  };
  const auto describe = [&](const InputAxis& at) {
    const TensorSpec& spec = signature.inputs[at.input];
    return concatenate(spec.label(), " ", pattern_of(spec), " is ", to_string(inputs[at.input]));
  };
  const InputAxis* witness = nullptr;
  bool any_unknown = false;
  for (const InputAxis& axis : axes) {
    any_unknown |= extent(axis) == kUnknown;
    if (extent(axis) == kUnknown || (extent(axis) == 1 && may_be_shared(letter(axis)))) continue;
    if (!witness) witness = &axis;
    if (extent(axis) != extent(*witness)) {
      throw Error(Code::kInvalidArgument, describe(*witness), ", but ", describe(axis),
                  "; give them the same ", letter(*witness),
                  letter(axis) == "B" ? ", or a batch of 1 to share" : "");
    }
  }
  return witness ? extent(*witness) : any_unknown ? kUnknown : 1;
}

}  // namespace

std::vector<InputAxis> find_axes(const Signature& signature, const std::vector<int>& ranks,
                                 const std::string& letter) {
  std::vector<InputAxis> found;
  for (int input = 0; input < static_cast<int>(ranks.size()); ++input) {
    const TensorSpec& spec = signature.inputs[input];
    if (spec.is_free()) continue;
    const int omitted = omitted_axes(spec, ranks[input]);
    for (int axis = 0; axis < ranks[input]; ++axis) {
      if (names_letter(spec.axes[axis + omitted], letter)) found.push_back({input, axis});
    }
  }
  return found;
}

std::vector<std::vector<Extent>> trace_extents(const Signature& signature,
                                               const std::vector<int>& ranks) {
  std::vector<std::vector<Extent>> outputs;
  for (const TensorSpec& spec : signature.outputs) {
    std::vector<Extent>& extents = outputs.emplace_back();
    if (spec.is_free()) {
      for (int axis = 0; axis < ranks[*spec.source]; ++axis)
        extents.push_back({1, {{*spec.source, axis}}});
      continue;
    }
    const int omitted = spec.source ? omitted_axes(spec, ranks[*spec.source]) : 0;
    for (int axis = omitted; axis < static_cast<int>(spec.axes.size()); ++axis) {
      const std::string& name = spec.axes[axis];
      if (is_number(name)) {
        extents.push_back({std::stoll(name), {}});
      } else if (spec.source) {
        extents.push_back({1, {{*spec.source, axis - omitted}}});
      } else if (auto sources = find_axes(signature, ranks, name); !sources.empty()) {
        extents.push_back({1, std::move(sources)});
      }
    }
  }
  return outputs;
}

std::vector<Shape> infer_shapes(const Signature& signature, const std::vector<Shape>& inputs) {
  std::vector<int> ranks;
  for (size_t input = 0; input < signature.inputs.size(); ++input) {
    check_pattern(signature.inputs[input], inputs.at(input));
    check_limits(signature.inputs[input], inputs[input]);
    ranks.push_back(static_cast<int>(inputs[input].size()));
  }
  std::set<std::string> checked;
  for (const TensorSpec& spec : signature.inputs) {
    for (const std::string& letter : spec.axes) {
      if (!std::isupper(letter.front()) || !checked.insert(letter).second) continue;
      unify(signature, inputs, find_axes(signature, ranks, letter));
    }
  }
  std::vector<Shape> outputs;
  for (const std::vector<Extent>& extents : trace_extents(signature, ranks)) {
    Shape& shape = outputs.emplace_back();
    for (const Extent& extent : extents) {
      shape.push_back(extent.sources.empty() ? extent.fixed
                                             : unify(signature, inputs, extent.sources));
    }
    check_limits(signature.outputs[outputs.size() - 1], shape);
  }
  return outputs;
}

std::vector<AttributePart> split_value(const AttributeSpec& attribute, const std::string& value) {
  std::vector<AttributePart> parts;
  for (size_t begin = 0; begin <= value.size();) {
    const size_t end = std::min(attribute.is_list ? value.find(',', begin) : -1, value.size());
    const std::string part = value.substr(begin, end - begin);
    const auto found = std::find(attribute.choices.begin(), attribute.choices.end(), part);
    if (found == attribute.choices.end() && !attribute.choices.empty()) {
      const auto quote = [](const std::string& text) { return "'" + text + "'"; };
      throw Error(Code::kInvalidArgument, attribute.name, " must be one of ",
                  join(attribute.choices, quote), ", got ", quote(part));
    }
    parts.push_back({part, static_cast<int>(found - attribute.choices.begin())});
    begin = end + 1;
  }
  return parts;
}

int64_t count_elements(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::string to_string(const Shape& shape) {
  const auto format = [](int64_t n) { return n == kUnknown ? "None" : std::to_string(n); };
  return "[" + join(shape, format) + "]";
}

}  // namespace glr::op
