/* The C interface, for wrappers in Kotlin, Swift and the like. Each function is the method of that name in client.h.
 *
 * Strings are UTF-8 and are copied. Properties, traits and params are the text of a JSON object, or NULL for none.
 * Every function is thread-safe, except that nothing may overlap oncelog_close. A NULL client gives ONCELOG_INVALID. */
#ifndef ONCELOG_ONCELOG_H_
#define ONCELOG_ONCELOG_H_

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct oncelog_client oncelog_client;

typedef enum { ONCELOG_LOW, ONCELOG_NORMAL, ONCELOG_HIGH } oncelog_priority;

typedef enum {
  ONCELOG_OK,
  ONCELOG_SAMPLED_OUT,
  ONCELOG_OPTED_OUT,
  ONCELOG_INVALID,
  ONCELOG_TOO_LARGE,
  ONCELOG_STORAGE_FAILED /* Also for lack of memory. */
} oncelog_result;

/* The first three are required. For the others, zero means the default. */
typedef struct {
  const char* url;
  const char* write_key;
  const char* folder;
  const char* app_name;
  const char* app_version;
  const char* ca_file;
  uint64_t disk_cap_bytes;
  uint32_t batch_events;
  uint32_t batch_bytes;
  uint32_t flush_interval_ms;
  uint32_t max_backoff_ms;
  uint32_t session_timeout_ms;
  bool no_lifecycle_events;
  bool record_ip;
  void (*on_problem)(void* context, const char* message);
  void* context;
} oncelog_options;

typedef struct {
  uint64_t stored;
  uint64_t sampled_out;
  uint64_t dropped;
  uint64_t delivered;
  uint64_t queued;
} oncelog_stats;

enum { ONCELOG_DEVICE_ID_SIZE = 33 };

/* On failure, returns NULL and writes the reason to `error`, which may be NULL. */
oncelog_client* oncelog_open(const oncelog_options* options, char* error, size_t error_size);
void oncelog_close(oncelog_client* client);

oncelog_result oncelog_track(oncelog_client* client, const char* event, const char* properties,
                             oncelog_priority priority);
oncelog_result oncelog_track_for(oncelog_client* client, const char* user_id, const char* event, const char* properties,
                                 oncelog_priority priority);
oncelog_result oncelog_report_error(oncelog_client* client, const char* message, const char* properties);
oncelog_result oncelog_identify(oncelog_client* client, const char* user_id, const char* traits);
oncelog_result oncelog_reset(oncelog_client* client);

oncelog_result oncelog_enter_page(oncelog_client* client, const char* name, const char* properties, const char* key);
oncelog_result oncelog_go_back(oncelog_client* client);
oncelog_result oncelog_pass_params(oncelog_client* client, const char* params);
oncelog_result oncelog_expose(oncelog_client* client, const char* id, const char* properties);
oncelog_result oncelog_background(oncelog_client* client);
oncelog_result oncelog_foreground(oncelog_client* client);
oncelog_result oncelog_handle_bridge_message(oncelog_client* client, const char* message);

oncelog_result oncelog_opt_out(oncelog_client* client);
oncelog_result oncelog_opt_in(oncelog_client* client);
bool oncelog_is_opted_out(oncelog_client* client);
oncelog_result oncelog_device_id(oncelog_client* client, char id[ONCELOG_DEVICE_ID_SIZE]);

oncelog_result oncelog_sync(oncelog_client* client);
bool oncelog_flush(oncelog_client* client, uint32_t timeout_ms);
oncelog_result oncelog_get_stats(oncelog_client* client, oncelog_stats* stats);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
