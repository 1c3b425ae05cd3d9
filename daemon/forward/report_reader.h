/*
 * Reads the stream on which a guest reports its listening ports, one JSON line at each change.
 * However fast the guest writes, the loop sees a few dozen reports a second. Loop thread only.
 */
#pragma once

#include "common/loop/stream.h"
#include "daemon/forward/port_report.h"

struct report_reader;

/* The callee owns the report, and must not free the reader. */
typedef void report_reader_handler(void *context, struct port_report report);

/* Owns the stream. It reads no further once that has ended, or has held anything but reports. */
struct report_reader *report_reader_new(struct stream *stream, report_reader_handler *handler,
                                        void *context);
/* Accepts NULL. */
void report_reader_free(struct report_reader *reader);
