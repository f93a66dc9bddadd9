// The pages that lead to the current one. Going back takes pages off, so they are nobody's referrer.
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace oncelog::sdk {

struct Page {
  std::string name;
  std::string key;
  std::string properties;  // JSON, as is `params`.
  std::string params = "{}";
  std::string referrer;
  std::string referrer2;
  bool web = false;  // It is in a web view.
};

class Path {
 public:
  // Null before the first page.
  const Page* current() const { return pages_.empty() ? nullptr : &pages_.back(); }
  const Page* Find(std::string_view key) const;
  bool CanGoBack() const { return pages_.size() > 1; }

  // Adds `page`, with its `params` laid over those it inherits. One whose key is on the path takes that place instead.
  void Enter(Page page);
  void GoBack();
  // False, with no change, if the parameters would then be too large.
  bool Pass(std::string_view params);

 private:
  std::deque<Page> pages_;
  std::string onward_params_ = "{}";
};

}  // namespace oncelog::sdk
