// Users' shaders: compiled once, and asked what they take and give.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "cc/gl/program.h"

namespace glr::own_gl {

// In the order of the choices in cc/own_gl/shade.cc.
enum class Element { kFloat32, kFloat16, kUint8, kInt32, kUint32 };

inline int bytes_of(Element element) {
  return element == Element::kUint8 ? 1 : element == Element::kFloat16 ? 2 : 4;
}

const char* name_of(Element element);

// An active input, uniform or output.
struct Variable {
  std::string name;  // An array's has no "[0]".
  bool is_sampler = false;
  Element element = Element::kFloat32;  // A bool is a uint32.
  int count = 1, rows = 1, columns = 1;
  int location = 0;  // A sampler's texture unit.

  // Where a uniform's value lies. It has no block if the source left it outside of one.
  int block = -1;
  int offset = 0, element_stride = 0, row_stride = 0, column_stride = 0;
};

// Block i reads binding i.
struct UserProgram {
  // Throws if it does not compile, or uses what tensors cannot supply.
  UserProgram(const std::string& vertex, const std::string& fragment);

  std::string vertex, fragment;
  gl::Program program;
  std::vector<Variable> attributes, uniforms, outputs;
  std::vector<int> block_bytes;
  bool has_loop_guard = false;
};

class UserPrograms {
 public:
  // Valid until the next call.
  const UserProgram& get(const std::string& vertex, const std::string& fragment);

 private:
  std::list<UserProgram> programs_;  // The most recently used first.
};

}  // namespace glr::own_gl
