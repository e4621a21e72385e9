#include "cc/bind/raw/call.h"

#include "cc/cuda/context.h"

namespace glr::bind {
namespace {

class RawCall final : public op::Call {
 public:
  explicit RawCall(const RawArguments& given) : given_(given) {}

  int input_count() override { return static_cast<int>(given_.inputs.size()); }

  int length(int list, const std::string&) override { return given_.lengths.at(list); }

  Tensor input(int index, const op::TensorSpec&) override {
    const RawTensor& tensor = given_.inputs.at(index);
    return {reinterpret_cast<void*>(tensor.address), tensor.shape};
  }

  std::string attribute(int index, const op::AttributeSpec&) override {
    return given_.attributes.at(index);
  }

  void* output(int index, const op::TensorSpec& spec, const op::Shape& shape) override {
    const RawTensor& tensor = given_.outputs.at(index);
    if (tensor.shape == shape) return reinterpret_cast<void*>(tensor.address);
    throw Error(Code::kInvalidArgument, spec.label(), " must have shape ", op::to_string(shape),
                ", got ", op::to_string(tensor.shape));
  }

  void* scratch(const Device&, int64_t bytes) override {
    return reinterpret_cast<void*>(given_.allocate(bytes));
  }

  bool must_repeat() override { return given_.must_repeat; }

  void on_device(const void*, const std::function<void(const Device&)>& work) override {
    std::optional<cuda::ScopedContext> context;
    if (given_.device.is_gpu()) context.emplace(given_.device.ordinal);
    work(given_.device);
  }

 private:
  const RawArguments& given_;
};

}  // namespace

void run_raw(const op::Declaration& declaration, const RawArguments& arguments) {
  RawCall call(arguments);
  declaration.execute(call);
}

}  // namespace glr::bind
