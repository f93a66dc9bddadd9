// Tracks a short visit to a shop.
#include <oncelog/client.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: shop URL WRITE_KEY FOLDER\n";
    return 2;
  }
  oncelog::sdk::Options options;
  options.url = argv[1];
  options.write_key = argv[2];
  options.folder = argv[3];
  options.on_problem = [](std::string_view problem) { std::cerr << problem << '\n'; };
  std::string error;
  const auto client = oncelog::sdk::Client::Open(options, &error);
  if (!client) {
    std::cerr << error << '\n';
    return 1;
  }

  client->EnterPage("list");
  client->Expose("A-1", {{"position", 1}});
  client->PassParams({{"shelf", "offers"}});
  client->EnterPage("detail", {{"sku", "A-1"}});
  client->Track("Order Completed", {{"sku", "A-1"}, {"price", 9.5}}, oncelog::sdk::Priority::kHigh);

  // Without this, what is left goes out on the next run.
  return client->Flush(std::chrono::seconds(30)) ? 0 : 1;
}
