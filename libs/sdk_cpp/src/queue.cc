#include "queue.h"

#include <algorithm>

#include "random.h"
#include "spool.h"

namespace oncelog::sdk {
namespace {

constexpr std::int64_t kFormat = 1;
constexpr std::string_view kDatabaseFile = "queue.db";
// A file of its own, so that neither a full disk nor a damaged database undoes the user's choice.
constexpr std::string_view kOptedOutFile = "opted-out";
constexpr std::int64_t kPageBytes = 4096;
constexpr int kRankShift = 56;

// An event's id is its rank, then a number that is never used again. So the table is in the order of upload, and
// shedding one rank frees whole pages.
constexpr const char* kSchema = R"(
  CREATE TABLE events(id INTEGER PRIMARY KEY, wall_ms INTEGER, uptime_ms INTEGER, run INTEGER, name TEXT, json TEXT);
  CREATE TABLE sequence(next INTEGER);
  INSERT INTO sequence VALUES (0);
  CREATE TABLE absorbed(spool TEXT UNIQUE);
  CREATE TABLE drops(reason TEXT PRIMARY KEY, count INTEGER);
  CREATE TABLE state(name TEXT PRIMARY KEY, value TEXT);
  PRAGMA user_version = 1;
)";

Queue::Id IdOf(std::int64_t rank, std::int64_t number) { return (rank << kRankShift) | number; }

}  // namespace

std::uint64_t SpoolLimit(std::uint64_t cap_bytes) { return std::min<std::uint64_t>(cap_bytes / 16, 1 << 20); }

Queue::Queue(fs::path folder, std::uint64_t cap_bytes, const std::function<void(std::string_view)>& on_problem)
    : folder_(std::move(folder)), cap_bytes_(static_cast<std::int64_t>(std::min<std::uint64_t>(cap_bytes, INT64_MAX))) {
  if (fs::create_directories(folder_)) {
    fs::permissions(folder_, fs::perms::owner_all);
    SyncFolder(folder_ / "..");
  }
  const LockedFile opening = LockedFile::Lock(folder_ / "open.lock");
  try {
    Connect();
  } catch (const DamagedError& error) {
    database_.reset();
    const std::string path = folder_ / kDatabaseFile;
    fs::rename(path, folder_ / "queue.damaged");
    for (const char* suffix : {"-wal", "-shm"}) fs::remove(path + suffix);
    on_problem(path + " is damaged, and was renamed to queue.damaged. " + error.what());
    Connect();
  }
  if (IsOptedOut()) OptOut();  // The last one may have been cut short.
}

void Queue::Connect() {
  database_ = std::make_unique<Database>(folder_ / kDatabaseFile);
  const std::int64_t format = database_->Integer("PRAGMA user_version");
  if (format > kFormat) {
    throw std::runtime_error("the queue has format " + std::to_string(format) + ", which needs a newer SDK");
  }
  const auto log_bytes = static_cast<std::int64_t>(SpoolLimit(cap_bytes_));
  if (format == 0) database_->Script("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL");
  database_->Script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = OFF;"
      "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = " +
      std::to_string(log_bytes) + "; PRAGMA wal_autocheckpoint = " + std::to_string(log_bytes / kPageBytes));
  if (format == 0) database_->Transact([&] { database_->Script(kSchema); });
  if (const std::string verdict = database_->Text("PRAGMA quick_check(1)"); verdict != "ok")
    throw DamagedError(verdict);
}

void Queue::Absorb(const LockedFile& spool) {
  const std::string bytes = spool.Read();
  // Its writer may have been about to lock it, and then makes it anew. So the name must not count as absorbed.
  if (bytes.empty()) return;
  const std::scoped_lock lock(mutex_);
  database_->Transact([&] {
    // A crash may have come between this commit and the file's deletion.
    if (IsOptedOut() ||
        !database_->Run("INSERT OR IGNORE INTO absorbed VALUES (?)", spool.path().filename().string())) {
      return;
    }
    database_->Run("DELETE FROM absorbed WHERE rowid < last_insert_rowid() - 32");
    Insert(Spool::Parse(bytes));
    Shed();
  });
}

void Queue::Insert(const std::vector<Event>& events) {
  std::int64_t next = database_->Integer("SELECT next FROM sequence");
  for (const auto& [rank, moment, name, json] : events) {
    database_->Run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", IdOf(static_cast<std::int64_t>(rank), next++),
                   moment.wall_ms, moment.uptime_ms, moment.run, name, json);
  }
  database_->Run("UPDATE sequence SET next = ?", next);
}

std::int64_t Queue::UsedBytes() {
  return (database_->Integer("PRAGMA page_count") - database_->Integer("PRAGMA freelist_count")) * kPageBytes;
}

