/* Writes the specs that yard-jail carries out, and reads from /proc what really took hold. */
#pragma once

#include "backends/backend.h"

/* A part's "pid", "json" or "log" file. Caller frees. */
char *confine_file(const char *folder, enum machine_part part, const char *extension);

int confine_hypervisor(const struct machine *machine, struct error *error);
int confine_file_server(const struct machine *machine, const struct task *task,
                        struct error *error);
int confine_service(const char *spec_path, const char *record, struct error *error);

/* A running machine's RAM, for reading; -1 with errno set otherwise. */
int confine_open_ram(const char *folder);
/* The backend's `watch` and `inspect`. */
int confine_watch(const char *folder, enum machine_part part);
json_t *confine_inspect(const char *folder);
