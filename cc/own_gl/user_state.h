// Keeps the state that users' code leaves behind from reaching the next job on the user GL thread.
#pragma once

#include <functional>

#include "cc/gl/context.h"
#include "cc/gl/objects.h"

namespace glr::gl {

// Runs `code`, which finds GL in its initial state. Then it restores that state, also if `code`
// throws. Objects stay. Returns an error that `code` left unread, or GL_NO_ERROR.
GLenum isolate(const Context& context, const std::function<void()>& code);

}  // namespace glr::gl
