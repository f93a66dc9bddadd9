#include "path.h"

#include <algorithm>

#include "json.h"

namespace oncelog::sdk {
namespace {

constexpr std::size_t kMaxPages = 100;
constexpr std::size_t kMaxParamsBytes = 16 << 10;  // They go into every later event.

}  // namespace

const Page* Path::Find(std::string_view key) const {
  const auto found = std::find_if(pages_.begin(), pages_.end(), [&](const Page& page) { return page.key == key; });
  return key.empty() || found == pages_.end() ? nullptr : &*found;
}

void Path::Enter(Page page) {
  const Page* earlier = Find(page.key);
  page.params = json::Merge(earlier ? earlier->params : onward_params_, page.params);
  if (earlier) {
    page.referrer = earlier->referrer;
    page.referrer2 = earlier->referrer2;
    while (current() != earlier) pages_.pop_back();
    pages_.pop_back();
  } else if (current()) {
    page.referrer = current()->name;
    page.referrer2 = current()->referrer;
  }
  onward_params_ = page.params;
  pages_.push_back(std::move(page));
  if (pages_.size() > kMaxPages) pages_.pop_front();
}

void Path::GoBack() {
  pages_.pop_back();
  onward_params_ = current()->params;
}

bool Path::Pass(std::string_view params) {
  if (params.size() > kMaxParamsBytes) return false;
  std::string merged = json::Merge(onward_params_, params);
  if (merged.size() > kMaxParamsBytes) return false;
  onward_params_ = std::move(merged);
  return true;
}

}  // namespace oncelog::sdk
