#include <cstdio>
#include <functional>

#include "oncelog/client.h"
#include "oncelog/oncelog.h"

namespace {

using oncelog::sdk::Client;
using oncelog::sdk::Options;
using oncelog::sdk::Priority;
using oncelog::sdk::Properties;
using oncelog::sdk::Result;

static_assert(static_cast<int>(Result::kStorageFailed) == ONCELOG_STORAGE_FAILED);
static_assert(static_cast<int>(Priority::kHigh) == ONCELOG_HIGH);

std::string_view OrEmpty(const char* text) { return text ? text : ""; }

Options FromC(const oncelog_options& from) {
  using std::chrono::milliseconds;
  Options to;
  to.url = OrEmpty(from.url);
  to.write_key = OrEmpty(from.write_key);
  to.folder = OrEmpty(from.folder);
  to.app_name = OrEmpty(from.app_name);
  to.app_version = OrEmpty(from.app_version);
  to.ca_file = OrEmpty(from.ca_file);
  if (from.disk_cap_bytes) to.disk_cap_bytes = from.disk_cap_bytes;
  if (from.batch_events) to.batch_events = from.batch_events;
  if (from.batch_bytes) to.batch_bytes = from.batch_bytes;
  if (from.flush_interval_ms) to.flush_interval = milliseconds(from.flush_interval_ms);
  if (from.max_backoff_ms) to.max_backoff = milliseconds(from.max_backoff_ms);
  if (from.session_timeout_ms) to.session_timeout = milliseconds(from.session_timeout_ms);
  to.lifecycle_events = !from.no_lifecycle_events;
  to.record_ip = from.record_ip;
  if (from.on_problem) {
    to.on_problem = [report = from.on_problem, context = from.context](std::string_view message) {
      report(context, std::string(message).c_str());
    };
  }
  return to;
}

// No exception may unwind into C.
template <typename Action>
oncelog_result Guarded(oncelog_client* client, const Action& action) {
  if (!client) return ONCELOG_INVALID;
  try {
    return static_cast<oncelog_result>(std::invoke(action, *reinterpret_cast<Client*>(client)));
  } catch (const std::exception&) {
    return ONCELOG_STORAGE_FAILED;
  }
}

template <typename Action>
oncelog_result WithProperties(oncelog_client* client, const char* json, const Action& action) {
  return Guarded(client, [&](Client& self) {
    const std::optional<Properties> properties = json ? Properties::FromJson(json) : Properties();
    return properties ? action(self, *properties) : Result::kInvalid;
  });
}

}  // namespace

oncelog_client* oncelog_open(const oncelog_options* options, char* error, size_t error_size) {
  std::string reason;
  std::unique_ptr<Client> client = Client::Open(FromC(options ? *options : oncelog_options{}), &reason);
  if (error) std::snprintf(error, error_size, "%s", reason.c_str());
  return reinterpret_cast<oncelog_client*>(client.release());
}

void oncelog_close(oncelog_client* client) { delete reinterpret_cast<Client*>(client); }

oncelog_result oncelog_track(oncelog_client* client, const char* event, const char* properties,
                             oncelog_priority priority) {
  return WithProperties(client, properties, [&](Client& self, const Properties& parsed) {
    return self.Track(OrEmpty(event), parsed, static_cast<Priority>(priority));
  });
}

oncelog_result oncelog_track_for(oncelog_client* client, const char* user_id, const char* event, const char* properties,
                                 oncelog_priority priority) {
  return WithProperties(client, properties, [&](Client& self, const Properties& parsed) {
    return self.TrackFor(OrEmpty(user_id), OrEmpty(event), parsed, static_cast<Priority>(priority));
  });
}

oncelog_result oncelog_report_error(oncelog_client* client, const char* message, const char* properties) {
  return WithProperties(client, properties, [&](Client& self, const Properties& parsed) {
    return self.ReportError(OrEmpty(message), parsed);
  });
}

oncelog_result oncelog_identify(oncelog_client* client, const char* user_id, const char* traits) {
  return WithProperties(
      client, traits, [&](Client& self, const Properties& parsed) { return self.Identify(OrEmpty(user_id), parsed); });
}

oncelog_result oncelog_reset(oncelog_client* client) { return Guarded(client, &Client::Reset); }

oncelog_result oncelog_enter_page(oncelog_client* client, const char* name, const char* properties, const char* key) {
  return WithProperties(client, properties, [&](Client& self, const Properties& parsed) {
    return self.EnterPage(OrEmpty(name), parsed, OrEmpty(key));
  });
}

oncelog_result oncelog_go_back(oncelog_client* client) { return Guarded(client, &Client::GoBack); }

oncelog_result oncelog_pass_params(oncelog_client* client, const char* params) {
  return WithProperties(client, params, std::mem_fn(&Client::PassParams));
}

oncelog_result oncelog_expose(oncelog_client* client, const char* id, const char* properties) {
  return WithProperties(client, properties,
                        [&](Client& self, const Properties& parsed) { return self.Expose(OrEmpty(id), parsed); });
}

oncelog_result oncelog_background(oncelog_client* client) { return Guarded(client, &Client::Background); }

oncelog_result oncelog_foreground(oncelog_client* client) { return Guarded(client, &Client::Foreground); }

oncelog_result oncelog_handle_bridge_message(oncelog_client* client, const char* message) {
  return Guarded(client, [&](Client& self) { return self.HandleBridgeMessage(OrEmpty(message)); });
}

oncelog_result oncelog_opt_out(oncelog_client* client) { return Guarded(client, &Client::OptOut); }

oncelog_result oncelog_opt_in(oncelog_client* client) { return Guarded(client, &Client::OptIn); }

bool oncelog_is_opted_out(oncelog_client* client) {
  return Guarded(client, [](Client& self) { return self.IsOptedOut() ? Result::kOptedOut : Result::kOk; }) !=
         ONCELOG_OK;
}

oncelog_result oncelog_device_id(oncelog_client* client, char id[ONCELOG_DEVICE_ID_SIZE]) {  // NOLINT(*-c-arrays)
  return Guarded(client, [&](Client& self) {
    if (!id) return Result::kInvalid;
    return std::snprintf(id, ONCELOG_DEVICE_ID_SIZE, "%s", self.DeviceId().c_str()) ? Result::kOk : Result::kOptedOut;
  });
}

oncelog_result oncelog_sync(oncelog_client* client) { return Guarded(client, &Client::Sync); }

bool oncelog_flush(oncelog_client* client, uint32_t timeout_ms) {
  bool flushed = false;
  Guarded(client, [&](Client& self) {
    flushed = self.Flush(std::chrono::milliseconds(timeout_ms));
    return Result::kOk;
  });
  return flushed;
}

oncelog_result oncelog_get_stats(oncelog_client* client, oncelog_stats* stats) {
  return Guarded(client, [&](Client& self) {
    if (!stats) return Result::kInvalid;
    const auto [stored, sampled_out, dropped, delivered, queued] = self.GetStats();
    *stats = {stored, sampled_out, dropped, delivered, queued};
    return Result::kOk;
  });
}
