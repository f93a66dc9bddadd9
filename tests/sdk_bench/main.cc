// Calls Track as fast as it can. usage: sdk_bench URL WRITE_KEY FOLDER EVENTS THREADS; see tests/bench/sdk.py.
#include <chrono>
#include <ctime>
#include <iostream>
#include <thread>
#include <vector>

#include "oncelog/client.h"

namespace {

using oncelog::sdk::Client;

double Seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Returns the CPU time that the callers spent.
double TrackAll(Client& client, int events, int thread_count) {
  std::vector<double> cpu(thread_count);
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      for (int n = index; n < events; n += thread_count) {
        client.Track("Product Viewed", {{"n", n}, {"sku", "SKU-204817"}, {"price", 19.99}, {"in_stock", true}});
      }
      cpu[index] = Seconds(CLOCK_THREAD_CPUTIME_ID);
    });
  }
  double total = 0;
  for (int index = 0; index < thread_count; ++index) {
    threads[index].join();
    total += cpu[index];
  }
  return total;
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
  const std::unique_ptr<Client> client = Client::Open(options, &error);
  if (!client) {
    std::cerr << error << '\n';
    return 1;
  }
  const double start = Seconds(CLOCK_MONOTONIC);
  const double callers_cpu = TrackAll(*client, std::stoi(argv[4]), std::stoi(argv[5]));
  const double wall = Seconds(CLOCK_MONOTONIC) - start;
  if (!client->Flush(std::chrono::minutes(5))) return 1;
  std::cout << wall << ' ' << callers_cpu << ' ' << Seconds(CLOCK_PROCESS_CPUTIME_ID) << '\n';
}
