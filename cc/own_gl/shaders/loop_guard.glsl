// Goes in front of a shader that has loops. cc/own_gl/loop_guard.h says why.

layout(std430, binding = 7) buffer glr_LoopGuard {
  highp int glr_two;  // Unknown to the compiler, which would otherwise remove the loop below.
  highp int glr_was_cut_short;
};

// Once the driver's count is used up, every loop ends after one turn.
bool glr_check_loops() {
  int glr_turns = 0;
  while (glr_turns < glr_two) glr_turns += 1 + (glr_turns >> 8);
  if (glr_turns != glr_two) glr_was_cut_short = 1;
  return true;
}

#define discard if (glr_check_loops()) discard; else glr_check_loops()
#define main glr_guarded_main
