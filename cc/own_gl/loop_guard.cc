#include "cc/own_gl/loop_guard.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

#include "cc/base/error.h"
#include "embedded_shaders.h"

namespace glr::own_gl {

using namespace gl;

namespace {

constexpr GLuint kBinding = 7;
constexpr GLint kUncut[2] = {2, 0};

// A word such as `format` counts too, which does no harm.
bool has_loops(const std::string& source) {
  for (const char* word : {"for", "while"}) {
    for (size_t at = 0; (at = source.find(word, at)) != std::string::npos; ++at) {
      if (at == 0 || !std::isalnum(static_cast<unsigned char>(source[at - 1]))) return true;
    }
  }
  return false;
}

// The guard must follow every #extension, and lie outside of every #if.
std::string guarded(const std::string& source, bool checks) {
  std::istringstream lines(source);
  std::string done, rest;
  bool is_due = false;
  int depth = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string packed = line;
    packed.erase(std::remove_if(packed.begin(), packed.end(), [](char c) { return c <= ' '; }),
                 packed.end());
    const auto is = [&](const char* directive) { return packed.rfind(directive, 0) == 0; };
    if (is("#version300es")) line = "#version 310 es";  // The first with storage buffers.
    if (is("#version") && checks) {
      line +=
          "\n#ifndef GL_ES\n#extension GL_ARB_shader_storage_buffer_object : enable\n"
          "#extension GL_ARB_shading_language_420pack : enable\n#endif";
    }
    rest += line + "\n";
    depth += is("#if") - is("#endif");
    is_due |= is("#version") || is("#extension");
    if (is_due && depth == 0) {
      done += std::exchange(rest, "");
      is_due = false;
    }
  }
  if (!checks) return done + rest;
  return concatenate(done, shaders::loop_guard, rest,
                     "#undef main\nvoid main() { glr_guarded_main(); glr_check_loops(); }\n");
}

bool cuts_loops_short() {
  const auto* renderer = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
  check("naming the renderer");
  return renderer && std::strstr(renderer, "llvmpipe");
}

}  // namespace

std::optional<std::pair<std::string, std::string>> with_loop_guard(const std::string& vertex,
                                                                   const std::string& fragment) {
  if ((!has_loops(vertex) && !has_loops(fragment)) || !cuts_loops_short()) return {};
  return std::pair{guarded(vertex, has_loops(vertex)), guarded(fragment, has_loops(fragment))};
}

std::optional<std::string> with_loop_guard(const std::string& compute) {
  if (!has_loops(compute) || !cuts_loops_short()) return {};
  return guarded(compute, /*checks=*/true);
}

LoopGuard::LoopGuard() {
  glNamedBufferStorage(buffer_.name(), sizeof kUncut, kUncut, 0);
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, kBinding, buffer_.name());
}

void LoopGuard::check() const {
  GLint found[2] = {};
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  glGetNamedBufferSubData(buffer_.name(), 0, sizeof found, found);
  gl::check("drawing");
  if (!found[1]) return;
  throw Error(Code::kInvalidArgument,
              "Mesa's software renderer ends a shader's loops after 65,535 turns in all, and this "
              "needs more; split the work into several calls, or use GPU tensors");
}

}  // namespace glr::own_gl
