#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/status.h"

namespace oncelog::archive {

// Arrow's own buffer copies itself and clears memory as it grows. Of a large block, realloc only remaps the pages.
// NOLINTNEXTLINE(misc-multiple-inheritance): that is in Arrow's class.
class GrowingOutput final : public arrow::io::OutputStream {
 public:
  std::string_view bytes() const { return {data_.get(), size_}; }

  arrow::Status Write(const void* data, std::int64_t count) override {
    if (count == 0) return arrow::Status::OK();
    if (size_ + count > capacity_) {
      capacity_ = 2 * (size_ + count);
      data_.reset(static_cast<char*>(std::realloc(data_.release(), capacity_)));
      if (!data_) Die("out of memory");
    }
    std::memcpy(data_.get() + size_, data, count);
    size_ += count;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return static_cast<std::int64_t>(size_); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::unique_ptr<char, void (*)(void*)> data_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace oncelog::archive
