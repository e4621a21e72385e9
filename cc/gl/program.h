#pragma once

#include "cc/gl/objects.h"

namespace glr::gl {

struct ProgramSource {
  const char* vertex;
  const char* fragment;
  const char* preamble = "";  // What both start with.
  bool is_users = false;      // Then a mistake in it is a wrong argument.
};

// A mistake in it is a wrong argument.
struct ComputeSource {
  const char* text;
};

// A compiled and linked pair of shaders, or a compute shader.
class Program {
 public:
  explicit Program(const ProgramSource& source);
  explicit Program(ComputeSource source);

  GLuint name() const { return program_.name(); }
  void use() const { glUseProgram(program_.name()); }

 private:
  Object program_ = Object::program();
};

}  // namespace glr::gl
