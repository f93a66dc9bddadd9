/* Tracks one reading through the C interface. */
#include <oncelog/oncelog.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 4) {
    fputs("usage: sensor URL WRITE_KEY FOLDER\n", stderr);
    return 2;
  }
  const oncelog_options options = {.url = argv[1], .write_key = argv[2], .folder = argv[3]};
  char error[256];
  oncelog_client* client = oncelog_open(&options, error, sizeof error);
  if (!client) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  oncelog_track(client, "Temperature Read", "{\"celsius\": 21.5}", ONCELOG_NORMAL);
  const bool sent = oncelog_flush(client, 30000);
  oncelog_close(client);
  return sent ? 0 : 1;
}
