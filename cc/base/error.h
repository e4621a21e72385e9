// The one exception type of the native code. Adapters turn it into their framework's status.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

// Marks what the Python module needs from the op library. All else is hidden.
#define GLR_EXPORT __attribute__((visibility("default")))

namespace glr {

// The values are the status codes that TensorFlow and XLA share.
enum class Code {
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kInternal = 13,
};

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

class GLR_EXPORT Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(Code code, const Parts&... parts)
      : std::runtime_error(concatenate(parts...)), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

// The exception being handled, as an Error. Call it only inside a catch block.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Code::kResourceExhausted, "out of host memory; use a smaller size or batch");
  } catch (const std::exception& error) {
    return Error(Code::kInternal, error.what());
  }
}

// Ends the message of a failure that the user cannot see into.
inline constexpr char kRunDoctor[] = "run `python -m tf_glrender doctor` to check this machine";

inline constexpr char kLeaveGpuMemory[] =
    "leave GPU memory outside the framework: in TensorFlow, call "
    "tf.config.experimental.set_memory_growth(gpu, True) before its first op; in PyTorch, "
    "torch.cuda.empty_cache(); for JAX, set XLA_PYTHON_CLIENT_PREALLOCATE=false";

}  // namespace glr
