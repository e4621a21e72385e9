// A headless OpenGL 4.5 context.
#pragma once

#include <string>

#include "cc/base/counters.h"
#include "cc/gl/devices.h"

namespace glr::gl {

struct Limits {
  int side;  // Pixels along each side of a target.
  int layers;
  int samples;
  int64_t storage_bytes;  // That a shader can read from one buffer.
};

// The ops draw in a core profile. Users' code gets all of OpenGL.
enum class Profile { kCore, kCompatibility };

// Current on the thread that creates it, for as long as it lives.
class Context : Pinned {
 public:
  explicit Context(const EglDevice& device, Profile profile = Profile::kCore);

  // For after foreign code, which may have chosen another context.
  void make_current() const;
  // For before the thread ends.
  void leave() const;

  const Limits& limits() const { return limits_; }
  unsigned vertex_array() const { return vertex_array_; }

 private:
  struct Handle : Pinned {
    Handle(const EglDevice& device, Profile profile);
    ~Handle();

    void* display;
    void* context;
  };

  Handle handle_;
  Tally tally_{counters.contexts, 1};
  Limits limits_;
  unsigned vertex_array_ = 0;
};

// Starts a context on a thread of its own, and returns the renderer's name and GL version.
GLR_EXPORT std::string probe(const EglDevice& device);

}  // namespace glr::gl
