#include "cc/own_gl/bytecode.h"

#include <list>
#include <map>
#include <mutex>
#include <sstream>

#include "cc/base/error.h"
#include "cc/op/limits.h"
#include "cuda_kernels/own_gl/machine/lanes.h"

namespace glr::own_gl {
namespace {

using kernels::Opcode;

// Its operands: r is the register of the result, and a, b and c are others. n is a number, k a
// value of a loop's state, and j the instruction to jump to.
struct Form {
  Opcode opcode;
  const char* operands;
};

const std::map<std::string, Form>& forms() {
  static const auto& all = *new std::map<std::string, Form>{
      {"divide", {Opcode::kDivide, "rab"}},
      {"multiply_add", {Opcode::kMultiplyAdd, "rabc"}},
      {"min", {Opcode::kMin, "rab"}},
      {"max", {Opcode::kMax, "rab"}},
      {"abs", {Opcode::kAbs, "ra"}},
      {"floor", {Opcode::kFloor, "ra"}},
      {"round", {Opcode::kRound, "ra"}},
      {"sqrt", {Opcode::kSqrt, "ra"}},
      {"inverse_sqrt", {Opcode::kInverseSqrt, "ra"}},
      {"exp", {Opcode::kExp, "ra"}},
      {"log", {Opcode::kLog, "ra"}},
      {"pow", {Opcode::kPow, "rab"}},
      {"sin", {Opcode::kSin, "ra"}},
      {"cos", {Opcode::kCos, "ra"}},
      {"tan", {Opcode::kTan, "ra"}},
      {"asin", {Opcode::kAsin, "ra"}},
      {"acos", {Opcode::kAcos, "ra"}},
      {"atan", {Opcode::kAtan, "rab"}},
      {"tanh", {Opcode::kTanh, "ra"}},
      {"gain", {Opcode::kGain, "rabc"}},
      {"inverse", {Opcode::kInverse, "ra"}},
      {"less", {Opcode::kLess, "rab"}},
      {"less_or_equal", {Opcode::kLessOrEqual, "rab"}},
      {"equal", {Opcode::kEqual, "rab"}},
      {"int_add", {Opcode::kIntAdd, "rab"}},
      {"int_subtract", {Opcode::kIntSubtract, "rab"}},
      {"int_multiply", {Opcode::kIntMultiply, "rab"}},
      {"int_divide", {Opcode::kIntDivide, "rab"}},
      {"uint_divide", {Opcode::kUintDivide, "rab"}},
      {"int_less", {Opcode::kIntLess, "rab"}},
      {"uint_less", {Opcode::kUintLess, "rab"}},
      {"int_equal", {Opcode::kIntEqual, "rab"}},
      {"and", {Opcode::kAnd, "rab"}},
      {"or", {Opcode::kOr, "rab"}},
      {"xor", {Opcode::kXor, "rab"}},
      {"shift_left", {Opcode::kShiftLeft, "rab"}},
      {"int_shift_right", {Opcode::kIntShiftRight, "rab"}},
      {"uint_shift_right", {Opcode::kUintShiftRight, "rab"}},
      {"count_bits", {Opcode::kCountBits, "ra"}},
      {"highest_bit", {Opcode::kHighestBit, "ra"}},
      {"from_int", {Opcode::kFromInt, "ra"}},
      {"from_uint", {Opcode::kFromUint, "ra"}},
      {"to_int", {Opcode::kToInt, "ra"}},
      {"to_uint", {Opcode::kToUint, "ra"}},
      {"to_half", {Opcode::kToHalf, "ra"}},
      {"select", {Opcode::kSelect, "rabc"}},
      {"swap", {Opcode::kSwap, "ran"}},
      {"constant", {Opcode::kConstant, "rn"}},
      {"look_up", {Opcode::kLookUp, "ra"}},
      {"place", {Opcode::kPlace, "rn"}},
      {"extent", {Opcode::kExtent, "ran"}},
      {"load", {Opcode::kLoad, "rab"}},
      {"store", {Opcode::kStore, "abc"}},
      {"add_to", {Opcode::kAddTo, "abc"}},
      {"keep", {Opcode::kKeep, "abk"}},
      {"recall", {Opcode::kRecall, "rak"}},
      {"warn", {Opcode::kWarn, "a"}},
      {"skip", {Opcode::kSkip, "aj"}},
      {"repeat", {Opcode::kRepeat, "aj"}},
  };
  return all;
}

[[noreturn]] void refuse(const std::string& word) {
  throw Error(Code::kInvalidArgument, "the shader's code is damaged at '", word.substr(0, 20),
              "', or was made by a later version; compile it again, with glr.shade");
}

class Words {
 public:
  explicit Words(const std::string& text) : stream_(text) { stream_.imbue(std::locale::classic()); }

