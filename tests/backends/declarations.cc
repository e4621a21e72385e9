// Compiles only if cc/bind's declarations agree with TensorFlow's own headers.

#include <type_traits>

#include "cc/bind/tensorflow/api.h"
#include "cc/bind/xla/api.h"
#include "cc/op/signature.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "xla/ffi/api/c_api.h"

template <class Type>
using EnumAsInt = std::conditional_t<std::is_enum_v<Type>, int, Type>;

template <class Result, class... Parameters>
auto with_ints(Result (*)(Parameters...)) -> EnumAsInt<Result> (*)(EnumAsInt<Parameters>...);

#define SAME_FUNCTION(result, name, parameters) \
  static_assert(std::is_same_v<decltype(with_ints(&name)), result(*) parameters>, #name);
GLR_TENSORFLOW_FUNCTIONS(SAME_FUNCTION)

using glr::Code;
using glr::op::kDataType;
using namespace glr::bind::xla;

#define SAME_TYPE(Element, tensorflow, xla)                        \
  static_assert(kDataType<Element>.tensorflow_code == tensorflow); \
  static_assert(kDataType<Element>.xla_code == XLA_FFI_DataType_##xla)
SAME_TYPE(float, TF_FLOAT, F32);
SAME_TYPE(uint32_t, TF_UINT32, U32);
SAME_TYPE(double, TF_DOUBLE, F64);
SAME_TYPE(glr::kernels::Half, TF_HALF, F16);
SAME_TYPE(uint8_t, TF_UINT8, U8);
SAME_TYPE(bool, TF_BOOL, PRED);

static_assert(sizeof(glr::bind::AllocatorAttributes) == sizeof(TF_AllocatorAttributes));
static_assert(offsetof(glr::bind::AllocatorAttributes, on_host) ==
              offsetof(TF_AllocatorAttributes, on_host));

#define SAME_CODE(ours, theirs)                               \
  static_assert(static_cast<int>(Code::ours) == TF_##theirs); \
  static_assert(static_cast<int>(Code::ours) == XLA_FFI_Error_Code_##theirs)
SAME_CODE(kInvalidArgument, INVALID_ARGUMENT);
SAME_CODE(kResourceExhausted, RESOURCE_EXHAUSTED);
SAME_CODE(kFailedPrecondition, FAILED_PRECONDITION);
SAME_CODE(kInternal, INTERNAL);

static_assert(kMetadataExtension == XLA_FFI_Extension_Metadata);
static_assert(kStringAttribute == XLA_FFI_AttrType_STRING);
static_assert(kExecuteStage == XLA_FFI_ExecutionStage_EXECUTE);

#define RENAMED(Ours, ours, Theirs, theirs)                                  \
  static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs)); \
  static_assert(sizeof(Ours::ours) == sizeof(std::declval<XLA_FFI_##Theirs>().theirs))
#define SAME(Ours, Theirs, field) RENAMED(Ours, field, Theirs, field)
using XLA_FFI_Base = decltype(XLA_FFI_Metadata_Extension::extension_base);
SAME(Extension, Base, type);
SAME(Version, Api_Version, major_version);
SAME(Version, Api_Version, minor_version);
SAME(Metadata, Metadata, api_version);
SAME(Metadata, Metadata, traits);
SAME(MetadataExtension, Metadata_Extension, metadata);
SAME(Text, ByteSpan, ptr);
SAME(Text, ByteSpan, len);
SAME(Buffer, Buffer, dtype);
SAME(Buffer, Buffer, data);
SAME(Buffer, Buffer, rank);
SAME(Buffer, Buffer, dims);
SAME(Buffers, Args, size);
SAME(Buffers, Args, args);
SAME(Buffers, Rets, size);
RENAMED(Buffers, args, Rets, rets);
SAME(Attributes, Attrs, size);
SAME(Attributes, Attrs, types);
SAME(Attributes, Attrs, names);
SAME(Attributes, Attrs, attrs);
SAME(CreateFailure, Error_Create_Args, message);
SAME(CreateFailure, Error_Create_Args, errc);
SAME(DestroyFailure, Error_Destroy_Args, error);
SAME(RegisterHandler, Handler_Register_Args, name);
SAME(RegisterHandler, Handler_Register_Args, platform);
RENAMED(RegisterHandler, execute, Handler_Register_Args, bundle.execute);
static_assert(sizeof(RegisterHandler) >= sizeof(XLA_FFI_Handler_Register_Args));
SAME(GetStream, Stream_Get_Args, ctx);
SAME(GetStream, Stream_Get_Args, stream);
RENAMED(Api, create_failure, Api, XLA_FFI_Error_Create);
RENAMED(Api, destroy_failure, Api, XLA_FFI_Error_Destroy);
RENAMED(Api, register_handler, Api, XLA_FFI_Handler_Register);
RENAMED(Api, get_stream, Api, XLA_FFI_Stream_Get);
RENAMED(Api, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
RENAMED(Api, free, Api, XLA_FFI_DeviceMemory_Free);
SAME(Allocate, DeviceMemory_Allocate_Args, size);
SAME(Allocate, DeviceMemory_Allocate_Args, alignment);
SAME(Allocate, DeviceMemory_Allocate_Args, data);
SAME(Free, DeviceMemory_Free_Args, size);
SAME(Free, DeviceMemory_Free_Args, data);
SAME(CallFrame, CallFrame, api);
SAME(CallFrame, CallFrame, ctx);
SAME(CallFrame, CallFrame, stage);
SAME(CallFrame, CallFrame, args);
SAME(CallFrame, CallFrame, rets);
SAME(CallFrame, CallFrame, attrs);

#if XLA_FFI_API_MINOR < 4
SAME(ReadFailure, Error_GetMessage_Args, error);
SAME(ReadFailure, Error_GetMessage_Args, message);
RENAMED(Api, read_failure, Api, XLA_FFI_Error_GetMessage);
#else
SAME(ReadFailure, Error_GetDetails_Args, error);
SAME(ReadFailure, Error_GetDetails_Args, message);
SAME(ReadFailure, Error_GetDetails_Args, errc);
RENAMED(Api, read_failure, Api, XLA_FFI_Error_GetDetails);
#endif
