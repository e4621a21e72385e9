// The names of the choices that reach the kernels as numbers, in a group's `style`.
#pragma once

#include <array>

namespace glr::shapes {

// In the order of kernels::Mode, which has the fill rules and then a stroke for each unit.
inline constexpr std::array kFillRules = {"nonzero", "evenodd"};
inline constexpr std::array kUnits = {"pixels", "scene"};

// In the order of kernels::Cap and kernels::Join.
inline constexpr std::array kCaps = {"butt", "round", "square"};
inline constexpr std::array kJoins = {"miter", "round", "bevel"};

}  // namespace glr::shapes
