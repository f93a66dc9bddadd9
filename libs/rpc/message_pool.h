#pragma once

#include <grpcpp/support/message_allocator.h>

#include <memory>
#include <mutex>
#include <vector>

#include "base/bytes.h"

namespace oncelog::rpc {

// Lets a unary method use its messages again, and so their strings. Thread-safe; it must outlive the server.
template <class Request, class Response>
class MessagePool final : public grpc::MessageAllocator<Request, Response> {
 public:
  grpc::MessageHolder<Request, Response>* AllocateMessages() override {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return new Holder(*this);
    Holder* holder = spare_.back().release();
    spare_.pop_back();
    return holder;
  }

 private:
  static constexpr std::size_t kSpareMax = 32;
  static constexpr std::size_t kSpareBytesMax = 256 * kKiB;
  static constexpr int kUsesMax = 32;  // Each string keeps the largest size that it has had.

  class Holder final : public grpc::MessageHolder<Request, Response> {
   public:
    explicit Holder(MessagePool& pool) : pool_(pool) {
      this->set_request(&request_);
      this->set_response(&response_);
    }

    void Release() override {
      std::unique_ptr<Holder> self(this);
      if (++uses_ == kUsesMax || request_.ByteSizeLong() > kSpareBytesMax) return;
      request_.Clear();
      response_.Clear();
      const std::scoped_lock lock(pool_.mutex_);
      if (pool_.spare_.size() < kSpareMax) pool_.spare_.push_back(std::move(self));
    }

   private:
    MessagePool& pool_;
    Request request_;
    Response response_;
    int uses_ = 0;
  };

  std::mutex mutex_;
  std::vector<std::unique_ptr<Holder>> spare_;
};

}  // namespace oncelog::rpc
