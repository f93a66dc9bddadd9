#pragma once

namespace oncelog::cli {

// Sets the allocator and the kernel up for a server that moves megabytes at a time. Call it before any thread starts.
void TuneProcess();

// Hands free memory back to the system, but for up to 40 MiB at the end of each arena.
void ReleaseFreeMemory();

}  // namespace oncelog::cli
