#include "cc/op/declaration.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "cc/base/counters.h"
#include "cc/op/bad_values.h"
#include "cc/op/lent_texts.h"

namespace glr::op {
namespace {

std::vector<const Declaration*>& registry() {
  static auto& all = *new std::vector<const Declaration*>;
  return all;
}

TensorSpec spec_of(const Argument& argument, const std::vector<Argument*>& inputs) {
  std::istringstream pattern(argument.pattern);
  std::vector<std::string> axes{std::istream_iterator<std::string>(pattern), {}};
  for (std::string& axis : axes) {
    if (argument.item && axis != "B" && std::isalpha(axis[0]))
      axis += std::to_string(*argument.item);
  }
  TensorSpec spec{argument.name, argument.type, axes,         argument.remedy,
                  std::nullopt,  argument.item, argument.list};
  if (argument.source) {
    spec.name += "_gradient";
    spec.source = std::find(inputs.begin(), inputs.end(), argument.source) - inputs.begin();
  }
  return spec;
}

// TensorFlow passes all tensors of one list argument before those of the next.
void gather_by_name(std::vector<Argument*>& arguments) {
  std::map<std::string_view, size_t> order;
  size_t runs = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i > 0 && arguments[i]->name == arguments[i - 1]->name) continue;
    order.emplace(arguments[i]->name, order.size());
    ++runs;
  }
  if (runs == order.size()) return;
  std::stable_sort(arguments.begin(), arguments.end(), [&](const Argument* a, const Argument* b) {
    return order[a->name] < order[b->name];
  });
}

void bind(Argument& argument, const TensorSpec& spec, void* data, const Shape& shape) {
  argument.data = data;
  argument.shape = shape;
  argument.images = spec.is_batched() && shape.size() == spec.axes.size() ? shape.front() : 1;
}

// Clears the flag of each argument that the attribute has a 0 for.
void read_digits(const Attribute* attribute, const std::vector<Argument*>& arguments,
                 bool Argument::* flag) {
  if (!attribute || attribute->value.text.empty()) return;
  const std::string& digits = attribute->value.text;
  bool fits = digits.size() == arguments.size();
  for (size_t i = 0; fits && i < digits.size(); ++i) {
    Argument& argument = *arguments[i];
    argument.*flag = digits[i] == '1';
    fits = argument.*flag || (digits[i] == '0' && (argument.is_optional || argument.source));
  }
  if (fits) return;
  throw Error(Code::kInvalidArgument, attribute->name, " must have ", arguments.size(),
              " digits, with 1 for a tensor that is needed and else 0, got '", digits, "'");
}

Error mismatch(int inputs) {
  return Error(Code::kInvalidArgument, "the call has ", inputs,
               " inputs, which does not match the declaration; trace and save the function again");
}

}  // namespace

std::unique_ptr<Operation> Declaration::create(const Lengths& lengths) const {
  std::unique_ptr<Operation> operation = create_(lengths);
  if (!operation->lists.empty()) {
    gather_by_name(operation->inputs);
    gather_by_name(operation->outputs);
  }
  return operation;
}

const Signature& Declaration::signature(const Lengths& lengths) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = signatures_.find(lengths); found != signatures_.end())
    return found->second;
  const std::unique_ptr<Operation> prototype = create(lengths);
  Signature signature{name_, function_, {}, {}, {}, prototype->lists, prototype->is_stateful()};
  for (const Argument* input : prototype->inputs) {
    signature.inputs.push_back(spec_of(*input, prototype->inputs));
  }
  for (const Argument* output : prototype->outputs) {
    signature.outputs.push_back(spec_of(*output, prototype->inputs));
  }
  for (const Attribute* attribute : prototype->attributes) {
    if (attribute->item > 0) continue;
    signature.attributes.push_back({attribute->name,
                                    {attribute->choices.begin(), attribute->choices.end()},
                                    attribute->item.has_value()});
  }
  return signatures_[lengths] = std::move(signature);
}

