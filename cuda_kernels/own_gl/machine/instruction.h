// What users' shaders are compiled to for the `compute` engine, and for their gradients.
//
// A register holds 32 bits for each lane, and a bool is 0 or 1. All lanes carry out every
// instruction: a branch is a selection between two results, and a jump only spares work that no
// lane needs. tf_glrender/_own_gl/compiler writes the code, and cc/own_gl/bytecode.cc reads it.
#pragma once

#include "cuda_kernels/core/pixel_types.h"
#include "cuda_kernels/core/team.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

// clang-format off
enum class Opcode : uint8_t {
  kMultiplyAdd, kGain, kSelect,
  kDivide, kInverse, kMin, kMax, kAbs, kFloor, kRound, kSqrt, kInverseSqrt, kExp, kLog, kPow,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kTanh, kLess, kLessOrEqual, kEqual,
  kIntAdd, kIntSubtract, kIntMultiply, kIntDivide, kUintDivide,
  kIntLess, kUintLess, kIntEqual, kAnd, kOr, kXor, kShiftLeft, kIntShiftRight, kUintShiftRight,
  kCountBits, kHighestBit, kFromInt, kFromUint, kToInt, kToUint, kToHalf,
  kSwap, kConstant, kLookUp, kPlace, kExtent,
  kLoad, kStore, kAddTo, kKeep, kRecall, kWarn, kSkip, kRepeat, kEnd,
};
// clang-format on

// Registers are given by their offsets in bytes. Some instructions take a plain number as `c`.
struct alignas(16) Instruction {
  uint32_t opcode_and_result;
  uint32_t a, b, c;

  GLR_INLINE Opcode opcode() const { return static_cast<Opcode>(opcode_and_result & 0xFF); }
  GLR_INLINE uint32_t result() const { return opcode_and_result >> 8; }
};

// A loop's gradient needs its states from the last to the first. Of the turns so far, the latest
// 64 have a slot each, and earlier ones share a slot with those that have the same lowest bit. The
// others are worked out again, so n turns take the time of about (n / 2) log2(n / 64) more.
constexpr int kLoopSlots = 64 + 26;

GLR_INLINE int slot_of_turn(uint32_t turn) {
  return turn % 64 || turn == 0 ? turn % 64 : 64 + lowest_bit(turn / 64);
}

// Unlike C++'s, these have a result for every input. GLSL leaves most such cases open.
namespace total {

GLR_INLINE float min(float a, float b) { return (b < a) | (a != a) ? b : a; }
GLR_INLINE float max(float a, float b) { return (b > a) | (a != a) ? b : a; }

// In a gradient, 0 times anything is 0, also where a branch that was not taken gave NaN.
GLR_INLINE float product(float a, float b, bool is_gradient) {
  const float plain = unfused(a, b);
  return is_gradient & ((a == 0) | (b == 0)) ? 0 : plain;
}

GLR_INLINE int to_int(float a) {
  return a == a ? static_cast<int>(clamp(a, -2147483648.0f, 2147483520.0f)) : 0;
}

GLR_INLINE uint32_t to_uint(float a) {
  return a > 0 ? static_cast<uint32_t>(smaller(a, 4294967040.0f)) : to_int(a);
}

GLR_INLINE uint32_t divide(int a, int b) {
  return b == 0 ? 0 : b == -1 ? 0 - static_cast<uint32_t>(a) : a / b;
}

GLR_INLINE uint32_t to_half(float a) {
  Half half;
  store(half, a);
  return half.bits;
}

}  // namespace total

}  // namespace glr::own_gl::kernels
