/*
 * One request of the page, passed to yardd, and yardd's lines on their way back. The page speaks
 * the control protocol itself, but only the operations and fields that its screens use.
 */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

struct relay;

/* It blocks. A failure becomes the relay's only line, as one of yardd's would be. */
struct relay *relay_open(const struct buffer *request, int browser);
/* Waits for more. Gives 0 at the end, or once the socket `browser` has been closed. */
size_t relay_read(struct relay *relay, char *into, size_t room);
/* Work that is under way goes on, as it does after Ctrl-C. */
void relay_free(struct relay *relay);
