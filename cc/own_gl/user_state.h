// Keeps the state that users' code leaves behind from reaching the next job on the user GL thread.
#pragma once

#include <functional>

#include "cc/gl/context.h"
#include "cc/gl/objects.h"

namespace glr::own_gl {

// Runs `code`, which finds GL in its initial state. Then it restores that state, also if `code`
// throws. Objects stay. Returns an error that `code` left unread, or GL_NO_ERROR.
GLenum isolate(const gl::Context& context, const std::function<void()>& code);

}  // namespace glr::own_gl
