// Every declared operation as an XLA custom call. The back ends write the calls.

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

#include "cc/base/library.h"
#include "cc/bind/adapters.h"
#include "cc/bind/xla/api.h"
#include "cc/cuda/context.h"

namespace glr::bind {
namespace {

template <class Arguments>
Arguments blank() {
  Arguments arguments = {};
  arguments.header.struct_size = sizeof arguments;
  return arguments;
}

void discard(const xla::Api& api, xla::Failure* failure) {
  if (!failure) return;
  auto destroy = blank<xla::DestroyFailure>();
  destroy.error = failure;
  api.destroy_failure(&destroy);
}

void check(const xla::Api& api, xla::Failure* failure, const char* activity,
           Code code = Code::kFailedPrecondition, const char* remedy = "use jit_compile=False") {
  if (!failure) return;
  auto read = blank<xla::ReadFailure>();
  read.error = failure;
  api.read_failure(&read);
  const Error error(code, "XLA failed to ", activity, ": ", read.message, "; ", remedy);
  discard(api, failure);
  throw error;
}

// A stored module may come from anywhere, so nothing about the frame is taken on trust.
class XlaCall final : public op::Call, Pinned {
 public:
  XlaCall(const xla::CallFrame& frame, bool on_gpu) : frame_(frame), on_gpu_(on_gpu) {}

  // XLA's allocator hands freed memory only to later work on the same stream.
  ~XlaCall() {
    for (xla::Free& memory : gpu_scratch_) discard(*frame_.api, frame_.api->free(&memory));
  }

  int input_count() override { return static_cast<int>(frame_.args.size); }

  int length(int list, const std::string& name) override {
    const std::string text = attribute(list, {name, {}, false});
    int value = -1;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  }

  Tensor input(int index, const op::TensorSpec& spec) override {
    return find(frame_.args, spec, index);
  }

  std::string attribute(int, const op::AttributeSpec& spec) override {
    const xla::Attributes& given = frame_.attrs;
    for (int64_t i = 0; i < given.size; ++i) {
      if (std::string_view(given.names[i]->ptr, given.names[i]->len) != spec.name) continue;
      if (given.types[i] != xla::kStringAttribute) throw mismatch(spec.name);
      const auto& value = *static_cast<const xla::Text*>(given.attrs[i]);
      return {value.ptr, value.len};
    }
    return spec.default_value();
  }

  void* output(int index, const op::TensorSpec& spec, const op::Shape& shape) override {
    const Tensor result = find(frame_.rets, spec, index);
    if (result.shape != shape) throw mismatch(spec.name);
    return result.data;
  }

  void* scratch(const Device&, int64_t bytes) override {
    if (!on_gpu_) return host_scratch_.emplace_back(std::unique_ptr<char[]>(new char[bytes])).get();
    gpu_scratch_.reserve(gpu_scratch_.size() + 1);
    auto request = blank<xla::Allocate>();
    request.ctx = frame_.ctx;
    request.size = bytes;
    request.alignment = 16;
    check(*frame_.api, frame_.api->allocate(&request), "allocate scratch memory",
          Code::kResourceExhausted, "use a smaller size or batch");
    gpu_scratch_.push_back({blank<xla::Free>().header, frame_.ctx, request.size, request.data});
    return request.data;
  }

  // Only TensorFlow's calls do not say, since they are stored and its switch may change.
  bool must_repeat() override {
    const std::string said = attribute(0, {"must_repeat", {}, false});
    return said.empty() ? tensorflow_wants_determinism() : said == "true";
  }

  void on_device(const void* memory, const std::function<void(const Device&)>& work) override {
    if (!on_gpu_) return work(Device{});
    auto get = blank<xla::GetStream>();
    get.ctx = frame_.ctx;
    check(*frame_.api, frame_.api->get_stream(&get), "give its stream");
    const int ordinal = cuda::ordinal_of(memory);
    const cuda::ScopedContext context(ordinal);
    work({ordinal, static_cast<CUstream>(get.stream)});
  }

 private:
  static Error mismatch(const std::string& name) {
    return Error(Code::kInvalidArgument, "the compiled call does not match the declaration of ",
                 name, "; trace and save the function again");
  }

  static Tensor find(const xla::Buffers& buffers, const op::TensorSpec& spec, int index) {
    if (index >= buffers.size) throw mismatch(spec.name);
    const xla::Buffer& buffer = *buffers.args[index];
    if (buffer.dtype != spec.type.xla_code) throw mismatch(spec.name);
    return {buffer.data, {buffer.dims, buffer.dims + buffer.rank}};
  }

  const xla::CallFrame& frame_;
  bool on_gpu_;
  std::vector<std::unique_ptr<char[]>> host_scratch_;
  std::vector<xla::Free> gpu_scratch_;
};

// XLA asks each handler for its API version and traits. It has none of the traits: in particular,
// GL work cannot be recorded into a CUDA graph.
bool answer_metadata(const xla::CallFrame& frame) {
  xla::Extension* extension = frame.header.extension_start;
  if (!extension || extension->type != xla::kMetadataExtension) return false;
  xla::Metadata& metadata = *reinterpret_cast<xla::MetadataExtension*>(extension)->metadata;
  metadata.api_version = blank<xla::Version>();
  // XLA drops old versions in time, so this is the runtime's own, as far as the layouts are known.
  // TensorFlow 2.19 asks without saying which it has.
  metadata.api_version.minor_version =
      frame.api ? std::min(frame.api->api_version.minor_version, xla::kNewestMinorVersion) : 1;
  metadata.traits = 0;
  return true;
}

xla::Failure* handle(const op::Declaration& declaration, const xla::CallFrame& frame, bool on_gpu) {
  if (answer_metadata(frame) || frame.stage != xla::kExecuteStage) return nullptr;
  try {
    XlaCall call(frame, on_gpu);
    declaration.execute(call);
    return nullptr;
  } catch (...) {
    const Error error = current_error();
    auto create = blank<xla::CreateFailure>();
    create.message = error.what();
    create.errc = static_cast<int>(error.code());
    return frame.api->create_failure(&create);
  }
}

template <bool kOnGpu>
struct Handlers {
  template <size_t kIndex>
  struct At {
    static xla::Failure* call(xla::CallFrame* frame) {
      return handle(*op::declarations()[kIndex], *frame, kOnGpu);
    }
  };
};

xla::Handler* handler_for(size_t index, bool on_gpu) {
  return on_gpu ? callback_for<Handlers<true>::At>(index)
                : callback_for<Handlers<false>::At>(index);
}

}  // namespace

void* xla_handler(size_t index, bool on_gpu) {
  return reinterpret_cast<void*>(handler_for(index, on_gpu));
}

void register_with_xla(const char* platform) {
  const xla::Api* (*get_api)();
  Library::loaded("libtensorflow_cc.so.2", "use jit_compile=False")
      .require("_ZN3xla3ffi12GetXlaFfiApiEv", get_api);
  const xla::Api& api = *get_api();
  const bool on_gpu = std::strcmp(platform, "CUDA") == 0;
  for (size_t index = 0; index < op::declarations().size(); ++index) {
    const op::Signature& signature = op::declarations()[index]->signature();
    if (signature.is_stateful) continue;
    const std::string& name = signature.name;
    auto arguments = blank<xla::RegisterHandler>();
    arguments.name = {name.data(), name.size()};
    arguments.platform = {platform, std::strlen(platform)};
    arguments.execute = handler_for(index, on_gpu);
    check(api, api.register_handler(&arguments), "register an operation");
  }
}

}  // namespace glr::bind
