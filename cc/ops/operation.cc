#include "cc/ops/operation.h"

#include <algorithm>
#include <iterator>
#include <sstream>

namespace glr::ops {
namespace {

std::vector<const Declaration*>& registry() {
  static auto& all = *new std::vector<const Declaration*>;
  return all;
}

TensorSpec spec_of(const Argument& argument, const std::vector<Argument*>& inputs) {
  std::istringstream pattern(argument.pattern);
  const std::vector<std::string> axes{std::istream_iterator<std::string>(pattern), {}};
  TensorSpec spec{argument.name, argument.type, axes, argument.remedy, std::nullopt};
  if (argument.source) {
    spec.name += "_gradient";
    spec.source = std::find(inputs.begin(), inputs.end(), argument.source) - inputs.begin();
  }
  return spec;
}

void bind(Argument& argument, const TensorSpec& spec, void* data, const Shape& shape) {
  argument.data = data;
  argument.shape = shape;
  argument.images = spec.is_batched() && shape.size() == spec.axes.size() ? shape.front() : 1;
}

}  // namespace

int Operation::extent(const char* letter) const {
  std::vector<int> ranks;
  for (const Argument* input : inputs) ranks.push_back(static_cast<int>(input->shape.size()));
  for (const InputAxis& at : find_axes(*signature, ranks, letter)) {
    const int64_t found = inputs[at.input]->shape[at.axis];
    if (found != 1) return static_cast<int>(found);
  }
  return 1;
}

Declaration::Declaration(const char* name, const char* function, Factory create)
    : create_(create), signature_{name, function, {}, {}, {}} {
  const std::unique_ptr<Operation> prototype = create();
  for (const Argument* input : prototype->inputs) {
    signature_.inputs.push_back(spec_of(*input, prototype->inputs));
  }
  for (const Argument* output : prototype->outputs) {
    signature_.outputs.push_back(spec_of(*output, prototype->inputs));
  }
  for (const Attribute* attribute : prototype->attributes) {
    signature_.attributes.push_back(
        {attribute->name, {attribute->choices.begin(), attribute->choices.end()}});
  }
}

void Declaration::execute(Call& call) const {
  try {
    bind_and_run(call);
  } catch (...) {
    const Error error = current_error();
    throw Error(error.code(), signature_.function, ": ", error.what());
  }
}

void Declaration::bind_and_run(Call& call) const {
  const std::unique_ptr<Operation> operation = create_();
  operation->signature = &signature_;
  for (int i = 0; i < static_cast<int>(signature_.attributes.size()); ++i) {
    operation->attributes[i]->index = find_choice(signature_.attributes[i], call.attribute(i));
  }
  std::vector<Shape> input_shapes;
  for (int i = 0; i < static_cast<int>(signature_.inputs.size()); ++i) {
    const Call::Tensor input = call.input(i);
    bind(*operation->inputs[i], signature_.inputs[i], input.data, input.shape);
    input_shapes.push_back(input.shape);
  }
  const std::vector<Shape> shapes = infer_shapes(signature_, input_shapes);
  operation->check();

  const void* memory = nullptr;
  for (int i = 0; i < static_cast<int>(shapes.size()); ++i) {
    bind(*operation->outputs[i], signature_.outputs[i], call.output(i, shapes[i]), shapes[i]);
    if (count_elements(shapes[i]) > 0) memory = operation->outputs[i]->data;
  }
  if (memory) call.on_device(memory, [&](const Device& device) { operation->run(device); });
}

const std::vector<const Declaration*>& declarations() { return registry(); }

Registrar::Registrar(const char* name, const char* function, Declaration::Factory create) {
  registry().push_back(new Declaration(name, function, create));
}

}  // namespace glr::ops
