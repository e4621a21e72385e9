// Spreads a loop over the cores that this process may use.
#pragma once

#include <cstdint>
#include <functional>

namespace glr {

// How many a loop may use.
int count_threads();

// Calls body(begin, end) on ranges that together cover [0, count), and returns when all are done.
// All but the last hold at least `grain` items. The caller works too, so any number of threads may
// call it at once. `body` must not throw.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body);

}  // namespace glr
