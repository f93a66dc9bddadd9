#pragma once

namespace oncelog::cli {

// Sets the allocator and the kernel up for a server that moves megabytes at a time. Call it before any thread starts.
void TuneProcess();

// Hands the memory that is free back to the system, which the allocator then no longer does by itself.
void ReleaseFreeMemory();

}  // namespace oncelog::cli
