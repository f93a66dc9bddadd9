// Fills a dedup store in a temporary folder as the filter does, and prints what that cost as JSON.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <print>

#include "absl/strings/numbers.h"
#include "base/bytes.h"
#include "dedup/store.h"
#include "support/temp_folder.h"

namespace oncelog::dedup {
namespace {

constexpr std::uint64_t kBatch = 4000;
constexpr std::uint64_t kReferenceCount = 10'000'000;
constexpr std::uint64_t kRebuildCountMax = 30'000'000;
constexpr std::uint64_t kDuplicateCount = 200'000;
constexpr std::uint64_t kCountMin = 10 * kBatch;

// SplitMix64's finalizer: distinct numbers give distinct, evenly spread ones, at next to no cost.
constexpr std::uint64_t Mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

constexpr event::Fingerprint Nth(std::uint64_t n) { return {.high = Mix(~n), .low = Mix(n)}; }

double SecondsOn(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Running totals; the difference of two is the cost of what happened between them.
struct Cost {
  double count = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;  // All threads, user and system.

  static Cost After(std::uint64_t count) {
    return {static_cast<double>(count), SecondsOn(CLOCK_MONOTONIC), SecondsOn(CLOCK_PROCESS_CPUTIME_ID)};
  }
  Cost operator-(Cost start) const {
    return {count - start.count, wall_seconds - start.wall_seconds, cpu_seconds - start.cpu_seconds};
  }
  std::string Json() const {
    return std::format(R"({{"cpu_us_each": {:.3f}, "per_second": {:.0f}}})", cpu_seconds * 1e6 / count,
                       count / wall_seconds);
  }
};

double ResidentBytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

double PeakResidentBytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * kKiB;
}

class Bench {
 public:
  Bench(std::uint64_t count, std::uint64_t budget_bytes)
      : count_(count), options_{.folder = folder_.path(), .memory_budget_bytes = budget_bytes} {}

  absl::Status Run() {
    Report("fingerprints", count_);
    Report("budget_bytes", options_.memory_budget_bytes);
    RETURN_IF_ERROR(Open());
    RETURN_IF_ERROR(MeasureNew());
    MeasureSpace();
    RETURN_IF_ERROR(MeasureReopen());
    RETURN_IF_ERROR(MeasureDuplicates());
    RETURN_IF_ERROR(MeasureRebuild());
    std::println("{{\n{}\n}}", report_);
    return absl::OkStatus();
  }

 private:
  void Report(std::string_view name, const auto& value) {
    report_ += std::format("{}  \"{}\": {}", report_.empty() ? "" : ",\n", name, value);
  }
  void ReportEach(std::string_view name, double total) {
    Report(name, std::format("{:.4f}", total / static_cast<double>(count_)));
  }

  absl::Status Open() {
    ASSIGN_OR_RETURN(store_, Store::Open(FileSystem::Real(), options_));
    return absl::OkStatus();
  }

  void FillBatch(std::uint64_t from, std::uint64_t limit) {
    batch_.resize(std::min(kBatch, limit - from));
    for (event::Fingerprint& fingerprint : batch_) fingerprint = Nth(from++);
  }

  absl::Status AdmitBatch(bool expected_fresh) {
    RETURN_IF_ERROR(store_->Admit(batch_, fresh_));
    if (std::ranges::contains(fresh_, !expected_fresh)) return absl::InternalError("the store gave a wrong answer");
    return absl::OkStatus();
  }

  absl::Status Commit(std::uint64_t through) {
    store_->Date({});
    if (store_->WantsFlush(0s)) RETURN_IF_ERROR(store_->Flush(static_cast<std::int64_t>(through)));
    return store_->Maintain(0s);
  }

  absl::StatusOr<Cost> AdmitUpTo(std::uint64_t limit) {
    while (admitted_ < limit) {
      FillBatch(admitted_, limit);
      RETURN_IF_ERROR(AdmitBatch(true));
      admitted_ += batch_.size();
      RETURN_IF_ERROR(Commit(admitted_));
    }
    return Cost::After(admitted_);
  }

