// The limits that Python checks too, before it makes a tensor of that size.
#pragma once

namespace glr::op {

inline constexpr int kLongestSide = 32768;
inline constexpr int kDeepestScene = 16;
inline constexpr int kDeepestSheets = 256;
inline constexpr int kMostDrawnChannels = 32768;
inline constexpr int kMostGaussians = 1 << 26;
inline constexpr int kMostShaderRegisters = 65535;
inline constexpr int kMostKeptShaderValues = 8192;

}  // namespace glr::op
