#include "cc/device/host_launch.h"

#include <memory>

namespace glr {

void* host_team_memory(int bytes) {
  thread_local std::unique_ptr<char[]> memory;
  thread_local int held = 0;
  if (bytes > held) {
    memory.reset(new (std::nothrow) char[bytes]);
    held = memory ? bytes : 0;
  }
  return memory.get();
}

}  // namespace glr
