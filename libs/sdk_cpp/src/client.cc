#include "oncelog/client.h"

#include <stdexcept>
#include <tuple>

#include "engine.h"

namespace oncelog::sdk {
namespace {

constexpr std::size_t kMaxErrorMessage = 500;

void Require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

Options Checked(Options options) {
  Require(options.url.rfind("http://", 0) == 0 || options.url.rfind("https://", 0) == 0,
          "url must start with http:// or https://");
  Require(!options.write_key.empty(), "write_key is empty");
  Require(!options.folder.empty(), "folder is empty");
  Require(options.disk_cap_bytes >= 1 << 20, "disk_cap_bytes must be at least 1 MiB");
  Require(options.batch_events > 0 && options.batch_bytes > 0, "batch_events and batch_bytes must be above 0");
  for (const Millis time : {options.flush_interval, options.max_backoff, options.session_timeout}) {
    Require(time > Millis(0) && time <= std::chrono::hours(24 * 365),
            "flush_interval, max_backoff and session_timeout must be above 0, and at most a year");
  }
  options.url.erase(options.url.find_last_not_of('/') + 1);
  options.folder = fs::absolute(options.folder);  // The app may change its working directory.
  if (!options.on_problem) options.on_problem = [](std::string_view) {};
  return options;
}

}  // namespace

std::unique_ptr<Client> Client::Open(Options options, std::string* error) {
  try {
    return std::unique_ptr<Client>(new Client(std::make_unique<Engine>(Checked(std::move(options)))));
  } catch (const std::exception& failure) {
    if (error) *error = failure.what();
    return nullptr;
  }
}

Client::Client(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

Client::~Client() {
  // The threads and the files' locks are the parent's.
  if (engine_->IsInherited()) std::ignore = engine_.release();
}

Result Client::Track(std::string_view event, const Properties& properties, Priority priority) {
  const std::string json = properties.ToJson();
  return engine_->Record([&](Recorder& recorder) { return recorder.Track(event, json, priority); });
}

Result Client::TrackFor(std::string_view user_id, std::string_view event, const Properties& properties,
                        Priority priority) {
  const std::string json = properties.ToJson();
  return engine_->Record([&](Recorder& recorder) { return recorder.TrackFor(user_id, event, json, priority); });
}

Result Client::ReportError(std::string_view message, const Properties& properties) {
  Properties all = properties;
  all.Set("kind", "reported").Set("message", message.substr(0, kMaxErrorMessage));
  return Track("Application Error", all, Priority::kHigh);
}

Result Client::Identify(std::string_view user_id, const Properties& traits) {
  return engine_->ChangeUser([&](Recorder& recorder) { return recorder.Identify(user_id, traits.ToJson()); });
}

Result Client::Reset() {
  return engine_->ChangeUser([](Recorder& recorder) { return recorder.Reset(); });
}

Result Client::EnterPage(std::string_view name, const Properties& properties, std::string_view key) {
  Page page;
  page.name = name;
  page.key = key;
  page.properties = properties.ToJson();
  return engine_->Record([&](Recorder& recorder) { return recorder.Enter(page); });
}

Result Client::GoBack() {
  return engine_->Record([](Recorder& recorder) { return recorder.GoBack(); });
}

Result Client::PassParams(const Properties& params) {
  return engine_->Record([&](Recorder& recorder) { return recorder.Pass(params.ToJson()); });
}

Result Client::Expose(std::string_view id, const Properties& properties) {
  return engine_->Record([&](Recorder& recorder) { return recorder.Expose(id, properties.ToJson()); });
}

Result Client::Background() { return engine_->SetForeground(false); }

Result Client::Foreground() { return engine_->SetForeground(true); }

Result Client::OptOut() { return engine_->OptOut(); }

Result Client::OptIn() { return engine_->OptIn(); }

bool Client::IsOptedOut() const { return DeviceId().empty(); }

std::string Client::DeviceId() const { return engine_->DeviceId(); }

Result Client::Sync() { return engine_->Sync(); }

bool Client::Flush(std::chrono::milliseconds timeout) { return engine_->Flush(timeout); }

Stats Client::GetStats() const { return engine_->GetStats(); }

}  // namespace oncelog::sdk
