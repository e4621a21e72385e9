// Carries out a compiled shader, for a tile of invocations at a time.
//
// Every index is checked, so code from a damaged file can compute nonsense but reach no other
// memory.
#pragma once

#include "cuda_kernels/core/bad_values.h"
#include "cuda_kernels/own_gl/machine/instruction.h"
#include "cuda_kernels/own_gl/machine/lanes.h"

namespace glr::own_gl::kernels {

using namespace glr::kernels;

struct ShaderArray {
  Batch<uint32_t> words;
  uint32_t count;  // Of one image.
  int extents[3];
  Adder<float> add;  // For a gradient.
};

struct ShaderArrays {
  const ShaderArray* all;
  uint32_t count;

  // Null if there is no such word.
  GLR_INLINE uint32_t* find(int image, uint32_t array, uint32_t index) const {
    if (array >= count || index >= entry_of(all, array).count) return nullptr;
    return entry_of(all, array).words[image] + index;
  }
};

// Zeros at the start.
struct Progress {
  uint32_t tiles_taken;
  uint32_t has_endless_loop;
  uint32_t has_warned;
};

struct ShaderRun {
  const Instruction* code;
  uint32_t start;  // What comes before it sets the constants.
  uint32_t most_turns;
  const uint32_t* table;
  uint32_t table_size;
  ShaderArrays inputs, outputs, gradients;
  ImageSize size;
  bool is_list;  // Of vertices, in one row.
  Grid tiles;
  Progress* progress;
  BadValue endless_loop, warning;

  // The first registers lie in the team's memory. The rest, and then the loops' states, lie in
  // each worker's scratch.
  uint32_t fast_bytes, slow_bytes;
  Batch<char> scratch;
};

// Four lanes in a row are a quad of 2 x 2 pixels. A tile is 8 x 8, except in a list.
template <bool kIsAllFast>
class Machine {
 public:
  GLR_INLINE Machine(const ShaderRun& run, void* fast, int worker)
      : run_(run),
        fast_(Lanes::held(static_cast<char*>(fast) + Lanes::first() * sizeof(uint32_t))),
        slow_(run.scratch[worker] + Lanes::first() * sizeof(uint32_t)) {}

  GLR_INLINE void work() {
    const uint32_t each = run_.tiles.x * run_.tiles.y;
    for (uint32_t start = 0;; start = run_.start) {
      const uint32_t tile =
          Lanes::of_first(Lanes::first() == 0 ? atomic_count(&progress().tiles_taken) : 0);
      if (tile >= each * run_.tiles.z) return;
      image_ = tile / each;
      tile_ = tile % each;
      const bool is_lost = Lanes::any(atomic_load(&progress().has_endless_loop));
      turns_left_ = is_lost ? -1 : static_cast<int>(run_.most_turns);
      execute(start);
    }
  }

 private:
  // A word as whichever type an instruction wants.
  struct Word {
    uint32_t bits;

    GLR_INLINE Word(uint32_t bits) : bits(bits) {}
    GLR_INLINE Word(int value) : bits(value) {}
    GLR_INLINE Word(bool value) : bits(value) {}
    GLR_INLINE Word(float value) : bits(bits_of(value)) {}
    GLR_INLINE operator uint32_t() const { return bits; }
    GLR_INLINE operator int() const { return static_cast<int>(bits); }
    GLR_INLINE operator float() const { return float_of(bits); }
  };

  GLR_INLINE Progress& progress() const { return *run_.progress; }

  GLR_INLINE uint32_t* words(uint32_t offset) const {
    const bool is_fast = kIsAllFast || offset < run_.fast_bytes;
    return reinterpret_cast<uint32_t*>(is_fast ? fast_ + offset
                                               : slow_ + (offset - run_.fast_bytes));
  }

  template <int kOperands, class Function>
  GLR_INLINE void apply(const Instruction& own, const Function& function) const {
    const uint32_t *a = words(own.a), *b = words(own.b), *c = kOperands > 2 ? words(own.c) : a;
    set_lanes(words(own.result()), [&](int lane) GLR_INLINED {
      if constexpr (kOperands == 0) {
        return Word(function(Lanes::first() + lane)).bits;
      } else if constexpr (kOperands == 1) {
        return Word(function(Word(a[lane]))).bits;
      } else if constexpr (kOperands == 2) {
        return Word(function(Word(a[lane]), Word(b[lane]))).bits;
      } else {
        return Word(function(Word(a[lane]), Word(b[lane]), Word(c[lane]))).bits;
      }
    });
  }