void Queue::Shed() {
  const std::int64_t budget = cap_bytes_ - 8 * static_cast<std::int64_t>(SpoolLimit(cap_bytes_));
  std::int64_t shed = 0;
  for (std::int64_t excess = 0; (excess = UsedBytes() - budget) > 0;) {
    const std::int64_t lowest_rank = database_->Integer("SELECT max(id) FROM events") >> kRankShift;
    if (lowest_rank == static_cast<std::int64_t>(Rank::kDropReport)) break;
    const Id first = IdOf(lowest_rank, 0);
    Id last = first;
    {
      // Half the excess at a time, since rows take more room than their JSON.
      Rows rows = database_->Query("SELECT id, json FROM events WHERE id >= ? ORDER BY id", first);
      for (; excess > 0 && rows.Next(); excess -= 2 * static_cast<std::int64_t>(rows.Text(1).size())) {
        last = rows.Integer(0);
      }
    }
    shed += database_->Run("DELETE FROM events WHERE id BETWEEN ? AND ?", first, last);
  }
  AddDrops("queue_full", shed);
  dropped_ += shed;
}

void Queue::Scan(const std::function<bool(Id, const Event&)>& visit) {
  const std::scoped_lock lock(mutex_);
  Rows rows = database_->Query("SELECT id, wall_ms, uptime_ms, run, name, json FROM events ORDER BY id");
  while (rows.Next()) {
    const Id id = rows.Integer(0);
    const Moment moment{rows.Integer(1), rows.Integer(2), rows.Integer(3)};
    if (!visit(id, {static_cast<Rank>(id >> kRankShift), moment, rows.Text(4), rows.Text(5)})) return;
  }
}

void Queue::Remove(const std::vector<Id>& ids) {
  const std::scoped_lock lock(mutex_);
  database_->TransactUnsynced([&] {
    for (const Id id : ids) database_->Run("DELETE FROM events WHERE id = ?", id);
    if (!database_->Integer("SELECT EXISTS (SELECT 1 FROM events)")) database_->Script("PRAGMA incremental_vacuum");
  });
}

std::uint64_t Queue::Size() {
  const std::scoped_lock lock(mutex_);
  return database_->Integer("SELECT count(*) FROM events");
}

std::int64_t Queue::Mark() {
  const std::scoped_lock lock(mutex_);
  return database_->Integer("SELECT next FROM sequence");
}

bool Queue::IsBefore(Id id, std::int64_t mark) { return id < IdOf(id >> kRankShift, mark); }

bool Queue::HasEventsBefore(std::int64_t mark) {
  const std::scoped_lock lock(mutex_);
  for (int rank = 0; rank < kRanks; ++rank) {
    if (database_->Integer("SELECT 1 FROM events WHERE id >= ? AND id < ?", IdOf(rank, 0), IdOf(rank, mark)))
      return true;
  }
  return false;
}

void Queue::Discard(Id id) {
  const std::scoped_lock lock(mutex_);
  database_->Transact([&] { AddDrops("refused", database_->Run("DELETE FROM events WHERE id = ?", id)); });
  ++dropped_;
}

void Queue::CountDrops(std::string_view reason, std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  AddDrops(reason, count);
}

void Queue::AddDrops(std::string_view reason, std::int64_t count) {
  if (count == 0) return;
  database_->Run("INSERT INTO drops VALUES (?1, ?2) ON CONFLICT (reason) DO UPDATE SET count = count + ?2", reason,
                 count);
}

void Queue::ReportDrops(std::string_view name,
                        const std::function<std::string(std::string_view, std::int64_t)>& describe) {
  const std::scoped_lock lock(mutex_);
  if (!database_->Integer("SELECT count(*) FROM drops")) return;
  database_->Transact([&] {
    for (Rows rows = database_->Query("SELECT reason, count FROM drops"); !IsOptedOut() && rows.Next();) {
      const std::string json = describe(rows.Text(0), rows.Integer(1));
      Insert({{Rank::kDropReport, Moment::Now(), name, json}});
    }
    database_->Run("DELETE FROM drops");
  });
}

std::string Queue::Get(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  return database_->Text("SELECT value FROM state WHERE name = ?", name);
}

void Queue::Set(std::string_view name, std::string_view value) {
  const std::scoped_lock lock(mutex_);
  database_->Transact([&] {
    if (!IsOptedOut()) database_->Run("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value);
  });
}

std::string Queue::DeviceId() {
  if (IsOptedOut()) return "";
  if (std::string id = Get("device"); !id.empty()) return id;
  {
    const std::scoped_lock lock(mutex_);
    database_->Run("INSERT OR IGNORE INTO state VALUES ('device', ?)", RandomId());  // Another process may be first.
  }
  return Get("device");
}

bool Queue::IsOptedOut() const {
  std::error_code unreadable;
  return fs::exists(folder_ / kOptedOutFile, unreadable);
}

void Queue::OptOut() {
  const std::scoped_lock lock(mutex_);
  LockedFile::Lock(folder_ / kOptedOutFile);
  for (const std::string_view extension : {Spool::kExtension, std::string_view(".damaged")}) {
    for (const fs::path& path : FilesIn(folder_, extension)) fs::remove(path);
  }
  SyncFolder(folder_);
  // Deleted rows linger in free pages and in the log until both are rewritten.
  database_->Script(
      "DELETE FROM events; DELETE FROM drops; DELETE FROM state; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

void Queue::OptIn() {
  if (!IsOptedOut()) return;
  OptOut();  // In case that failed half-way.
  fs::remove(folder_ / kOptedOutFile);
  SyncFolder(folder_);
}

}  // namespace oncelog::sdk
