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
// outputs, or after those outputs plus "_gradient", and its outputs are Gradient members.
#pragma once

#include <deque>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cc/base/pinned.h"
#include "cc/device/launch.h"
#include "cc/op/signature.h"

namespace glr::ops {

// A tensor as its member declares it, and as one call fills it in.
struct Argument : Pinned {
  Argument(const DataType& type, const char* name, const char* pattern, const char* remedy,
           const Argument* source)
      : type(type), name(name), pattern(pattern), remedy(remedy), source(source) {}

  int64_t bytes() const { return count_elements(shape) * type.bytes; }

  // The extent of an axis, counted from the last, which is -1.
  int extent(int axis) const { return static_cast<int>(shape.end()[axis]); }

  // The arrays of the images, read as `View`: for example, four floats at a time as a Vector4.
  template <class View>
  kernels::Batch<View> view() const {
    return {static_cast<View*>(data), images > 1 ? bytes() / images / int64_t{sizeof(View)} : 0};
  }

  const DataType& type;
  const char* name;
  const char* pattern;
  const char* remedy;
  const Argument* source;
  std::optional<int> item;

  void* data = nullptr;
  Shape shape;
  int64_t images = 1;  // 1 if all images share it.
};

struct Attribute : Pinned {
  Attribute(const char* name, std::initializer_list<const char*> choices)
      : name(name), choices(choices) {}

  const char* name;
  std::vector<const char*> choices;
  std::optional<int> item;
  AttributePart value{};
};

class Call;

// Throws for a side that no engine can draw.
void check_size(kernels::ImageSize size);

// Cuts a block of memory into arrays, with one for each image.
class Carver {
 public:
  Carver(void* memory, int64_t images) : memory_(static_cast<char*>(memory)), images_(images) {}

  // Returns the bytes that are now taken.
  template <class Element>
  int64_t place(kernels::Batch<Element>& arrays, int64_t count) {
    arrays = {memory_ ? reinterpret_cast<Element*>(memory_ + bytes_) : nullptr, count};
    return bytes_ += (images_ * count * int64_t{sizeof(Element)} + 15) / 16 * 16;
  }

  int64_t bytes() const { return bytes_; }

 private:
  char* memory_;
  int64_t images_;
  int64_t bytes_ = 0;
};

// Each call makes an instance, whose members enrol here in the order of their declaration.
class Operation : Pinned {
 public:
  virtual ~Operation() = default;

  // Rejects what the patterns cannot express. Runs before any output is allocated.
  virtual void check() const {}

  // Whether the outputs depend on more than the inputs.
  virtual bool is_stateful() const { return false; }

  // Writes every element of every output. Skipped if they are all empty.
  virtual void run(const Device& device) const = 0;

  // The extent of a letter of the patterns. B is 1 if no input has a batch axis.
  int extent(const char* letter) const;

  kernels::ImageSize image_size() const { return {extent("H"), extent("W")}; }
  kernels::Grid pixels() const { return {extent("W"), extent("H"), extent("B")}; }

  // Uninitialized memory on the device, from the framework. Work that `run` queues may use it.
  void* scratch(const Device& device, int64_t bytes) const;

  // The same, as an array of `count` elements for each image, or one that all share.
  template <class Element>
  kernels::Batch<Element> scratch(const Device& device, int64_t images, int64_t count) const {
    void* memory = scratch(device, images * count * int64_t{sizeof(Element)});
    return {static_cast<Element*>(memory), images > 1 ? count : 0};
  }

  template <class Element>
  kernels::Batch<Element> zeroed_scratch(const Device& device, int64_t images,
                                         int64_t count) const {
    const kernels::Batch<Element> arrays = scratch<Element>(device, images, count);
    fill_with_zeros(device, arrays.data, images * count * int64_t{sizeof(Element)});
    return arrays;
  }

  // The same, for all the arrays that lay_out(carver) places. Returns the start.
  template <class LayOut>
  void* carve_scratch(const Device& device, int64_t images, const LayOut& lay_out) const {
    Carver measure(nullptr, images);
    lay_out(measure);
    void* memory = scratch(device, measure.bytes());
    Carver carver(memory, images);
    lay_out(carver);
    return memory;
  }

  template <class Member>
  void enrol(std::vector<Member*>& members, Member* member) {
    member->item = current_item;
    members.push_back(member);
  }

  std::vector<Argument*> inputs;
  std::vector<Argument*> outputs;
  std::vector<Attribute*> attributes;
  std::optional<int> current_item;
  const Signature* signature = nullptr;
  Call* call = nullptr;
};

// Arguments that come once for each of one or more items. An operation that has a List takes their
// number in its constructor. The letters in an Item's patterns, apart from B, are that item's own.
template <class Item>
struct List : std::deque<Item> {
  List(Operation* owner, int count) {
    for (int item = 0; item < count; ++item) {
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
    return view<const View>();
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

// What an adapter supplies for one call.
class Call {
 public:
  struct Tensor {
    void* data;
    Shape shape;
  };

  virtual int input_count() = 0;
  virtual Tensor input(int index, const TensorSpec& spec) = 0;
  virtual std::string attribute(int index, const AttributeSpec& spec) = 0;
  virtual void* output(int index, const TensorSpec& spec, const Shape& shape) = 0;

  // Aligned to 16 bytes. It lasts for as long as work queued during this call needs it.
  virtual void* scratch(const Device& device, int64_t bytes) = 0;

  // Whether the results must be the same on every run, bit for bit.
  virtual bool must_repeat() = 0;

  // Calls `work` with the device that holds `memory`, and with its CUDA context current.
  virtual void on_device(const void* memory, const std::function<void(const Device&)>& work) = 0;

 protected:
  ~Call() = default;
};

class Declaration {
 public:
  using Factory = std::unique_ptr<Operation> (*)(int items);

  Declaration(const char* name, const char* function, Factory create)
      : name_(name), function_(function), create_(create) {}

  // With this many items in its List, if it has one. Members of the same name stand together.
  GLR_EXPORT const Signature& signature(int items = 1) const;

  // The items of a call that has this many input tensors.
  int count_items(int inputs) const;

  // Throws Error alone, with a message that starts with the function's name.
  void execute(Call& call) const;

 private:
  std::unique_ptr<Operation> create(int items) const;
  void bind_and_run(Call& call) const;

  const char* name_;
  const char* function_;
  Factory create_;
  mutable std::mutex mutex_;
  mutable std::map<int, Signature> signatures_;
};

// Every operation. Complete before any static constructor of default priority runs.
GLR_EXPORT const std::vector<const Declaration*>& declarations();

struct Registrar {
  Registrar(const char* name, const char* function, Declaration::Factory create);
};

template <class Type>
std::unique_ptr<Operation> create_operation([[maybe_unused]] int items) {
  if constexpr (std::is_constructible_v<Type, int>) {
    return std::make_unique<Type>(items);
  } else {
    return std::make_unique<Type>();
  }
}

#define GLR_OPERATION(Type, function)                                        \
  const Registrar registrar_of_##Type __attribute__((init_priority(1000))) { \
    "Glr" #Type, function, create_operation<Type>                            \
  }

}  // namespace glr::ops
