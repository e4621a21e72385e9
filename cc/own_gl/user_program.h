// Users' shaders: compiled once, and asked what they take and give.
#pragma once

#include <list>
#include <optional>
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
  explicit UserProgram(const std::string& compute);

  gl::Program program;
  std::vector<Variable> attributes, uniforms, outputs;
  std::vector<int> block_bytes;
  bool has_loop_guard = false;
  int backgrounds_location = -1;  // In a compute shader that may discard.

 private:
  void read_uniforms();
};

// How a job that has a compute source runs. The faster is that source on NVIDIA's driver.
enum class Route { kFaster, kCompute, kFragment };

class UserPrograms {
 public:
  struct Found {
    const UserProgram& drawing;
    const UserProgram* computing;  // Null off that route, and if the driver refuses its source.
  };

  // Valid until the next call. `compute` may be empty.
  Found get(const std::string& vertex, const std::string& fragment, const std::string& compute,
            Route route);

 private:
  struct Entry {
    Entry(const std::string& vertex, const std::string& fragment, const std::string& compute)
        : vertex(vertex), fragment(fragment), compute(compute), drawing(vertex, fragment) {}

    void try_computing();

    std::string vertex, fragment, compute;
    UserProgram drawing;
    std::optional<UserProgram> computing;
    bool has_tried_computing = false;
  };

  Entry& find(const std::string& vertex, const std::string& fragment, const std::string& compute);

  std::list<Entry> entries_;  // The most recently used first.
  std::optional<bool> is_nvidia_;
};

}  // namespace glr::own_gl
