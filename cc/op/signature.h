// What an operation takes and gives, and the one rule that relates their shapes.
//
// A shape is declared as a pattern such as "B V 4". A number is a fixed extent. A letter is an
// extent that must be the same wherever it appears. A leading B is the batch axis: an input may
// omit it or have 1 there, and is then shared by all images. If no input has it, no output has.
// A lower-case letter is the upper-case one's extent, or else 1 to share one value along that axis.
// The pattern "..." takes any shape, which the operation then checks for itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/base/error.h"
#include "cuda_kernels/core/pixel_types.h"

namespace glr::op {

// An extent that is not known while tracing.
inline constexpr int64_t kUnknown = -1;

using Shape = std::vector<int64_t>;

// Of an operation's lists, in the order of their declaration. The last also serves any after it.
using Lengths = std::vector<int>;

// An element type, as each framework names it.
struct DataType {
  const char* name;  // NumPy's.
  int bytes;
  const char* tensorflow_name;
  int tensorflow_code;
  const char* stablehlo_name;
  int xla_code;
};

template <class Element>
inline constexpr DataType kDataType = Element::is_not_a_tensor_type;
template <>
inline constexpr DataType kDataType<float> = {"float32", 4, "float", 1, "f32", 11};
template <>
inline constexpr DataType kDataType<uint32_t> = {"uint32", 4, "uint32", 22, "ui32", 8};
template <>
inline constexpr DataType kDataType<double> = {"float64", 8, "double", 2, "f64", 12};
template <>
inline constexpr DataType kDataType<kernels::Half> = {"float16", 2, "half", 19, "f16", 10};
template <>
inline constexpr DataType kDataType<uint8_t> = {"uint8", 1, "uint8", 4, "ui8", 6};
template <>
inline constexpr DataType kDataType<bool> = {"bool", 1, "bool", 10, "i1", 1};

struct TensorSpec {
  std::string name;
  DataType type;
  std::vector<std::string> axes;
  std::string remedy;         // For an input: what to do about a wrong shape.
  std::optional<int> source;  // For a gradient: the input that it belongs to, whose shape it has.
  std::optional<int> item;    // For a member of a List: its position there,
  int list;                   // and which of the signature's lists that is.

  std::string label() const { return item ? concatenate(name, "[", *item, "]") : name; }
  bool is_batched() const { return !axes.empty() && axes.front() == "B"; }
  bool is_free() const { return !axes.empty() && axes.front() == "..."; }
};

struct AttributeSpec {
  std::string name;
  std::vector<std::string> choices;  // Empty for free text.
  bool is_list;                      // Its value has a part for each item, between commas.

  std::string default_value() const { return choices.empty() ? "" : choices.front(); }
};

struct Signature {
  std::string name;      // Of the TensorFlow op and the XLA target. Saved models store it.
  std::string function;  // What messages call it.
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<AttributeSpec> attributes;
  std::vector<std::string> lists;  // What the frameworks call the length of each.
  bool is_stateful = false;        // It is never folded or merged, and XLA cannot compile it.
};

struct InputAxis {
  int input;
  int axis;
};

// Where an output's extent comes from: `fixed` if there are no `sources`, or else the first source
// that is not 1.
struct Extent {
  int64_t fixed = 1;
  std::vector<InputAxis> sources;
};

// Whether an axis of a pattern is this letter, in either case.
inline bool names_letter(std::string_view axis, std::string_view letter) {
  return (axis.front() == letter.front() || axis.front() == letter.front() + ('a' - 'A')) &&
         axis.substr(1) == letter.substr(1);
}

// The input axes that carry a letter, for inputs of these ranks.
std::vector<InputAxis> find_axes(const Signature& signature, const std::vector<int>& ranks,
                                 const std::string& letter);

// For each output, each axis. The ranks must fit the patterns.
GLR_EXPORT std::vector<std::vector<Extent>> trace_extents(const Signature& signature,
                                                          const std::vector<int>& ranks);

// The output shapes. Throws if the inputs break the rule, as far as their extents are known.
GLR_EXPORT std::vector<Shape> infer_shapes(const Signature& signature,
                                           const std::vector<Shape>& inputs);

struct AttributePart {
  std::string text;
  int choice;  // Its position among the choices.
};

// Throws for a part that is none of the attribute's choices.
GLR_EXPORT std::vector<AttributePart> split_value(const AttributeSpec& attribute,
                                                  const std::string& value);

int64_t count_elements(const Shape& shape);
std::string to_string(const Shape& shape);

}  // namespace glr::op
