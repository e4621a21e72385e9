#include "cc/base/library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "cc/base/error.h"

namespace glr {

Library Library::open(const char* file, const char* variable, const char* remedy) {
  const char* chosen = std::getenv(variable);
  return Library(chosen && *chosen ? chosen : file, RTLD_NOW | RTLD_LOCAL, remedy);
}

Library Library::loaded(const char* file, const char* remedy) {
  return Library(file, RTLD_NOW | RTLD_NOLOAD, remedy);
}

Library::Library(const char* file, int flags, const char* remedy)
    : file_(file), remedy_(remedy), handle_(dlopen(file, flags)) {
  if (handle_) return;
  const char* cause = dlerror();
  throw Error(Code::kFailedPrecondition, "cannot load ", file_, " (",
              cause ? cause : "it is not in this process", "); ", remedy_);
}

void* Library::address_of(const char* symbol) const { return dlsym(handle_, symbol); }

void Library::throw_missing(const char* symbol) const {
  throw Error(Code::kFailedPrecondition, file_, " has no ", symbol, "; ", remedy_);
}

}  // namespace glr
