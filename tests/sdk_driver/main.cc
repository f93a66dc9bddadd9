// An app for the end-to-end tests. It takes options as NAME=VALUE arguments, and then reads calls to the C interface
// from standard input, one a line with tabs between the arguments. It answers each with a line.
#include <atomic>
#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "oncelog/oncelog.h"

namespace {

using Words = std::vector<std::string>;

oncelog_client* Open(const Words& arguments) {
  std::map<std::string, std::string> given;
  for (const std::string& word : arguments) given[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  const auto number = [&](const char* name) { return static_cast<std::uint32_t>(std::stoul("0" + given[name])); };
  oncelog_options options{};
  options.url = given["url"].c_str();
  options.write_key = given["write_key"].c_str();
  options.folder = given["folder"].c_str();
  options.app_name = given["app_name"].c_str();
  options.ca_file = given["ca_file"].c_str();
  options.disk_cap_bytes = number("disk_cap_bytes");
  options.batch_events = number("batch_events");
  options.flush_interval_ms = number("flush_interval_ms");
  options.max_backoff_ms = number("max_backoff_ms");
  options.no_lifecycle_events = number("no_lifecycle_events");
  options.record_ip = number("record_ip");
  options.on_problem = [](void*, const char* message) { std::cerr << std::string(message) + '\n'; };
  std::string error(512, '\0');
  oncelog_client* client = oncelog_open(&options, error.data(), error.size());
  if (!client) std::cerr << error.substr(0, error.find('\0')) << '\n';
  return client;
}

// Tracks events with the property `n` from 0 to `count` - 1, on four threads. Returns how many were stored.
int Burst(oncelog_client* client, const std::string& event, int count, oncelog_priority priority) {
  std::atomic<int> next = 0;
  std::atomic<int> stored = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int n = next++; n < count; n = next++) {
        const std::string properties = R"({"n":)" + std::to_string(n) + "}";
        stored += oncelog_track(client, event.c_str(), properties.c_str(), priority) == ONCELOG_OK;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return stored;
}

std::string Answer(oncelog_client* client, Words words) {
  words.resize(4);
  const auto arg = [&](int index) { return words[index].empty() ? nullptr : words[index].c_str(); };
  const auto priority = [&] { return arg(3) ? static_cast<oncelog_priority>(std::stoi(arg(3))) : ONCELOG_NORMAL; };
  if (words[0] == "device_id") {
    std::string id(ONCELOG_DEVICE_ID_SIZE, '\0');
    oncelog_device_id(client, id.data());
    return '"' + id.substr(0, id.find('\0')) + '"';
  }
  if (oncelog_stats stats{}; words[0] == "stats" && oncelog_get_stats(client, &stats) == ONCELOG_OK) {
    std::ostringstream out;
    out << R"({"stored":)" << stats.stored << R"(,"sampled_out":)" << stats.sampled_out << R"(,"dropped":)"
        << stats.dropped << R"(,"delivered":)" << stats.delivered << R"(,"queued":)" << stats.queued << '}';
    return out.str();
  }
  const std::map<std::string, std::function<int()>> calls = {
      {"track", [&] { return oncelog_track(client, arg(1), arg(2), priority()); }},
      {"track_and_die", [&] { return oncelog_track(client, arg(1), arg(2), priority()) || std::raise(SIGKILL); }},
      {"burst", [&] { return Burst(client, words[1], std::stoi(words[2]), priority()); }},
      {"track_for", [&] { return oncelog_track_for(client, arg(1), arg(2), arg(3), ONCELOG_NORMAL); }},
      {"report_error", [&] { return oncelog_report_error(client, arg(1), arg(2)); }},
      {"identify", [&] { return oncelog_identify(client, arg(1), arg(2)); }},
      {"reset", [&] { return oncelog_reset(client); }},
      {"enter_page", [&] { return oncelog_enter_page(client, arg(1), arg(2), arg(3)); }},
      {"go_back", [&] { return oncelog_go_back(client); }},
      {"pass_params", [&] { return oncelog_pass_params(client, arg(1)); }},
      {"expose", [&] { return oncelog_expose(client, arg(1), arg(2)); }},
      {"background", [&] { return oncelog_background(client); }},
      {"foreground", [&] { return oncelog_foreground(client); }},
      {"bridge", [&] { return oncelog_handle_bridge_message(client, arg(1)); }},
      {"opt_out", [&] { return oncelog_opt_out(client); }},
      {"opt_in", [&] { return oncelog_opt_in(client); }},
      {"is_opted_out", [&] { return oncelog_is_opted_out(client); }},
      {"sync", [&] { return oncelog_sync(client); }},
      {"flush", [&] { return oncelog_flush(client, std::stoi(words[1])); }},
  };
  return std::to_string(calls.at(words[0])());
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a limit on file size acts as a full disk.
  oncelog_client* client = Open({argv + 1, argv + argc});
  if (!client) return 1;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    Words words;
    for (std::string word; std::getline(fields, word, '\t');) words.push_back(word);
    std::cout << Answer(client, words) << '\n' << std::flush;
  }
  oncelog_close(client);
}
