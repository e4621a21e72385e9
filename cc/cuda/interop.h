// GL objects as CUDA sees them. Both the GL and the CUDA context must be current throughout.
#pragma once

#include <memory>
#include <vector>

#include "cc/base/pinned.h"
#include "cc/cuda/driver.h"

namespace glr::cuda {

class Event : Pinned {
 public:
  Event();
  ~Event();

  CUevent get() const { return event_; }

 private:
  CUevent event_;
};

class SurfaceObject : Pinned {
 public:
  explicit SurfaceObject(CUarray array);
  ~SurfaceObject();

  CUarray array() const { return array_; }
  CUsurfObject get() const { return surface_; }

 private:
  CUarray array_;
  CUsurfObject surface_;
};

// A GL buffer or texture, registered for as long as this lives. Kernels may use it while it is
// mapped, and GL while it is not.
class Registration : Pinned {
 public:
  static std::unique_ptr<Registration> of_buffer(unsigned buffer, unsigned flags);
  static std::unique_ptr<Registration> of_texture(unsigned texture, unsigned target);

  // Waits for the last use, on whichever stream that was.
  ~Registration();

  // Each acts on those that need it, in one driver call, whose cost does not grow with their
  // number.
  static void map(const std::vector<Registration*>& registrations, CUstream stream);
  static void unmap(const std::vector<Registration*>& registrations, CUstream stream);

  // Every use lies between these two, which order it after the use before.
  void begin_use(CUstream stream);
  void end_use();

  // Valid until the next unmap.
  void* pointer() const;
  CUsurfObject surface();

 private:
  Registration() = default;

  static void set_mapped(const std::vector<Registration*>& registrations, bool mapped,
                         CUstream stream);

  Event last_use_;
  CUgraphicsResource resource_ = nullptr;
  std::unique_ptr<SurfaceObject> surface_;
  CUstream stream_ = nullptr;
  bool in_use_ = false;
  bool mapped_ = false;
};

}  // namespace glr::cuda
