// One call of an operation, with its arguments filled in. cc/op/arguments.h shows a declaration.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "cc/base/pinned.h"
#include "cc/op/call.h"
#include "cc/op/carver.h"

namespace glr::op {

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
  int list = 0;
  bool is_optional = false;

  void* data = nullptr;
  Shape shape;
  int64_t images = 1;  // 1 if all images share it.
  bool is_given = true;
  bool is_wanted = true;  // A gradient that is not need not be written.
};

struct Attribute : Pinned {
  Attribute(const char* name, std::initializer_list<const char*> choices)
      : name(name), choices(choices) {}

  const char* name;
  std::vector<const char*> choices;
  std::optional<int> item;
  int list = 0;
  AttributePart value{};
};

// Throws for a side that no engine can draw.
void check_size(kernels::ImageSize size);

// Each call makes an instance, whose members enrol here in the order of their declaration.
class Operation : Pinned {
 public:
  Operation() = default;
  explicit Operation(const Lengths& lengths) : lengths(lengths) {}
  virtual ~Operation() = default;

  // Rejects what the patterns cannot express. Runs before any output is allocated.
  virtual void check() const {}

  // Whether the outputs depend on more than the inputs.
  virtual bool is_stateful() const { return false; }

  // Writes every element of every wanted output. Skipped if they are all empty.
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

  // The same, with a copy of some records.
  template <class Record>
  const Record* upload(const Device& device, const std::vector<Record>& records) const {
    const int64_t bytes = records.size() * sizeof(Record);
    void* memory = scratch(device, bytes);
    copy_from_host(device, memory, records.data(), bytes);
    return static_cast<const Record*>(memory);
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

  // The scratch memory that `work` takes serves later requests again, after what `work` has queued.
  void with_own_scratch(const std::function<void()>& work) const;

  template <class Member>
  void enrol(std::vector<Member*>& members, Member* member) {
    member->item = current_item;
    member->list = current_list;
    members.push_back(member);
  }

  std::vector<Argument*> inputs;
  std::vector<Argument*> outputs;
  std::vector<Attribute*> attributes;
  const Attribute* given_inputs = nullptr;
  const Attribute* wanted_outputs = nullptr;
  Lengths lengths;
  std::vector<std::string> lists;
  std::optional<int> current_item;
  int current_list = 0;
  const Signature* signature = nullptr;
  Call* call = nullptr;

 private:
  // Blocks of scratch memory, after their sizes.
  mutable std::vector<std::pair<int64_t, void*>> taken_;
  mutable std::multimap<int64_t, void*> spare_;
};

}  // namespace glr::op
