// Reads back the JSON that event/record.h writes.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "event/entry.h"

namespace oncelog::record {

struct Member {
  std::string_view name;  // As written, without the quotes.
  std::string_view json;
  std::string_view text;  // A string's characters, or a number as written.
};

// For one thread. What it returns is valid until its next call.
class Reader {
 public:
  Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  // Of a JSON object. None for anything else.
  std::span<const Member> Members(std::string_view json);
  // Empty for what is not a queue record.
  std::optional<event::Entry> EntryOf(std::string_view queue_record);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<Member> members_;
  std::string name_;
  std::string body_;
};

// The last of that name; an empty one if there is none.
Member Find(std::span<const Member> members, std::string_view name);

}  // namespace oncelog::record
