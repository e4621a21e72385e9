// The way into GL. Each device has a dispatcher thread for the ops and another for users' code, and
// each of those alone touches its context.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cc/base/error.h"
#include "cc/device/device.h"

namespace glr::gl {

class Lease;

// Runs a job on the device's dispatcher, starting GL there if need be. On a GPU it returns when the
// work is queued on the device's stream. A job that runs out of memory is run again with a smaller
// allowance, so it must be repeatable.
void run(const Device& device, const std::function<void(Lease&)>& job);

// The same on the user GL thread. It throws if called from there.
void run_for_user(const Device& device, const std::function<void(Lease&)>& job);

// For a job that runs no user code and changes no GL state, and so may also be called from there.
void run_beside_user(int ordinal, const std::function<void()>& job);

// The same without waiting, for a destructor.
void post_beside_user(int ordinal, std::function<void()> job);

// Gives the user GL threads a few seconds to finish their jobs, and ends them for good.
GLR_EXPORT void stop_user_threads();

// Frees every cached target, buffer and program of users, on every device.
GLR_EXPORT void release();

// Sets the bytes that each device may keep, and evicts down to them. Empty restores the default.
GLR_EXPORT void set_cache_budget(std::optional<int64_t> bytes);

}  // namespace glr::gl
