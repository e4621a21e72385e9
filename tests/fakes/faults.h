// Makes one chosen driver call fail. Shared by the fake drivers.
#pragma once

extern "C" {

// After `skip` more calls whose names start with `prefix`, the next `count` give `code`.
void fake_fail(const char* prefix, int skip, int count, int code);

// Cancels that, and tells how many calls did fail.
int fake_stop_failing();

// The name of the call that failed last.
const char* fake_last_failed();

// For the fakes: the code that this call must give, or 0.
int fake_fault(const char* name);
}
