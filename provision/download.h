/* Fetches one file, and checks it. */
#pragma once

#include "common/buffer.h"
#include "common/os/meter.h"

/*
 * Makes `target` from an http or https URL, or an absolute path. `digest` is "sha256:…". After a
 * failure, `target` is the caller's to remove. It blocks on the meter's task, and sets its total.
 */
int download_file(const char *location, const char *digest, const char *target, struct meter *meter,
                  struct error *error);
/* Reads at most `limit` bytes that no digest vouches for, so a redirect cannot lead off https. */
int download_text(const char *location, size_t limit, struct buffer *text, const struct task *task,
                  struct error *error);
