// How an operation is declared: once, for every framework and device.
//
//   struct Blur final : Operation {
//     Input<float> image{this, "image", "B H W C"};
//     Output<float> blurred{this, "blurred", "B H W C"};
//
//     void run(const Device& device) const override {
//       launch(device, pixels(), kernels::Blur{image.batch(), blurred.batch()});
//     }
//   };
//   GLR_OPERATION(Blur, "blur");
//
// An operation named BlurGradient is Blur's gradient. Its inputs are named after Blur's inputs and
// outputs, or after those outputs plus "_gradient", and its outputs are Gradient members. If it
// has several, it also has a Wanted. If Blur has several outputs, their gradients are Optional.
#pragma once

#include <deque>

#include "cc/device/launch.h"
#include "cc/op/declaration.h"

namespace glr::op {

// Arguments that come once for each item. An operation that has a List is constructed from the
// Lengths. Lists of one name have one length, and an operation's only list cannot be empty. The
// letters in an Item's patterns, apart from B, are that item's own.
template <class Item>
struct List : std::deque<Item> {
  explicit List(Operation* owner, const char* name = "items") {
    std::vector<std::string>& names = owner->lists;
    const size_t list = std::find(names.begin(), names.end(), name) - names.begin();
    if (list == names.size()) names.emplace_back(name);
    owner->current_list = static_cast<int>(list);
    for (int item = 0; item < owner->lengths[std::min(list, owner->lengths.size() - 1)]; ++item) {
      owner->current_item = item;
      this->emplace_back(owner);
    }
    owner->current_item.reset();
  }
};

template <class Element>
struct Input : Argument {
  Input(Operation* owner, const char* name, const char* pattern, const char* remedy = "")
      : Argument(kDataType<Element>, name, pattern, remedy, nullptr) {
    owner->enrol<Argument>(owner->inputs, this);
  }

  template <class View = Element>
  kernels::Batch<const View> batch() const {
    return is_given ? view<const View>() : kernels::Batch<const View>{};
  }
};

template <class Element>
struct Optional : Input<Element> {
  Optional(Operation* owner, const char* name, const char* pattern)
      : Input<Element>(owner, name, pattern) {
    this->is_optional = true;
  }
};

template <class Element>
struct Output : Argument {
  Output(Operation* owner, const char* name, const char* pattern, const Argument* source = nullptr)
      : Argument(kDataType<Element>, name, pattern, "", source) {
    owner->enrol<Argument>(owner->outputs, this);
  }

  template <class View = Element>
  kernels::Batch<View> batch() const {
    return view<View>();
  }
};

// The gradient of an input: it has the input's shape, and its name plus "_gradient".
template <class Element = float>
struct Gradient : Output<Element> {
  Gradient(Operation* owner, const Input<Element>& input)
      : Output<Element>(owner, input.name, input.pattern, &input) {}
};

// A string attribute. The choices stand in the order of Enum's values, and the first is the
// default.
template <class Enum>
struct Choice : Attribute {
  Choice(Operation* owner, const char* name, std::initializer_list<const char*> choices)
      : Attribute(name, choices) {
    owner->enrol<Attribute>(owner->attributes, this);
  }

  Enum get() const { return static_cast<Enum>(value.choice); }
};

// A string attribute of free text, which is empty by default. In a List it holds no comma.
struct Text : Attribute {
  Text(Operation* owner, const char* name) : Attribute(name, {}) {
    owner->enrol<Attribute>(owner->attributes, this);
  }

  const std::string& get() const { return value.text; }
};

// Lets a caller spare an operation some of its gradients: a digit for each output, 0 for one that
// need not be written. Empty stands for all.
struct Wanted : Text {
  explicit Wanted(Operation* owner) : Text(owner, "wanted") { owner->wanted_outputs = this; }
};

// The same for the inputs. Only one that is Optional may have a 0. Its batch is then null, and any
// tensor of its shape holds its place.
struct Given : Text {
  explicit Given(Operation* owner) : Text(owner, "given") { owner->given_inputs = this; }
};

}  // namespace glr::op
