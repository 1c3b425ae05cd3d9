/*
 * Serves the Model Context Protocol on the standard streams. The main thread reads the lines and
 * answers all but `tools/call`, so a ping or a cancellation never waits for a tool.
 */
#pragma once

#include "common/error.h"

/* Blocks until the input ends, and then cancels the calls that are under way. */
int server_run(struct error *error);
