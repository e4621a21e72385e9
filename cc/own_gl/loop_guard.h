// Mesa's llvmpipe ends a shader's loops after 65,535 turns in all, with no error. There, a user's
// shader that has loops is made to find that out when it ends, and to say so in a buffer.
#pragma once

#include <optional>
#include <string>

#include "cc/gl/objects.h"

namespace glr::own_gl {

inline constexpr char kLoopGuardBlock[] = "glr_LoopGuard";

// Both sources with the check, if either has loops and the current context has that limit.
std::optional<std::pair<std::string, std::string>> with_loop_guard(const std::string& vertex,
                                                                   const std::string& fragment);
std::optional<std::string> with_loop_guard(const std::string& compute);

// The buffer, for the draws that are made while it lives.
class LoopGuard : Pinned {
 public:
  LoopGuard();

  // Throws if one was cut short.
  void check() const;

 private:
  gl::Object buffer_ = gl::Object::buffer();
};

}  // namespace glr::own_gl