  GLR_INLINE void execute(uint32_t start) {
    using U = uint32_t;
    for (const Instruction* next = run_.code + start;;) {
      Instruction own = entry_of(next++);
      // Each branch costs a GPU more than an instruction does, so the usual ones share a way.
      while (Lanes::kStep > 1 && own.opcode() <= Opcode::kSelect) {
        const Instruction following = entry_of(next++);
        const bool is_gain = own.opcode() == Opcode::kGain,
                   is_select = own.opcode() == Opcode::kSelect;
        apply<3>(own, [&](U a, U b, U c) GLR_INLINED {
          const U sum = bits_of(total::product(float_of(a), float_of(b), is_gain) + float_of(c));
          const U chosen = a ? b : c;
          return is_select ? chosen : sum;
        });
        own = following;
      }
      const auto one = [&](const auto& function) GLR_INLINED { apply<1>(own, function); };
      const auto two = [&](const auto& function) GLR_INLINED { apply<2>(own, function); };
      const auto three = [&](const auto& function) GLR_INLINED { apply<3>(own, function); };
      // clang-format off
      switch (own.opcode()) {
        case Opcode::kDivide: two([](float a, float b) { return a / b; }); break;
        case Opcode::kMultiplyAdd: three([](float a, float b, float c) { return total::product(a, b, false) + c; }); break;
        case Opcode::kMin: two([](float a, float b) { return total::min(a, b); }); break;
        case Opcode::kMax: two([](float a, float b) { return total::max(a, b); }); break;
        case Opcode::kAbs: one([](float a) { return fabsf(a); }); break;
        case Opcode::kFloor: one([](float a) { return floorf(a); }); break;
        case Opcode::kRound: one([](float a) { return rintf(a); }); break;
        case Opcode::kSqrt: one([](float a) { return sqrtf(a); }); break;
        case Opcode::kInverseSqrt: one([](float a) { return 1 / sqrtf(a); }); break;
        case Opcode::kExp: one([](float a) { return exp2f(a); }); break;
        case Opcode::kLog: one([](float a) { return log2f(a); }); break;
        case Opcode::kPow: two([](float a, float b) { return powf(a, b); }); break;
        case Opcode::kSin: one([](float a) { return sinf(a); }); break;
        case Opcode::kCos: one([](float a) { return cosf(a); }); break;
        case Opcode::kTan: one([](float a) { return tanf(a); }); break;
        case Opcode::kAsin: one([](float a) { return asinf(a); }); break;
        case Opcode::kAcos: one([](float a) { return acosf(a); }); break;
        case Opcode::kAtan: two([](float y, float x) { return atan2f(y, x); }); break;
        case Opcode::kTanh: one([](float a) { return tanhf(a); }); break;
        case Opcode::kGain: three([](float a, float b, float c) { return total::product(a, b, true) + c; }); break;
        case Opcode::kInverse: one([](float a) { return a == 0 ? 0 : 1 / a; }); break;
        case Opcode::kLess: two([](float a, float b) { return a < b; }); break;
        case Opcode::kLessOrEqual: two([](float a, float b) { return a <= b; }); break;
        case Opcode::kEqual: two([](float a, float b) { return a == b; }); break;
        case Opcode::kIntAdd: two([](U a, U b) { return a + b; }); break;
        case Opcode::kIntSubtract: two([](U a, U b) { return a - b; }); break;
        case Opcode::kIntMultiply: two([](U a, U b) { return a * b; }); break;
        case Opcode::kIntDivide: two([](int a, int b) { return total::divide(a, b); }); break;
        case Opcode::kUintDivide: two([](U a, U b) { return b ? a / b : 0; }); break;
        case Opcode::kIntLess: two([](int a, int b) { return a < b; }); break;
        case Opcode::kUintLess: two([](U a, U b) { return a < b; }); break;
        case Opcode::kIntEqual: two([](U a, U b) { return a == b; }); break;
        case Opcode::kAnd: two([](U a, U b) { return a & b; }); break;
        case Opcode::kOr: two([](U a, U b) { return a | b; }); break;
        case Opcode::kXor: two([](U a, U b) { return a ^ b; }); break;
        case Opcode::kShiftLeft: two([](U a, U b) { return a << b % 32; }); break;
        case Opcode::kIntShiftRight: two([](int a, U b) { return a >> b % 32; }); break;
        case Opcode::kUintShiftRight: two([](U a, U b) { return a >> b % 32; }); break;
        case Opcode::kCountBits: one([](U a) { return count_bits(a); }); break;
        case Opcode::kHighestBit: one([](U a) { return a ? highest_bit(a) : -1; }); break;
        case Opcode::kFromInt: one([](int a) { return static_cast<float>(a); }); break;
        case Opcode::kFromUint: one([](U a) { return static_cast<float>(a); }); break;
        case Opcode::kToInt: one([](float a) { return total::to_int(a); }); break;
        case Opcode::kToUint: one([](float a) { return total::to_uint(a); }); break;
        case Opcode::kToHalf: one([](float a) { return total::to_half(a); }); break;
        case Opcode::kSelect: three([](U a, U b, U c) { return a ? b : c; }); break;
        case Opcode::kConstant: apply<0>(own, [&](int) { return own.c; }); break;
        case Opcode::kLookUp: one([&](U a) { return a < run_.table_size ? run_.table[a] : 0; }); break;
        case Opcode::kPlace: apply<0>(own, [&](int lane) { return place(own.c, lane); }); break;
        case Opcode::kExtent: one([&](U a) { return extent(a, own.c); }); break;
        case Opcode::kLoad: two([&](U array, U index) { return load(array, index); }); break;
        case Opcode::kSwap: swap(own); break;
        case Opcode::kStore: store(own); break;
        case Opcode::kAddTo: add_to(own); break;
        case Opcode::kKeep: copy(kept(own), words(own.b)); break;
        case Opcode::kRecall: copy(words(own.result()), kept(own)); break;
        case Opcode::kWarn: warn(own); break;
        case Opcode::kSkip: if (!any(own.a)) next = run_.code + own.c; break;
        case Opcode::kRepeat: if (any(own.a) && may_turn()) next = run_.code + own.c; break;
        case Opcode::kEnd: return;
      }
      // clang-format on
    }
  }