  // Fills the store up to `count`, and reports the cost of the last tenth of that.
  absl::Status MeasureLastTenth(std::string_view name, std::uint64_t count) {
    ASSIGN_OR_RETURN(const Cost start, AdmitUpTo(count - count / 10));
    ASSIGN_OR_RETURN(const Cost end, AdmitUpTo(count));
    Report(name, (end - start).Json());
    return absl::OkStatus();
  }

  absl::Status MeasureNew() {
    const Cost start = Cost::After(0);
    if (count_ - count_ / 10 >= kReferenceCount) {
      RETURN_IF_ERROR(MeasureLastTenth("new_tenth_before_10_million", kReferenceCount));
      Report("new_first_10_million", (Cost::After(admitted_) - start).Json());
    }
    RETURN_IF_ERROR(MeasureLastTenth("new_last_tenth", count_));
    RETURN_IF_ERROR(store_->Flush(static_cast<std::int64_t>(count_)));
    Report("new_overall", (Cost::After(count_) - start).Json());
    ReportEach("disk_lookups_each", static_cast<double>(store_->usage().disk_lookups));
    return absl::OkStatus();
  }

  void MeasureSpace() {
    ReportEach("resident_bytes_each", ResidentBytes());
    ReportEach("peak_resident_bytes_each", PeakResidentBytes());
    store_.reset();  // Calls off a running merge, whose output is not part of the store yet.
    double disk_bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      disk_bytes += static_cast<double>(file.file_size());
    }
    ReportEach("disk_bytes_each", disk_bytes);
  }

  absl::Status MeasureReopen() {
    const Cost start = Cost::After(0);
    RETURN_IF_ERROR(Open());
    Report("reopen_seconds", std::format("{:.3f}", (Cost::After(0) - start).wall_seconds));
    return absl::OkStatus();
  }

  absl::Status MeasureDuplicates() {
    const Cost start = Cost::After(0);
    batch_.resize(kBatch);
    for (std::uint64_t done = 0; done < kDuplicateCount;) {
      for (event::Fingerprint& fingerprint : batch_) fingerprint = Nth(Mix(++done) % count_);
      RETURN_IF_ERROR(AdmitBatch(false));
    }
    Report("duplicate", (Cost::After(kDuplicateCount) - start).Json());
    return absl::OkStatus();
  }

  absl::Status MeasureRebuild() {
    store_.reset();
    RETURN_IF_ERROR(Store::Wipe(FileSystem::Real(), options_.folder));
    RETURN_IF_ERROR(Open());
    const std::uint64_t count = std::min(count_, kRebuildCountMax);
    const Cost start = Cost::After(0);
    for (std::uint64_t done = 0; done < count;) {
      FillBatch(done, count);
      store_->Remember(batch_);
      done += batch_.size();
      RETURN_IF_ERROR(Commit(done));
    }
    RETURN_IF_ERROR(store_->Flush(static_cast<std::int64_t>(count)));
    Report("rebuild_fingerprints", count);
    Report("rebuild", (Cost::After(count) - start).Json());
    return absl::OkStatus();
  }

  testing::TempFolder folder_;
  std::uint64_t count_;
  StoreOptions options_;
  std::unique_ptr<Store> store_;
  std::uint64_t admitted_ = 0;
  std::vector<event::Fingerprint> batch_;
  std::vector<bool> fresh_;
  std::string report_;
};

int Main(std::span<const std::string_view> arguments) {
  std::uint64_t count = 0;
  std::uint64_t budget_bytes = kGiB;
  const bool has_budget =
      arguments.size() == 3 && arguments[1] == "--budget" && absl::SimpleAtoi(arguments[2], &budget_bytes);
  if ((arguments.size() != 1 && !has_budget) || !absl::SimpleAtoi(arguments[0], &count) || count < kCountMin) {
    std::println(stderr,
                 "usage: dedup_bench COUNT [--budget BYTES]\nCOUNT is at least {}; the budget defaults to 1 GiB.",
                 kCountMin);
    return 2;
  }
  const absl::Status status = Bench(count, budget_bytes).Run();
  if (!status.ok()) std::println(stderr, "dedup_bench: {}", status.ToString());
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace oncelog::dedup

int main(int argc, char** argv) { return oncelog::dedup::Main(std::vector<std::string_view>(argv + 1, argv + argc)); }
