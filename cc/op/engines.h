// What engine="auto" means for meshes. The rule is fixed, and times nothing.
#pragma once

#include <functional>
#include <string>

#include "cc/base/error.h"
#include "cc/device/device.h"

namespace glr::op {

// In the order of the `engine` attribute's choices.
enum class Engine { kAuto, kGl, kCompute };

struct EngineChoice {
  bool is_gl;
  std::string reason;
};

GLR_EXPORT EngineChoice choose_engine(int ordinal);

// Calls one of the two. If `auto` chose GL and that cannot start, it warns, and uses `compute` on
// that device from then on. In a CUDA graph, `auto` is `compute`.
void run_on_engine(Engine engine, const Device& device, const std::function<void()>& gl,
                   const std::function<void()>& compute);

}  // namespace glr::op
