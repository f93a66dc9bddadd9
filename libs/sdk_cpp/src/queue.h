// The SQLite database in the client's folder: the events that the server has not acknowledged, and the ids.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "event.h"
#include "files.h"
#include "sqlite.h"

namespace oncelog::sdk {

// Thread-safe, and safe between processes. Each change is synced before its call returns. Failures throw.
class Queue {
 public:
  using Id = std::int64_t;

  // Sets a damaged database aside, tells `on_problem`, and starts a new one.
  Queue(fs::path folder, std::uint64_t cap_bytes, const std::function<void(std::string_view)>& on_problem);

  // Moves a finished spool file's events in, once, and sheds what is then past the cap.
  void Absorb(const LockedFile& spool);

  // Shows `visit` the events in the order of upload, while it returns true.
  void Scan(const std::function<bool(Id, const Event&)>& visit);
  // Not synced: after a power cut the events are sent again, and the server drops the copies.
  void Remove(const std::vector<Id>& ids);
  std::uint64_t Size();

  // A mark lies after all events so far, and before all later ones.
  std::int64_t Mark();
  static bool IsBefore(Id id, std::int64_t mark);
  bool HasEventsBefore(std::int64_t mark);

  // Removes an event that the server will never take, and counts it.
  void Discard(Id id);
  void CountDrops(std::string_view reason, std::int64_t count);
  // Replaces each count of dropped events with the event, of this name, that `describe` makes of it.
  void ReportDrops(std::string_view name,
                   const std::function<std::string(std::string_view reason, std::int64_t count)>& describe);
  // Shed or discarded by this object.
  std::uint64_t dropped() const { return dropped_; }

  std::string Get(std::string_view name);
  void Set(std::string_view name, std::string_view value);
  // Made on first use, and again after an opt-out.
  std::string DeviceId();

  bool IsOptedOut() const;
  // Leaves no event and no id in any file.
  void OptOut();
  void OptIn();

 private:
  void Connect();
  void Insert(const std::vector<Event>& events);
  void Shed();
  void AddDrops(std::string_view reason, std::int64_t count);
  std::int64_t UsedBytes();

  const fs::path folder_;
  const std::int64_t cap_bytes_;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::mutex mutex_;
  std::unique_ptr<Database> database_;
};

// How large a spool file may grow. The queue leaves room under the cap for two of them, and for SQLite's log.
std::uint64_t SpoolLimit(std::uint64_t cap_bytes);

}  // namespace oncelog::sdk
