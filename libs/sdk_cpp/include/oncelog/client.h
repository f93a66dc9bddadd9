// The oncelog C++ SDK. It stores each event first, and uploads it until the server has acknowledged it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "oncelog/properties.h"

namespace oncelog::sdk {

// A high event is uploaded at once. At the disk cap, low ones are shed first. A priority in the server's policy wins.
enum class Priority { kLow, kNormal, kHigh };

enum class Result {
  kOk,
  kSampledOut,     // The server's policy leaves this event out.
  kOptedOut,       // Nothing is recorded until OptIn.
  kInvalid,        // An empty name, bad JSON, no page to go back to, or a client inherited through fork().
  kTooLarge,       // Over 1 MiB. Counted as dropped.
  kStorageFailed,  // The disk is full or failing. An event is counted as dropped.
};

struct Options {
  std::string url;  // Where access listens, such as "https://events.example.com".
  std::string write_key;
  std::string folder;  // For the queue and the ids; made if missing. Processes may share one, sources may not.
  std::string app_name;
  std::string app_version;
  std::string ca_file;  // Certificate authorities in PEM, in place of libcurl's default.

  std::uint64_t disk_cap_bytes = std::uint64_t{64} << 20;  // At least 1 MiB.
  std::uint32_t batch_events = 500;
  std::uint32_t batch_bytes = 500'000;                         // Before compression.
  std::chrono::milliseconds flush_interval{10'000};            // How long an event waits for others.
  std::chrono::milliseconds max_backoff{300'000};              // The longest pause between failed uploads.
  std::chrono::milliseconds session_timeout{30 * 60 * 1'000};  // How long without an event ends a session.

  bool lifecycle_events = true;  // Start, foreground, background and unclean exits.
  bool record_ip = false;        // Lets the server add the device's address to its events.

  // Told why an upload or the storage failed. Called on any thread; it must not throw, or call the client.
  std::function<void(std::string_view)> on_problem;
};

// Counts of events since Open, except `queued`, which covers the whole folder.
struct Stats {
  std::uint64_t stored = 0;
  std::uint64_t sampled_out = 0;
  std::uint64_t dropped = 0;
  std::uint64_t delivered = 0;
  std::uint64_t queued = 0;
};

// Thread-safe. No call waits for the network except Flush, and none throws except for lack of memory.
//
// An event whose call returned kOk survives the end of the process, kill -9 included. It survives a power cut once it
// is synced: a background thread starts that within a second (at once for a high event), and Sync waits for it.
class Client {
 public:
  // Null if an option is wrong or the folder cannot be used; `error` then says why.
  static std::unique_ptr<Client> Open(Options options, std::string* error = nullptr);

  // Leaves the page and syncs. What is not yet uploaded goes out after the next Open; call Flush to wait for it.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  Result Track(std::string_view event, const Properties& properties = {}, Priority priority = Priority::kNormal);

  // For servers: an event of the given user, without this client's device id, session or page.
  Result TrackFor(std::string_view user_id, std::string_view event, const Properties& properties = {},
                  Priority priority = Priority::kNormal);

  // Sends "Application Error", with high priority.
  Result ReportError(std::string_view message, const Properties& properties = {});

  // Names the user of this and later events, also after a restart.
  Result Identify(std::string_view user_id, const Properties& traits = {});

  // Forgets the user and starts a new session. The device id stays.
  Result Reset();

  // Leaves the current page and enters another. If a page on the path has the same `key`, this goes back to it.
  Result EnterPage(std::string_view name, const Properties& properties = {}, std::string_view key = {});

  // Leaves the current page and enters the one before, which has the referrers and parameters that it had then.
  Result GoBack();

  // Hands parameters to the next page, and through it to those after. A null removes one.
  Result PassParams(const Properties& params);

  // Notes that an element was seen. A page's exposures stay in memory until they become one event, with each id once:
  // on leaving the page, Background, Sync or Flush, and at 200.
  Result Expose(std::string_view id, const Properties& properties = {});

  // Background stops the page's clock, syncs, and starts an upload.
  Result Background();
  Result Foreground();

  // Takes a message from the browser SDK in a web view.
  Result HandleBridgeMessage(std::string_view message);

  // Stops tracking, also after a restart, and deletes the ids and all that is not yet sent.
  Result OptOut();
  // Resumes tracking, under a new device id.
  Result OptIn();
  bool IsOptedOut() const;

  // Empty after OptOut.
  std::string DeviceId() const;

  // Returns once all earlier events would survive a power cut.
  Result Sync();

  // Syncs and uploads now, whatever the back-off or the policy's delay. True once no earlier event is left queued.
  bool Flush(std::chrono::milliseconds timeout);

  Stats GetStats() const;

 private:
  class Engine;
  explicit Client(std::unique_ptr<Engine> engine);

  std::unique_ptr<Engine> engine_;
};

}  // namespace oncelog::sdk
