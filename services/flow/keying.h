#pragma once

#include <vector>

#include "block/packer.h"
#include "config/config.h"
#include "join/rows.h"
#include "stage/stage.h"

namespace oncelog::flow {

// A flow task's way to the join: rows and events with the same key go to the same partition, in separate frames.
class Keying {
 public:
  Keying(stage::Task& task, const config::Fanout& fanout, const config::Flow& flow);
  Keying(const Keying&) = delete;
  Keying& operator=(const Keying&) = delete;

  void AddRow(const event::Entry& table_event);
  void AddEvent(const event::Entry& entry);
  void Flush() { packer_.Flush(); }

 private:
  void Add(const event::Entry& entry, std::uint64_t hash, bool is_row);

  join::Fields fields_;
  std::vector<int> outputs_;
  block::Packer packer_;
  std::string body_;
};

// Of an entry that AddRow made. Its `user` is the key.
std::string_view ValueOfRow(const event::Entry& row);

}  // namespace oncelog::flow