  GLR_INLINE bool any(uint32_t offset) const {
    const uint32_t* conditions = words(offset);
    return any_lane([&](int lane) { return conditions[lane] != 0; });
  }

  // The lane's column and row, and the width and height of the grid.
  GLR_INLINE int place(uint32_t which, uint32_t lane) const {
    if (which > 1) return which == 2 ? run_.size.width : run_.size.height;
    if (run_.is_list) return which ? 0 : tile_ * kLanes + lane;
    const uint32_t quad = lane / 4, across = run_.tiles.x;
    return which ? tile_ / across * (kLanes / 8) + quad / 4 * 2 + lane / 2 % 2
                 : tile_ % across * 8 + quad % 4 * 2 + lane % 2;
  }

  GLR_INLINE int extent(uint32_t array, uint32_t axis) const {
    return array < run_.inputs.count ? run_.inputs.all[array].extents[axis % 3] : 0;
  }

  GLR_INLINE uint32_t load(uint32_t array, uint32_t index) const {
    const uint32_t* word = run_.inputs.find(image_, array, index);
    return word ? read_only(*word) : 0;
  }

  GLR_INLINE void swap(const Instruction& own) const {
    const uint32_t* from = words(own.a);
    set_lanes(words(own.result()), [&](int lane) { return Lanes::swapped(from, lane, own.c % 4); });
  }

  // Once a loop has been cut short, every result is NaN.
  GLR_INLINE uint32_t vouched(uint32_t value) const { return turns_left_ < 0 ? ~0u : value; }

  GLR_INLINE void store(const Instruction& own) const {
    const uint32_t *arrays = words(own.a), *indices = words(own.b), *values = words(own.c);
    for_lanes([&](int lane) {
      if (uint32_t* word = run_.outputs.find(image_, arrays[lane], indices[lane]))
        *word = vouched(values[lane]);
    });
  }

  // All lanes mostly add to the same uniform, or each to a texel of its own.
  GLR_INLINE void add_to(const Instruction& own) const {
    const uint32_t *arrays = words(own.a), *indices = words(own.b), *values = words(own.c);
    const auto value = [&](int lane) { return float_of(vouched(values[lane])); };
    const auto add = [&](uint32_t array, uint32_t index, float term) {
      if (uint32_t* word = run_.gradients.find(image_, array, index))
        entry_of(run_.gradients.all, array).add(*reinterpret_cast<float*>(word), term);
    };
    const uint32_t array = Lanes::of_first(arrays[0]), index = Lanes::of_first(indices[0]);
    if (any_lane([&](int lane) { return (arrays[lane] != array) | (indices[lane] != index); }))
      return for_lanes([&](int lane) { add(arrays[lane], indices[lane], value(lane)); });
    float sum = 0;
    for_lanes([&](int lane) { sum += value(lane); });
    sum = Lanes::sum(sum);
    if (Lanes::first() == 0) add(array, index, sum);
  }

  // Where value `c` of a loop's state lies, for turn `a`, which all lanes have.
  GLR_INLINE uint32_t* kept(const Instruction& own) const {
    const uint32_t turn = *words(own.a);
    return reinterpret_cast<uint32_t*>(slow_ + run_.slow_bytes) +
           (own.c * kLoopSlots + slot_of_turn(turn)) * kLanes;
  }

  static GLR_INLINE void copy(uint32_t* to, const uint32_t* from) {
    set_lanes(to, [&](int lane) { return from[lane]; });
  }

  GLR_INLINE void warn(const Instruction& own) const {
    if (!any(own.a)) return;
    atomic_or(&progress().has_warned, 1);
    run_.warning.report(0, 0);
  }

  GLR_INLINE bool may_turn() {
    if (turns_left_ > 0) return --turns_left_, true;
    turns_left_ = -1;
    atomic_or(&progress().has_endless_loop, 1);
    run_.endless_loop.report(0, run_.most_turns);
    return false;
  }

  const ShaderRun& run_;
  char *fast_, *slow_;
  int image_ = 0;
  uint32_t tile_ = 0;
  int turns_left_ = 0;
};

// Grid: (workers, 1, 1). On a GPU a team is one warp.
template <bool kIsAllFast>
struct RunShader {
  ShaderRun run;

  GLR_INLINE void operator()(const Team& team, int worker, int, int) const {
    Machine<kIsAllFast>(run, team.memory, worker).work();
  }
};

using RunSmallShader = RunShader<true>;
using RunLargeShader = RunShader<false>;
GLR_TEAM_KERNEL(RunSmallShader)
GLR_TEAM_KERNEL(RunLargeShader)

}  // namespace glr::own_gl::kernels
