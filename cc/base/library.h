// Shared libraries that are opened at run time, so that the package links none of them.
#pragma once

#include <string>

namespace glr {

// Never closed: drivers start threads, and unloading their code would crash those.
class Library {
 public:
  // Opens the file that the environment variable names, or else `file`.
  static Library open(const char* file, const char* variable, const char* remedy);

  // A library that the process has already loaded.
  static Library loaded(const char* file, const char* remedy);

  // Sets `function` to the symbol, and tells whether the library has it.
  template <class Function>
  bool find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
    return function != nullptr;
  }

  // The same, but a missing symbol is an error.
  template <class Function>
  void require(const char* symbol, Function*& function) const {
    if (!find(symbol, function)) throw_missing(symbol);
  }

 private:
  Library(const char* file, int flags, const char* remedy);

  void* address_of(const char* symbol) const;
  [[noreturn]] void throw_missing(const char* symbol) const;

  std::string file_;
  const char* remedy_;
  void* handle_;
};

}  // namespace glr
