// A CUDA driver with a Hopper and an Ampere GPU, whose memory is the host's and whose kernels are
// the CPU bodies.
//
// It is as unhelpful as the real one may be. A stream runs nothing until something waits for it,
// and a mapping's memory is spoilt when it is unmapped, so wrong ordering gives wrong pixels.
// Misuse that would be undefined on a card is recorded as a violation.
#pragma once

#include <cuda.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace fake_cuda {

// With an ordinal, it belongs to that GPU's context alone.
CUstream new_stream(std::optional<int> ordinal = {});

// It gives a frame of type ARRAY.
void* new_egl_image(const std::vector<char>& rgba, int height, int width);

// Runs everything that is queued on the stream.
void finish(CUstream stream);

// Makes the stream say that it is being captured into a graph.
void pretend_capture(CUstream stream);

// Makes every map give the texture a new array.
void move_arrays(bool move);

// Registering fails for lack of memory if the registered bytes would pass this.
void limit_memory(size_t bytes);

// Changes what the second GPU says that it is. `architecture` is its compute capability times ten.
void pretend_second_card(const std::string& name, int architecture);

// Called with its ordinal whenever a GPU starts to load kernels, while the driver is not locked.
void before_loading(std::function<void(int)> action);

struct State {
  int live_handles = 0;  // Registrations, surface objects and events.
  int maps = 0;
  int unmaps = 0;
  int host_waits = 0;
  std::vector<std::string> violations;
};

State state();

}  // namespace fake_cuda
