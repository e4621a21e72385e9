// Every declared operation as a TensorFlow op, with CPU and GPU kernels.

#include "cc/base/library.h"
#include "cc/bind/adapters.h"
#include "cc/bind/tensorflow/api.h"
#include "cc/cuda/context.h"

namespace glr::bind {
namespace {

using op::Shape;

TensorFlowApi api;

// The C API hides the stream of the built-in GPU device. These two C++ methods lead to it.
const void* const* (*eigen_device)(TF_OpKernelContext*);
const CUstream* (*eigen_stream)(const void*);

bool (*determinism_required)();

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

class Status {
 public:
  TSL_Status* get() const { return status_.get(); }

  void check() const {
    if (const int code = api.TF_GetCode(get())) {
      throw Error(static_cast<Code>(code), api.TF_Message(get()));
    }
  }

 private:
  Owned<TSL_Status> status_{api.TF_NewStatus(), api.TF_DeleteStatus};
};

// Call it only inside a catch block.
TSL_Status* report_error(TSL_Status* status) {
  const Error error = current_error();
  api.TF_SetStatus(status, static_cast<int>(error.code()), error.what());
  return status;
}

// ---- Shape inference

using ShapeHandle = Owned<TF_ShapeHandle>;

// Empty if the rank is unknown.
std::optional<Shape> input_shape(TF_ShapeInferenceContext* context, int index) {
  const Status status;
  const ShapeHandle handle(api.TF_NewShapeHandle(), api.TF_DeleteShapeHandle);
  api.TF_ShapeInferenceContextGetInput(context, index, handle.get(), status.get());
  status.check();
  const int64_t rank = api.TF_ShapeInferenceContextRank(context, handle.get());
  if (rank < 0) return std::nullopt;
  const Owned<TF_DimensionHandle> extent(api.TF_NewDimensionHandle(), api.TF_DeleteDimensionHandle);
  Shape shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    api.TF_ShapeInferenceContextDim(context, handle.get(), axis, extent.get());
    shape.push_back(std::max(api.TF_DimensionHandleValue(extent.get()), op::kUnknown));
  }
  return shape;
}

void set_output_shape(TF_ShapeInferenceContext* context, int index, const Shape& shape) {
  const Status status;
  const ShapeHandle handle(api.TF_ShapeInferenceContextScalar(context), api.TF_DeleteShapeHandle);
  for (const int64_t extent : shape) {
    const ShapeHandle axis(api.TF_ShapeInferenceContextVectorFromSize(context, extent),
                           api.TF_DeleteShapeHandle);
    api.TF_ShapeInferenceContextConcatenateShapes(context, handle.get(), axis.get(), handle.get(),
                                                  status.get());
    status.check();
  }
  api.TF_ShapeInferenceContextSetOutput(context, index, handle.get(), status.get());
  status.check();
}

void infer(const op::Declaration& declaration, TF_ShapeInferenceContext* context,
           TSL_Status* status) {
  try {
    // The C API does not tell the lengths of lists here, so Python sets these shapes.
    if (declaration.signature().lists.size() > 1)
      return api.TF_ShapeInferenceContextSetUnknownShape(context, status);
    const auto count = static_cast<int>(api.TF_ShapeInferenceContextNumInputs(context));
    const op::Signature& signature = declaration.signature({declaration.count_items(count)});
    std::vector<Shape> inputs;
    for (int i = 0; i < count; ++i) {
      const std::optional<Shape> shape = input_shape(context, i);
      if (!shape) return api.TF_ShapeInferenceContextSetUnknownShape(context, status);
      inputs.push_back(*shape);
    }
    int index = 0;
    for (const Shape& shape : op::infer_shapes(signature, inputs)) {
      set_output_shape(context, index++, shape);
    }
  } catch (...) {
    report_error(status);
  }
}

template <size_t kIndex>
struct Infer {
  static void call(TF_ShapeInferenceContext* context, TSL_Status* status) {
    infer(*op::declarations()[kIndex], context, status);
  }
};

// ---- Kernels

struct Kernel {
  const op::Declaration& declaration;
  std::vector<std::string> attributes;
  op::Lengths lengths;
};

void* create(const op::Declaration& declaration, TF_OpKernelConstruction* context) {
  const Status status;
  try {
    std::vector<std::string> values;
    for (const op::AttributeSpec& attribute : declaration.signature().attributes) {
      const char* name = attribute.name.c_str();
      int32_t items, bytes;
      api.TF_OpKernelConstruction_GetAttrSize(context, name, &items, &bytes, status.get());
      status.check();
      std::string& value = values.emplace_back(bytes, '\0');
      api.TF_OpKernelConstruction_GetAttrString(context, name, value.data(), bytes, status.get());
      status.check();
    }
    op::Lengths lengths;
    for (const std::string& name : declaration.signature().lists) {
      api.TF_OpKernelConstruction_GetAttrInt32(context, name.c_str(), &lengths.emplace_back(),
                                               status.get());
      status.check();
    }
    return new Kernel{declaration, std::move(values), std::move(lengths)};
  } catch (...) {
    api.TF_OpKernelConstruction_Failure(context, report_error(status.get()));
    return nullptr;
  }
}

template <size_t kIndex>
struct Create {
  static void* call(TF_OpKernelConstruction* context) {
    return create(*op::declarations()[kIndex], context);
  }
};

class TensorFlowCall final : public op::Call {
 public:
  TensorFlowCall(const Kernel& kernel, TF_OpKernelContext* context, bool on_gpu)
      : kernel_(kernel), context_(context), on_gpu_(on_gpu) {}

