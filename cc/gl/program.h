#pragma once

#include "cc/gl/objects.h"

namespace glr::gl {

struct ProgramSource {
  const char* vertex;
  const char* fragment;
  const char* preamble = "";      // What both start with.
  bool is_users = false;          // Then a mistake in it is a wrong argument.
  const char* compute = nullptr;  // Stands in for both of the others.
};

// A compiled and linked pair of shaders, or a compute shader.
class Program {
 public:
  explicit Program(const ProgramSource& source);

  GLuint name() const { return program_.name(); }
  void use() const { glUseProgram(program_.name()); }

 private:
  Object program_ = Object::program();
};

}  // namespace glr::gl
