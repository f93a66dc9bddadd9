#include "cli/process_tuning.h"

#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <thread>

#include "base/bytes.h"

namespace oncelog::cli {

void TuneProcess() {
  // Each transaction's buffers would otherwise be fresh pages, which cost more to map than to fill.
  ::mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  ::mallopt(M_TRIM_THRESHOLD, 40 * kMiB);
  // Threads far outnumber cores, and each arena keeps what its own threads have freed.
  ::mallopt(M_ARENA_MAX, std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 8));

  // Since Linux 6.16 a process gets only a few futex buckets for each core, which Kafka's hundreds of threads crowd.
  // No slots of its own means the system's large table. An older kernel refuses, and has that anyway.
  constexpr int kFutexHash = 78;
  constexpr int kSetSlots = 1;
  ::prctl(kFutexHash, kSetSlots, 0, 0, 0);
}

void ReleaseFreeMemory() { ::malloc_trim(0); }

}  // namespace oncelog::cli