  int input_count() override { return api.TF_NumInputs(context_); }

  int length(int list, const std::string&) override { return kernel_.lengths[list]; }

  Tensor input(int index, const op::TensorSpec&) override {
    TF_Tensor* tensor = nullptr;
    api.TF_GetInput(context_, index, &tensor, status_.get());
    void* data = hold(tensor);
    Shape shape(api.TF_NumDims(tensor));
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
      shape[axis] = api.TF_Dim(tensor, axis);
    }
    return {data, shape};
  }

  std::string attribute(int index, const op::AttributeSpec&) override {
    return kernel_.attributes[index];
  }

  void* output(int index, const op::TensorSpec& spec, const Shape& shape) override {
    const op::DataType& type = spec.type;
    return hold(api.TF_AllocateOutput(context_, index, type.tensorflow_code, shape.data(),
                                      static_cast<int>(shape.size()),
                                      op::count_elements(shape) * type.bytes, status_.get()));
  }

  // The tensor stays empty, or tf.debugging.enable_check_numerics would find NaN in it.
  void* unwanted_output(int index, const op::TensorSpec& spec, const Shape& shape) override {
    output(index, spec, {0});
    return scratch({}, op::count_elements(shape) * spec.type.bytes);
  }

  // TensorFlow's GPU allocator hands freed memory only to later work on the same stream.
  void* scratch(const Device&, int64_t bytes) override {
    AllocatorAttributes attributes{sizeof attributes, /*on_host=*/false};
    return hold(api.TF_AllocateTemp(context_, op::kDataType<uint8_t>.tensorflow_code, &bytes, 1,
                                    reinterpret_cast<TF_AllocatorAttributes*>(&attributes),
                                    status_.get()));
  }

  bool must_repeat() override { return tensorflow_wants_determinism(); }

  void on_device(const void* memory, const std::function<void(const Device&)>& work) override {
    if (!on_gpu_) return work(Device{});
    const int ordinal = cuda::ordinal_of(memory);
    const cuda::ScopedContext context(ordinal);
    if (can_find_tensorflow_stream())
      return work({ordinal, *eigen_stream(*eigen_device(context_))});
    cuda::check(cuda::driver().cuCtxSynchronize(), "cuCtxSynchronize");
    work({ordinal, nullptr});
    cuda::check(cuda::driver().cuCtxSynchronize(), "cuCtxSynchronize");
  }

 private:
  // Takes the result of a call that reported to `status_`.
  void* hold(TF_Tensor* tensor) {
    Owned<TF_Tensor> owned(tensor, api.TF_DeleteTensor);
    status_.check();
    tensors_.push_back(std::move(owned));
    return api.TF_TensorData(tensor);
  }

