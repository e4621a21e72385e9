// How the GlFunction operation reaches drawing code that lives outside of this library.
#pragma once

#include <string>
#include <vector>

#include "cc/op/signature.h"

namespace glr::own_gl {

struct DrawRequest {
  std::string process;  // With the ticket, it names the code.
  int ticket;
  std::vector<unsigned> buffers;
  std::vector<op::Shape> shapes;  // Of one image's part of each tensor, padded with leading ones.
};

// It is called on the user GL thread, and may throw an Error.
GLR_EXPORT void set_draw_handler(void (*handler)(const DrawRequest&));

}  // namespace glr::own_gl