int Declaration::count_items(int inputs) const {
  int listed = 0, single = 0;
  for (const TensorSpec& spec : signature().inputs) ++(spec.item ? listed : single);
  const int items = listed ? std::max((inputs - single) / listed, 1) : 1;
  if (single + items * listed != inputs) throw mismatch(inputs);
  return items;
}

Lengths Declaration::lengths_of(Call& call) const {
  const std::vector<std::string>& names = signature().lists;
  const int inputs = call.input_count();
  if (names.size() < 2) return {count_items(inputs)};
  Lengths lengths;
  for (const std::string& name : names) {
    lengths.push_back(call.length(static_cast<int>(lengths.size()), name));
    if (lengths.back() < 0 || lengths.back() > inputs) throw mismatch(inputs);
  }
  if (static_cast<int>(signature(lengths).inputs.size()) != inputs) throw mismatch(inputs);
  return lengths;
}

void Declaration::execute(Call& call) const {
  try {
    warn_of_bad_values();
    bind_and_run(call);
  } catch (...) {
    const Error error = current_error();
    throw Error(error.code(), function_, ": ", error.what());
  }
}

// A loop mostly repeats its shapes, and working them out takes as long as launching a kernel.
std::vector<Shape> Declaration::output_shapes(const Signature& declared,
                                              std::vector<Shape> inputs) const {
  const std::lock_guard lock(mutex_);
  if (&declared != last_signature_ || inputs != last_inputs_) {
    last_outputs_ = infer_shapes(declared, inputs);
    last_inputs_ = std::move(inputs);
    last_signature_ = &declared;
  }
  return last_outputs_;
}

void Declaration::bind_and_run(Call& call) const {
  const Lengths lengths = lengths_of(call);
  const int items = lengths.front();
  const Signature& declared = signature(lengths);
  const std::unique_ptr<Operation> operation = create(lengths);
  operation->signature = &declared;
  operation->call = &call;
  for (int i = 0; i < static_cast<int>(declared.attributes.size()); ++i) {
    const AttributeSpec& spec = declared.attributes[i];
    const std::vector<AttributePart> parts =
        split_value(spec, resolve_text(call.attribute(i, spec)));
    if (spec.is_list && static_cast<int>(parts.size()) != items) {
      throw Error(Code::kInvalidArgument, spec.name, " must have ", items, " parts, got ",
                  parts.size(), "; give one for each item");
    }
    for (Attribute* attribute : operation->attributes) {
      if (attribute->name == spec.name) attribute->value = parts[attribute->item.value_or(0)];
    }
  }
  read_digits(operation->given_inputs, operation->inputs, &Argument::is_given);
  read_digits(operation->wanted_outputs, operation->outputs, &Argument::is_wanted);
  std::vector<Shape> input_shapes;
  for (int i = 0; i < static_cast<int>(declared.inputs.size()); ++i) {
    const Call::Tensor input = call.input(i, declared.inputs[i]);
    bind(*operation->inputs[i], declared.inputs[i], input.data, input.shape);
    input_shapes.push_back(input.shape);
  }
  const std::vector<Shape> shapes = output_shapes(declared, std::move(input_shapes));
  operation->check();

  const void* memory = nullptr;
  for (int i = 0; i < static_cast<int>(shapes.size()); ++i) {
    const TensorSpec& spec = declared.outputs[i];
    Argument& output = *operation->outputs[i];
    bind(output, spec,
         output.is_wanted ? call.output(i, spec, shapes[i])
                          : call.unwanted_output(i, spec, shapes[i]),
         shapes[i]);
    if (output.is_wanted && count_elements(shapes[i]) > 0) memory = output.data;
  }
  if (!memory) return;
  call.on_device(memory, [&](const Device& device) {
    if (!device.is_gpu()) ++counters.cpu_calls;
    operation->run(device);
  });
}

const std::vector<const Declaration*>& declarations() { return registry(); }

Registrar::Registrar(const char* name, const char* function, Declaration::Factory create) {
  registry().push_back(new Declaration(name, function, create));
}

}  // namespace glr::op