  const Kernel& kernel_;
  TF_OpKernelContext* context_;
  bool on_gpu_;
  Status status_;
  std::vector<Owned<TF_Tensor>> tensors_;
};

template <bool kOnGpu>
void compute(void* state, TF_OpKernelContext* context) {
  try {
    const Kernel& kernel = *static_cast<const Kernel*>(state);
    TensorFlowCall call(kernel, context, kOnGpu);
    kernel.declaration.execute(call);
  } catch (...) {
    api.TF_OpKernelContext_Failure(context, report_error(Status().get()));
  }
}

// ---- Registration

void register_op(size_t index) {
  const op::Signature& signature = op::declarations()[index]->signature();
  const auto infer_shapes = callback_for<Infer>(index);
  const auto describe = [&](const op::TensorSpec& spec) {
    const std::string times = spec.item ? signature.lists[spec.list] + " * " : "";
    return concatenate(spec.name, ": ", times, spec.type.tensorflow_name);
  };
  TF_OpDefinitionBuilder* builder = api.TF_NewOpDefinitionBuilder(signature.name.c_str());
  for (const op::TensorSpec& input : signature.inputs) {
    api.TF_OpDefinitionBuilderAddInput(builder, describe(input).c_str());
  }
  for (const op::TensorSpec& output : signature.outputs) {
    api.TF_OpDefinitionBuilderAddOutput(builder, describe(output).c_str());
  }
  for (const op::AttributeSpec& attribute : signature.attributes) {
    const std::string text =
        concatenate(attribute.name, ": string = '", attribute.default_value(), "'");
    api.TF_OpDefinitionBuilderAddAttr(builder, text.c_str());
  }
  for (const std::string& list : signature.lists) {
    const std::string text = concatenate(list, ": int >= ", signature.lists.size() == 1 ? 1 : 0);
    api.TF_OpDefinitionBuilderAddAttr(builder, text.c_str());
  }
  // TensorFlow 2.19 ignores the argument, and makes the op stateful on any call.
  if (signature.is_stateful) api.TF_OpDefinitionBuilderSetIsStateful(builder, true);
  api.TF_OpDefinitionBuilderSetShapeInferenceFunction(builder, infer_shapes);
  const Status status;
  api.TF_RegisterOpDefinition(builder, status.get());
  status.check();
}

// Synchronous, because asynchronous C kernels crash some versions of TensorFlow.
template <bool kOnGpu>
void register_kernel(size_t index) {
  const char* name = op::declarations()[index]->signature().name.c_str();
  const auto destroy = [](void* state) { delete static_cast<Kernel*>(state); };
  TF_KernelBuilder* builder = api.TF_NewKernelBuilder(
      name, kOnGpu ? "GPU" : "CPU", callback_for<Create>(index), compute<kOnGpu>, destroy);
  const Status status;
  api.TF_RegisterKernelBuilder(name, builder, status.get());
  status.check();
}

}  // namespace

void register_with_tensorflow() {
  const Library library =
      Library::loaded("libtensorflow_framework.so.2", "install TensorFlow 2.19 or later");
#define GLR_LOAD(result, name, parameters) library.require(#name, api.name);
  GLR_TENSORFLOW_FUNCTIONS(GLR_LOAD)
  library.find("_ZNK10tensorflow15OpKernelContext12eigen_deviceIN5Eigen9GpuDeviceEEERKT_v",
               eigen_device);
  library.find("_ZNK10tensorflow20EigenGpuStreamDevice6streamEv", eigen_stream);
  library.find("_ZN3tsl21OpDeterminismRequiredEv", determinism_required);
  for (size_t index = 0; index < op::declarations().size(); ++index) {
    register_op(index);
    register_kernel</*kOnGpu=*/false>(index);
    register_kernel</*kOnGpu=*/true>(index);
  }
}

bool can_find_tensorflow_stream() { return eigen_device && eigen_stream; }

bool can_find_determinism_flag() { return determinism_required; }

bool tensorflow_wants_determinism() { return !determinism_required || determinism_required(); }

}  // namespace glr::bind
