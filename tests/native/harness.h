// Calls declared operations without a framework, on the host or on a GPU of the fake driver.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <random>

#include "cc/cuda/context.h"
#include "cc/op/declaration.h"
#include "tests/fakes/cuda.h"

namespace glr::testing {

// Elements of any type, padded to whole words.
struct Array {
  op::Shape shape;
  std::vector<uint32_t> bits;

  template <class Element>
  static Array of(op::Shape shape, const std::vector<Element>& values) {
    const size_t bytes = sizeof(Element) * values.size();
    Array array{std::move(shape), std::vector<uint32_t>((bytes + 3) / 4)};
    if (!values.empty()) std::memcpy(array.bits.data(), values.data(), bytes);
    return array;
  }

  bool operator==(const Array& other) const { return shape == other.shape && bits == other.bits; }
};

inline const op::Declaration& declaration(const std::string& name) {
  for (const op::Declaration* found : op::declarations()) {
    if (found->signature().name == "Glr" + name) return *found;
  }
  throw std::invalid_argument(name);
}

using Attributes = std::map<std::string, std::string>;

// One call. On a GPU it stays queued until its results are read.
class PlainCall final : public op::Call, Pinned {
 public:
  PlainCall(const std::string& name, const Device& device, std::vector<Array> inputs,
            Attributes attributes = {})
      : declaration_(declaration(name)),
        device_(device),
        inputs_(std::move(inputs)),
        attributes_(std::move(attributes)) {}
  ~PlainCall() { fake_cuda::finish(device_.stream); }

  PlainCall& start() {
    declaration_.execute(*this);
    return *this;
  }

  const std::vector<Array>& results() {
    fake_cuda::finish(device_.stream);
    return outputs_;
  }

 private:
  int input_count() override { return static_cast<int>(inputs_.size()); }

  int length(int, const std::string& name) override { return std::stoi(attributes_.at(name)); }

  Tensor input(int index, const op::TensorSpec&) override {
    return {inputs_[index].bits.data(), inputs_[index].shape};
  }

  std::string attribute(int, const op::AttributeSpec& spec) override {
    const auto found = attributes_.find(spec.name);
    return found == attributes_.end() ? spec.default_value() : found->second;
  }

  void* output(int, const op::TensorSpec& spec, const op::Shape& shape) override {
    outputs_.push_back({shape, rubbish(op::count_elements(shape) * spec.type.bytes)});
    return outputs_.back().bits.data();
  }

  void* scratch(const Device&, int64_t bytes) override {
    return scratch_.emplace_back(rubbish(bytes)).data();
  }

  static std::vector<uint32_t> rubbish(int64_t bytes) {
    return std::vector<uint32_t>((bytes + 3) / 4, 0xDEADBEEF);
  }

  bool must_repeat() override { return attributes_.count("repeatable"); }

  void on_device(const void*, const std::function<void(const Device&)>& work) override {
    std::optional<cuda::ScopedContext> context;
    if (device_.is_gpu()) context.emplace(device_.ordinal);
    work(device_);
  }

  const op::Declaration& declaration_;
  Device device_;
  std::vector<Array> inputs_;
  Attributes attributes_;
  std::vector<Array> outputs_;
  std::vector<std::vector<uint32_t>> scratch_;
};

inline std::vector<Array> run(const std::string& name, const Device& device,
                              std::vector<Array> inputs, Attributes attributes = {}) {
  return PlainCall(name, device, std::move(inputs), std::move(attributes)).start().results();
}

inline Device gpu(int ordinal = 0) { return {ordinal, fake_cuda::new_stream()}; }

// The inputs of Rasterize: one triangle, which moves with the image and with `shift`.
inline std::vector<Array> scene(int images, int side, float shift = 0) {
  std::vector<float> positions;
  for (int image = 0; image < images; ++image) {
    const float x = shift + 0.05f * static_cast<float>(image % 16);
    positions.insert(positions.end(),
                     {x - 0.8f, -0.6f, 0, 1, x + 0.7f, -0.6f, 0, 1, x - 0.8f, 0.8f, 0, 1});
  }
  return {Array::of({images, 3, 4}, positions), Array::of<uint32_t>({1, 3}, {0, 1, 2}),
          Array{{0, side, side}, {}}};
}

template <class Element>
Array random(const op::Shape& shape, double low, double high) {
  std::mt19937 generator(shape.size());
  std::vector<Element> values(op::count_elements(shape));
  for (Element& value : values) value = std::uniform_real_distribution(low, high)(generator);
  return Array::of(shape, values);
}

// The largest difference, as a share of the largest value.
template <class Element>
double difference(const Array& actual, const Array& wanted) {
  std::vector<Element> a(op::count_elements(actual.shape)), b(a.size());
  std::memcpy(a.data(), actual.bits.data(), a.size() * sizeof(Element));
  std::memcpy(b.data(), wanted.bits.data(), b.size() * sizeof(Element));
  double largest = 0, worst = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    largest = std::max<double>(largest, std::abs(b[i]));
    if (!(std::abs(a[i] - b[i]) <= worst))
      worst = std::isnan(a[i]) ? INFINITY : std::abs(a[i] - b[i]);
  }
  return worst / largest;
}

// The error that `action` throws.
template <class Action>
std::optional<Error> error_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace glr::testing
