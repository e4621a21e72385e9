// The part of TensorFlow's C API that the adapter uses. It is declared here, so that building needs
// no TensorFlow; tests/backends/test_declarations.py compares it with the installed headers.
#pragma once

#include <cstddef>
#include <cstdint>

struct TF_AllocatorAttributes;
struct TF_DimensionHandle;
struct TF_KernelBuilder;
struct TF_OpDefinitionBuilder;
struct TF_OpKernelConstruction;
struct TF_OpKernelContext;
struct TF_ShapeHandle;
struct TF_ShapeInferenceContext;
struct TF_Tensor;
struct TSL_Status;

// X(result, name, parameters). Enumerations are written as int.
// clang-format off
#define GLR_TENSORFLOW_FUNCTIONS(X) \
  X(TSL_Status*, TF_NewStatus, ()) \
  X(void, TF_DeleteStatus, (TSL_Status*)) \
  X(void, TF_SetStatus, (TSL_Status*, int, const char*)) \
  X(int, TF_GetCode, (const TSL_Status*)) \
  X(const char*, TF_Message, (const TSL_Status*)) \
  X(void, TF_DeleteTensor, (TF_Tensor*)) \
  X(int, TF_NumDims, (const TF_Tensor*)) \
  X(int64_t, TF_Dim, (const TF_Tensor*, int)) \
  X(void*, TF_TensorData, (const TF_Tensor*)) \
  X(TF_OpDefinitionBuilder*, TF_NewOpDefinitionBuilder, (const char*)) \
  X(void, TF_OpDefinitionBuilderAddInput, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, TF_OpDefinitionBuilderAddOutput, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, TF_OpDefinitionBuilderAddAttr, (TF_OpDefinitionBuilder*, const char*)) \
  X(void, TF_OpDefinitionBuilderSetIsStateful, (TF_OpDefinitionBuilder*, bool)) \
  X(void, TF_OpDefinitionBuilderSetShapeInferenceFunction, \
    (TF_OpDefinitionBuilder*, void (*)(TF_ShapeInferenceContext*, TSL_Status*))) \
  X(void, TF_RegisterOpDefinition, (TF_OpDefinitionBuilder*, TSL_Status*)) \
  X(TF_ShapeHandle*, TF_NewShapeHandle, ()) \
  X(void, TF_DeleteShapeHandle, (TF_ShapeHandle*)) \
  X(TF_DimensionHandle*, TF_NewDimensionHandle, ()) \
  X(void, TF_DeleteDimensionHandle, (TF_DimensionHandle*)) \
  X(int64_t, TF_DimensionHandleValue, (TF_DimensionHandle*)) \
  X(int64_t, TF_ShapeInferenceContextNumInputs, (TF_ShapeInferenceContext*)) \
  X(void, TF_ShapeInferenceContextGetInput, \
    (TF_ShapeInferenceContext*, int, TF_ShapeHandle*, TSL_Status*)) \
  X(void, TF_ShapeInferenceContextSetOutput, \
    (TF_ShapeInferenceContext*, int, TF_ShapeHandle*, TSL_Status*)) \
  X(void, TF_ShapeInferenceContextSetUnknownShape, (TF_ShapeInferenceContext*, TSL_Status*)) \
  X(int64_t, TF_ShapeInferenceContextRank, (TF_ShapeInferenceContext*, TF_ShapeHandle*)) \
  X(void, TF_ShapeInferenceContextDim, \
    (TF_ShapeInferenceContext*, TF_ShapeHandle*, int64_t, TF_DimensionHandle*)) \
  X(TF_ShapeHandle*, TF_ShapeInferenceContextScalar, (TF_ShapeInferenceContext*)) \
  X(TF_ShapeHandle*, TF_ShapeInferenceContextVectorFromSize, (TF_ShapeInferenceContext*, size_t)) \
  X(void, TF_ShapeInferenceContextConcatenateShapes, \
    (TF_ShapeInferenceContext*, TF_ShapeHandle*, TF_ShapeHandle*, TF_ShapeHandle*, TSL_Status*)) \
  X(TF_KernelBuilder*, TF_NewKernelBuilder, \
    (const char*, const char*, void* (*)(TF_OpKernelConstruction*), \
     void (*)(void*, TF_OpKernelContext*), void (*)(void*))) \
  X(void, TF_RegisterKernelBuilder, (const char*, TF_KernelBuilder*, TSL_Status*)) \
  X(void, TF_OpKernelConstruction_GetAttrInt32, \
    (TF_OpKernelConstruction*, const char*, int32_t*, TSL_Status*)) \
  X(void, TF_OpKernelConstruction_GetAttrSize, \
    (TF_OpKernelConstruction*, const char*, int32_t*, int32_t*, TSL_Status*)) \
  X(void, TF_OpKernelConstruction_GetAttrString, \
    (TF_OpKernelConstruction*, const char*, char*, size_t, TSL_Status*)) \
  X(void, TF_OpKernelConstruction_Failure, (TF_OpKernelConstruction*, TSL_Status*)) \
  X(int, TF_NumInputs, (TF_OpKernelContext*)) \
  X(void, TF_GetInput, (TF_OpKernelContext*, int, TF_Tensor**, TSL_Status*)) \
  X(TF_Tensor*, TF_AllocateOutput, \
    (TF_OpKernelContext*, int, int, const int64_t*, int, size_t, TSL_Status*)) \
  X(TF_Tensor*, TF_AllocateTemp, \
    (TF_OpKernelContext*, int, const int64_t*, int, TF_AllocatorAttributes*, TSL_Status*)) \
  X(void, TF_OpKernelContext_Failure, (TF_OpKernelContext*, TSL_Status*))
// clang-format on

namespace glr::bind {

struct AllocatorAttributes {
  size_t struct_size;
  unsigned char on_host;
};

struct TensorFlowApi {
#define GLR_MEMBER(result, name, parameters) result(*name) parameters;
  GLR_TENSORFLOW_FUNCTIONS(GLR_MEMBER)
#undef GLR_MEMBER
};

}  // namespace glr::bind
