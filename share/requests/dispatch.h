/* Serves the guest's requests, one at a time, whatever they came through. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "model/share_rules.h"
#include "share/requests/pause.h"
#include "share/requests/transport.h"

/* `root` becomes the process's root folder, unless it is NULL. The rules must last. */
int dispatch_start(const struct share_rules *rules, const char *root, struct error *error);

/*
 * Serves a request, which may be any bytes. `pause` is zeroed at first. If this gives false, the
 * request is paused, and is to be given again once that is over. Some requests have no reply.
 */
bool dispatch_request(const struct buffer *request, struct pause *pause, transport_reply *reply,
                      void *context);
