/* The data disk of every fake guest. The agent's own code holds its freezes. */
#pragma once

#include <stdatomic.h>

#include "common/json.h"
#include "common/loop/stream.h"

/* A test sets these at any time. */
struct fake_disk {
    atomic_bool has_first_agent; /* which knows neither a held freeze nor the check of storage */
    atomic_bool storage_is_elsewhere;
    atomic_bool storage_is_unproven;
    atomic_bool freeze_fails;
    atomic_bool freeze_waits; /* for as long as this is set */
    atomic_uint limit_ms;     /* of a freeze; 0 for longer than any test */
    atomic_uint freezes, thaws;
};

extern struct fake_disk fake_disk;

/* For the fake guest. */
json_t *fake_disk_features(void);
json_t *fake_disk_check_storage(void);
/* Whether it has taken the stream. */
bool fake_disk_serve(struct stream *stream, const char *target, atomic_bool *frozen);
