#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "importer/records.h"
#include "importer/run.h"

namespace oncelog::importer {

// Takes one file's records to the sender. Its errors are the file's, and name it; the sender keeps its own.
class FileImport {
 public:
  // With `check_format`, nothing is sent until a record could be read, and too many that cannot are an error.
  static absl::StatusOr<std::unique_ptr<FileImport>> Open(const std::string& path, Run& run, bool check_format);

  // Reads some records. False if there are no more for now.
  absl::StatusOr<bool> Pump();
  // Once Pump has found no more: InvalidArgument if none of the records so far could be read.
  absl::Status CheckFormat() const;
  // Once Pump has found no more: takes the file to be complete.
  absl::Status Finish();

  const Input& input() const { return records_.input(); }
  // For messages and dead letters.
  void Rename(std::string name) { name_ = std::move(name); }

 private:
  // A record as it is sent.
  struct Entry {
    Position position;
    std::string members;
    std::string complaint;  // Empty unless it is a dead letter.
    std::size_t content_bytes = 0;
    bool ended = true;
  };

  FileImport(std::string name, Records records, Run& run, bool check_format);

  absl::StatusOr<bool> TakeSome();
  absl::Status Take(const Record& record);
  std::optional<Fault> Write(const Record& record);
  void WriteDeadLetter(const Record& record, const Fault& fault);
  bool MayBeHalfWritten(const Record& record) const;
  absl::Status Resume();
  absl::Status WrongFormat() const;
  void Deliver(const Entry& entry);
  void AddToHead(const Entry& entry);
  void Send(const Entry& entry);

  std::string name_;
  Records records_;
  Run& run_;
  Entry entry_;
  Position first_;
  Position sent_;
  std::uint64_t sent_before_ = 0;  // This many records were sent by an earlier run.

  bool checking_format_;
  std::vector<Entry> held_;  // While checking.
  std::string first_mismatch_;

  bool in_head_ = true;
  std::vector<std::uint64_t> head_;
  std::vector<Entry> head_entries_;  // In case the file turns out to be another than it seems.
  std::size_t head_bytes_ = 0;
};

}  // namespace oncelog::importer
