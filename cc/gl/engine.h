// The way into GL. Each device has one dispatcher thread, which alone touches its context.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cc/base/error.h"
#include "cc/cuda/launch.h"

namespace glr::gl {

class Frame;

// Runs a job on the device's dispatcher, starting GL there if need be. On a GPU it returns when the
// work is queued on the device's stream. A job that runs out of memory is run again with a smaller
// allowance, so it must be repeatable.
void run(const Device& device, const std::function<void(Frame&)>& job);

// Frees every cached target and buffer, on every device.
GLR_EXPORT void release();

// Sets the bytes that each device may keep, and evicts down to them. Empty restores the default.
GLR_EXPORT void set_cache_budget(std::optional<int64_t> bytes);

}  // namespace glr::gl