  bool next() { return static_cast<bool>(stream_ >> word); }

  uint32_t number(int64_t limit) {
    int64_t value;
    if (!(stream_ >> value) || value < 0 || value >= limit) refuse(word);
    return static_cast<uint32_t>(value);
  }

  uint32_t field(const char* name, int64_t most) {
    if (!next() || word != name) refuse(word);
    return number(most + 1);
  }

  std::string word;

 private:
  std::istringstream stream_;
};

}  // namespace

Bytecode::Bytecode(const std::string& text) {
  constexpr int64_t kAnyWord = int64_t{1} << 32;
  Words words(text);
  registers = std::max(words.field("registers", op::kMostShaderRegisters), 1u);
  kept_values = words.field("kept", op::kMostKeptShaderValues);
  most_turns = words.field("turns", INT32_MAX);
  table.resize(words.field("table", static_cast<int64_t>(text.size())));
  for (uint32_t& entry : table) entry = words.number(kAnyWord);
  uint32_t farthest = 0;
  while (words.next()) {
    const auto here = static_cast<uint32_t>(code.size());
    if (words.word == "start") {
      start = here;
      continue;
    }
    const auto found = forms().find(words.word);
    if (found == forms().end()) refuse(words.word);
    const auto [opcode, operands] = found->second;
    kernels::Instruction& own = code.emplace_back();
    own = {static_cast<uint32_t>(opcode), 0, 0, 0};
    for (const char operand : std::string_view(operands)) {
      if (operand == 'n' || operand == 'k' || operand == 'j') {
        own.c = words.number(operand == 'k' ? kept_values : kAnyWord);
        if (operand == 'j') farthest = std::max(farthest, own.c);
        continue;
      }
      const uint32_t offset = words.number(registers) * kernels::kLanes * sizeof(uint32_t);
      if (operand == 'r') own.opcode_and_result |= offset << 8;
      if (operand != 'r') (operand == 'a' ? own.a : operand == 'b' ? own.b : own.c) = offset;
    }
    // Only a turn may go back, since those are counted.
    if (opcode == Opcode::kSkip && own.c <= here) refuse(words.word);
  }
  if (farthest > code.size()) refuse("a jump");
  code.push_back({static_cast<uint32_t>(Opcode::kEnd), 0, 0, 0});
}

std::shared_ptr<const Bytecode> Bytecode::of(const std::string& text) {
  struct Entry {
    std::string text;
    std::shared_ptr<const Bytecode> code;
  };
  constexpr size_t kMostKept = 32;
  static auto& mutex = *new std::mutex;
  static auto& latest = *new std::list<Entry>;
  const std::lock_guard lock(mutex);
  for (auto entry = latest.begin(); entry != latest.end(); ++entry) {
    if (entry->text != text) continue;
    latest.splice(latest.begin(), latest, entry);
    return entry->code;
  }
  latest.push_front({text, std::make_shared<Bytecode>(text)});
  if (latest.size() > kMostKept) latest.pop_back();
  return latest.front().code;
}

}  // namespace glr::own_gl
