#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace oncelog::http {

// How full something is for one of its users: it also counts this part of what that user holds already. So one user
// alone gets four fifths, the next four fifths of the rest, and there is always room for one that holds little.
constexpr std::uint64_t FairUse(std::uint64_t used_by_all, std::uint64_t used_by_one) {
  return used_by_all + used_by_one / 4;
}

// A bound on the bytes that all requests under way hold together, or one client's share of it. Thread-safe.
class Budget {
 public:
  // One request's part, given back when this object goes. For one thread at a time.
  class Lease {
   public:
    explicit Lease(std::shared_ptr<Budget> budget) : budget_(std::move(budget)) {}
    Lease(Lease&& other) noexcept : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
    ~Lease() { Release(); }

    // Counts `bytes` more. False if that overdraws the budget; they are counted all the same.
    bool Add(std::uint64_t bytes) {
      bytes_ += bytes;
      budget_->Count(bytes);
      return budget_->Load(bytes_) <= budget_->limit_;
    }
    void Release() {
      if (bytes_ > 0) budget_->Count(-std::exchange(bytes_, 0));
    }
    // Releases, and draws on `budget` from now on.
    void Reset(std::shared_ptr<Budget> budget) {
      Release();
      budget_ = std::move(budget);
    }

   private:
    std::shared_ptr<Budget> budget_;
    std::uint64_t bytes_ = 0;
  };

  explicit Budget(std::uint64_t limit_bytes) : limit_(limit_bytes) {}
  // A share of `whole`, which is no share itself.
  explicit Budget(std::shared_ptr<Budget> whole) : limit_(whole->limit_), whole_(std::move(whole)) {}

  std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  // From 0 to 1, or beyond when overdrawn, less the `own_bytes` of the request that asks.
  double Fill(std::uint64_t own_bytes) const {
    const std::uint64_t load = Load(0);
    return static_cast<double>(load - std::min(load, own_bytes)) / static_cast<double>(limit_);
  }

 private:
  void Count(std::uint64_t change) {
    used_.fetch_add(change, std::memory_order_relaxed);
    if (whole_) whole_->Count(change);
  }
  // A request's own bytes do not count against its share, or the largest one could never pass.
  std::uint64_t Load(std::uint64_t own_bytes) const {
    const std::uint64_t here = used();
    return whole_ ? FairUse(whole_->used(), here - std::min(here, own_bytes)) : here;
  }

  const std::uint64_t limit_;
  const std::shared_ptr<Budget> whole_;
  std::atomic<std::uint64_t> used_ = 0;
};

}  // namespace oncelog::http
