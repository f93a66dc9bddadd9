#include "engine.h"

#include <cstdlib>

namespace oncelog::sdk {
namespace {

constexpr std::size_t kMaxEventBytes = (1 << 20) - 64;  // The server's default limit, less the timestamp.
constexpr Millis kSyncInterval{1'000};
constexpr Millis kFlushPoll{10};
constexpr Millis kLongestFlush = std::chrono::hours(24 * 365);
constexpr std::string_view kRunningExtension = ".running";

}  // namespace

Client::Engine::Engine(Options options)
    : options_(std::move(options)),
      spool_limit_(SpoolLimit(options_.disk_cap_bytes)),
      queue_(options_.folder, options_.disk_cap_bytes, options_.on_problem),
      spool_(options_.folder),
      recorder_(options_, [this](const Event* event) { return Store(event); }),
      uploader_(options_, queue_,
                {[this] { Collect(); }, [this] { ReportDrops(); },
                 [this](std::shared_ptr<const Policy> policy) {
                   const std::scoped_lock lock(recorder_mutex_);
                   recorder_.SetPolicy(std::move(policy));
                 }}) {
  LoadIdentity();
  WithStorage([&] { Start(); });
  uploader_.UploadNow();
}

Client::Engine::~Engine() {
  uploader_.Stop();
  Record([](Recorder& recorder) { return recorder.Leave(); });
  collector_.Stop();
  Collect();
  WithStorage([&] { MarkRunning(false); });
}

void Client::Engine::Start() {
  if (!options_.lifecycle_events) return;
  const auto track = [&](std::string_view event, std::string_view properties) {
    const std::scoped_lock lock(recorder_mutex_);
    recorder_.Track(event, properties);
  };
  for (const fs::path& path : FilesIn(options_.folder, kRunningExtension)) {
    const std::optional<LockedFile> abandoned = LockedFile::TryLock(path);
    if (!abandoned) continue;
    track("Application Error", R"({"kind":"unclean_exit","message":"An earlier run ended in the foreground."})");
    fs::remove(path);
  }
  track("Application Started", "{}");
  MarkRunning(true);
}

void Client::Engine::MarkRunning(bool running) {
  running = running && options_.lifecycle_events && !queue_.IsOptedOut();
  if (running && !running_) {
    running_.emplace(LockedFile::Lock(fs::path(options_.folder) / RandomId().append(kRunningExtension)));
  } else if (!running && running_) {
    fs::remove(running_->path());
    running_.reset();
  }
}

Result Client::Engine::WithStorage(const std::function<void()>& work) {
  if (IsInherited()) return Result::kInvalid;
  try {
    const std::scoped_lock lock(storage_mutex_);
    work();
    return Result::kOk;
  } catch (const std::exception& error) {
    options_.on_problem(error.what());
    return Result::kStorageFailed;
  }
}

Result Client::Engine::Store(const Event* event) {
  // Even an event that is left out makes the uploader look for a newer policy, or report the drop.
  const auto leave_out = [&](Result result) {
    ++(result == Result::kSampledOut ? sampled_out_ : dropped_);
    if (result != Result::kSampledOut) ++(result == Result::kTooLarge ? unsaved_too_large_ : unsaved_failed_);
    collector_.RunWithin(kSyncInterval);
    uploader_.Notice(0, false);
    return result;
  };
  if (!event) return leave_out(Result::kSampledOut);
  if (event->json.size() > kMaxEventBytes) return leave_out(Result::kTooLarge);
  if (stuck_bytes_ >= 4 * spool_limit_) return leave_out(Result::kStorageFailed);
  try {
    spool_.Append(*event);
  } catch (const std::system_error& error) {
    if (unsaved_failed_ == 0) options_.on_problem(error.what());
    return leave_out(Result::kStorageFailed);
  }
  ++stored_;
  const bool urgent = event->rank == Rank::kHigh;
  collector_.RunWithin(urgent || spool_.OpenBytes() >= spool_limit_ / 2 ? Millis(0) : kSyncInterval);
  uploader_.Notice(event->json.size(), urgent);
  return Result::kOk;
}

Result Client::Engine::Collect() {
  const Result result = WithStorage([&] {
    // Another process may have opted out. Only OptIn undoes that here, even if our own opt-out failed to reach the
    // disk.
    if (const std::string device = CurrentIdentity().device; !device.empty() && device != queue_.DeviceId()) {
      LoadIdentity();
    }
    AbsorbSpools();
    SaveCounts();
    SaveSession();
  });
  if (result == Result::kStorageFailed) collector_.RunWithin(kSyncInterval);
  return result;
}

void Client::Engine::AbsorbSpools() {
  const std::optional<LockedFile> own = spool_.Seal();
  const auto absorb = [&](const std::optional<LockedFile>& file) {
    if (!file) return;
    queue_.Absorb(*file);
    fs::remove(file->path());
  };
  const std::vector<fs::path> paths = FilesIn(options_.folder, Spool::kExtension);
  try {
    for (const fs::path& path : paths) absorb(LockedFile::TryLock(path));
    absorb(own);
    stuck_bytes_ = 0;
  } catch (const std::exception&) {
    std::uint64_t bytes = 0;
    for (const fs::path& path : paths) bytes += fs::exists(path) ? fs::file_size(path) : 0;
    stuck_bytes_ = bytes;
    throw;
  }
}

void Client::Engine::SaveCounts() {
  for (auto [reason, unsaved] : {std::pair("too_large", &unsaved_too_large_), {"storage_failed", &unsaved_failed_}}) {
    const std::int64_t count = *unsaved;
    queue_.CountDrops(reason, count);
    *unsaved -= count;
  }
}

// To ten seconds, which spares most collections a second sync.
void Client::Engine::SaveSession() {
  const Identity identity = CurrentIdentity();
  std::string session = std::to_string(identity.active_ms / 10'000 * 10'000) + " " + identity.session;
  if (identity.device.empty() || session == saved_session_) return;
  queue_.Set("session", session);
  saved_session_ = std::move(session);
}

void Client::Engine::LoadIdentity() {
  saved_session_ = queue_.Get("session");
  Identity identity{queue_.DeviceId(), queue_.Get("user"), saved_session_.substr(saved_session_.find(' ') + 1),
                    std::strtoll(saved_session_.c_str(), nullptr, 10)};
  const std::scoped_lock lock(recorder_mutex_);
  recorder_.Become(std::move(identity));
}

Identity Client::Engine::CurrentIdentity() {
  const std::scoped_lock lock(recorder_mutex_);
  return recorder_.identity();
}

void Client::Engine::ReportDrops() {
  queue_.ReportDrops(Recorder::kDropReport, [&](std::string_view reason, std::int64_t count) {
    const std::scoped_lock lock(recorder_mutex_);
    return recorder_.DropReport(reason, count);
  });
}

Result Client::Engine::ChangeUser(const std::function<Result(Recorder&)>& action) {
  const Result result = Record(action);
  if (result == Result::kOptedOut || result == Result::kInvalid) return result;
  const Result saved = WithStorage([&] {
    queue_.Set("user", CurrentIdentity().user);
    SaveSession();
  });
  return saved == Result::kOk ? result : saved;
}

Result Client::Engine::SetForeground(bool foreground) {
  const Result marked = WithStorage([&] {
    {
      const std::scoped_lock lock(recorder_mutex_);
      recorder_.SetForeground(foreground);
    }
    MarkRunning(foreground);
  });
  if (marked == Result::kInvalid) return marked;
  uploader_.UploadNow();
  return marked == Result::kOk && !foreground ? Collect() : marked;
}

Result Client::Engine::OptOut() {
  return WithStorage([&] {
    {
      const std::scoped_lock lock(recorder_mutex_);
      recorder_.Become({});
    }
    spool_.Seal();
    unsaved_too_large_ = unsaved_failed_ = 0;
    queue_.OptOut();
    MarkRunning(false);
  });
}

Result Client::Engine::OptIn() {
  return WithStorage([&] {
    queue_.OptIn();
    if (queue_.DeviceId() != CurrentIdentity().device) LoadIdentity();
  });
}

std::string Client::Engine::DeviceId() { return IsInherited() ? "" : CurrentIdentity().device; }

Result Client::Engine::Sync() {
  Record([](Recorder& recorder) { return recorder.SendExposures(); });
  return Collect();
}

bool Client::Engine::Flush(Millis timeout) {
  const Steady::time_point deadline = Steady::now() + std::min(timeout, kLongestFlush);
  const Result synced = Sync();
  if (synced == Result::kInvalid) return false;
  try {
    ReportDrops();
    const std::int64_t mark = queue_.Mark();
    uploader_.Hurry(mark);
    while (queue_.HasEventsBefore(mark)) {
      if (Steady::now() >= deadline) return false;
      std::this_thread::sleep_for(kFlushPoll);
    }
  } catch (const std::exception& error) {
    options_.on_problem(error.what());
    return false;
  }
  return synced == Result::kOk;
}

Stats Client::Engine::GetStats() {
  Stats stats;
  Collect();
  WithStorage([&] { stats.queued = queue_.Size(); });
  stats.stored = stored_;
  stats.sampled_out = sampled_out_;
  stats.dropped = dropped_ + queue_.dropped();
  stats.delivered = uploader_.delivered();
  return stats;
}

}  // namespace oncelog::sdk
