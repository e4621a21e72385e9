// The operations that the library has, and how an adapter runs one.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cc/op/call.h"
#include "cc/op/operation.h"

namespace glr::op {

class Declaration {
 public:
  using Factory = std::unique_ptr<Operation> (*)(const Lengths& lengths);

  Declaration(const char* name, const char* function, Factory create)
      : name_(name), function_(function), create_(create) {}

  // Members of the same name stand together.
  GLR_EXPORT const Signature& signature(const Lengths& lengths = {1}) const;

  // The length of its list, if it has at most one, in a call that has this many input tensors.
  int count_items(int inputs) const;

  // Throws Error alone, with a message that starts with the function's name.
  void execute(Call& call) const;

 private:
  std::unique_ptr<Operation> create(const Lengths& lengths) const;
  Lengths lengths_of(Call& call) const;
  void bind_and_run(Call& call) const;
  std::vector<Shape> output_shapes(const Signature& declared, std::vector<Shape> inputs) const;

  const char* name_;
  const char* function_;
  Factory create_;
  mutable std::mutex mutex_;
  mutable std::map<Lengths, Signature> signatures_;
  mutable const Signature* last_signature_ = nullptr;
  mutable std::vector<Shape> last_inputs_, last_outputs_;
};

// Every operation. Complete before any static constructor of default priority runs.
GLR_EXPORT const std::vector<const Declaration*>& declarations();

struct Registrar {
  Registrar(const char* name, const char* function, Declaration::Factory create);
};

template <class Type>
std::unique_ptr<Operation> create_operation([[maybe_unused]] const Lengths& lengths) {
  if constexpr (std::is_constructible_v<Type, const Lengths&>) {
    return std::make_unique<Type>(lengths);
  } else {
    return std::make_unique<Type>();
  }
}

#define GLR_OPERATION(Type, function)                                        \
  const Registrar registrar_of_##Type __attribute__((init_priority(1000))) { \
    "Glr" #Type, function, create_operation<Type>                            \
  }

}  // namespace glr::op
