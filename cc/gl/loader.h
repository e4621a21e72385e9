// Fills in glad's function pointers. Both functions throw on failure, and try again when recalled.
#pragma once

#include <string>

#include "cc/base/error.h"

namespace glr::gl {

void load_egl();

// It must come before anything in the process starts Mesa. load_egl calls it too.
GLR_EXPORT void shield_mesa_from_global_llvm();

// Names a library with an LLVM of its own, which the process may load at any time. Call it before
// any GL. shield_others_from_mesa loads it, and must come before a device of Mesa's starts.
GLR_EXPORT void shield_from_mesa_later(const std::string& library);
void shield_others_from_mesa();

// Needs a current context. The pointers then serve every context.
void load_gl();

// Throws if the EGL call just made did not succeed.
void check_egl(bool succeeded, const char* call);
Error egl_error(const char* call, int code);

inline constexpr char kInstallEgl[] =
    "install libEGL and a driver (Debian and Ubuntu: `apt install libegl1 libegl-mesa0 "
    "libgl1-mesa-dri`); in a GPU container also set NVIDIA_DRIVER_CAPABILITIES=all";

}  // namespace glr::gl
