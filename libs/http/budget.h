#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace oncelog::http {

// A bound on the bytes that all requests under way hold together. Thread-safe.
class Budget {
 public:
  // One request's share, given back when this object goes. For one thread at a time.
  class Lease {
   public:
    explicit Lease(std::shared_ptr<Budget> budget) : budget_(std::move(budget)) {}
    Lease(Lease&& other) noexcept : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
    ~Lease() { Release(); }

    // Counts `bytes` more. False if that overdraws the budget; they are counted all the same.
    bool Add(std::uint64_t bytes) {
      bytes_ += bytes;
      return budget_->used_.fetch_add(bytes, std::memory_order_relaxed) + bytes <= budget_->limit_;
    }
    void Release() {
      if (bytes_ > 0) budget_->used_.fetch_sub(std::exchange(bytes_, 0), std::memory_order_relaxed);
    }

   private:
    std::shared_ptr<Budget> budget_;
    std::uint64_t bytes_ = 0;
  };

  explicit Budget(std::uint64_t limit_bytes) : limit_(limit_bytes) {}

  std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }

 private:
  const std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

}  // namespace oncelog::http
