#pragma once

#include <memory>

namespace oncelog::config {

// An optional part of the configuration whose type only its readers include. Copies share it.
template <class Settings>
class Part {
 public:
  Settings& Emplace() {
    equal_ = [](const Settings& left, const Settings& right) { return left == right; };
    auto fresh = std::make_shared<Settings>();
    settings_ = fresh;
    return *fresh;
  }

  explicit operator bool() const { return settings_ != nullptr; }
  const Settings& operator*() const { return *settings_; }
  const Settings* operator->() const { return settings_.get(); }

  friend bool operator==(const Part& left, const Part& right) {
    return left && right ? left.equal_(*left, *right) : !left && !right;
  }

 private:
  std::shared_ptr<const Settings> settings_;
  bool (*equal_)(const Settings&, const Settings&) = nullptr;
};

}  // namespace oncelog::config
