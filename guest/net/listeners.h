/*
 * The guest's listening ports, for yardd to forward: {sequence, listeners: ["tcp 0.0.0.0 80", …]}.
 * Published container ports are among them, however the container was started.
 */
#pragma once

#include "common/loop/stream.h"
#include "common/net/address.h"
#include "guest/call_function.h"

void listeners_start(void);
/* An idle guest looks seldom. This says that it may be idle no longer. */
void listeners_expect_change(void);
/* Sends a line now and at each change. Owns the stream, and drops an earlier one. */
void listeners_subscribe(struct stream *stream);
/* Looks now. */
call_function listeners_report;
/* Where a TCP port listened at the last look. */
bool listeners_find(uint16_t port, struct address *address);
