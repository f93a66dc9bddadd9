// Calls Track as fast as it can. usage: sdk_bench URL WRITE_KEY FOLDER EVENTS TEXT; see tests/bench/sdk.py.
#include <chrono>
#include <ctime>
#include <iostream>

#include "oncelog/client.h"

namespace {

double Seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  oncelog::sdk::Options options;
  options.url = argv[1];
  options.write_key = argv[2];
  options.folder = argv[3];
  options.disk_cap_bytes = std::uint64_t{4} << 30;  // Nothing may be shed.
  options.lifecycle_events = false;
  std::string error;
  const auto client = oncelog::sdk::Client::Open(options, &error);
  if (!client) {
    std::cerr << error << '\n';
    return 1;
  }
  const int events = std::stoi(argv[4]);
  const std::string text = argv[5];
  for (int n = 0; n < events; ++n) {
    client->Track("Product Viewed", {{"n", n}, {"sku", text}, {"price", 19.99}, {"in_stock", true}});
  }
  const double callers_cpu = Seconds(CLOCK_THREAD_CPUTIME_ID);
  if (!client->Flush(std::chrono::minutes(5))) return 1;
  std::cout << callers_cpu << ' ' << Seconds(CLOCK_PROCESS_CPUTIME_ID) << '\n';
}
