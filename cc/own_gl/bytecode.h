// Reads and checks a compiled shader. Saved models hold its text, so that is a format.
//
// It is words between spaces: "registers R kept K turns T table N" and N numbers, and then the
// instructions, each a name and its operands. Those that set the constants come first, and "start"
// follows them. Jumps count instructions. The registers that are used most come first.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cuda_kernels/own_gl/machine/instruction.h"

namespace glr::own_gl {

struct Bytecode {
  explicit Bytecode(const std::string& text);

  // The latest few are kept.
  static std::shared_ptr<const Bytecode> of(const std::string& text);

  uint32_t registers;
  uint32_t kept_values;  // Of loops' states, at one time.
  uint32_t most_turns;
  uint32_t start = 0;
  std::vector<uint32_t> table;
  std::vector<kernels::Instruction> code;
};

}  // namespace glr::own_gl
