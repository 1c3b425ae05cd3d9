/* A trial tries one behaviour of the network, in a process of its own, and says what happened. */
#pragma once

#include <errno.h>
#include <netdb.h>
#include <stdnoreturn.h>

#include "tests/net_probe/wire.h"

struct trial {
    const char *host; /* from the command line */
    const char *name; /* from the trial's line, or else `host` */
    uint16_t first_port;
    unsigned amount; /* the number at the end of the line, or 0 */
};

typedef void trial_function(const struct trial *trial);

/* `line` is how the result will be labelled. */
void trial_begin(const char *line);
/* Prints "LINE|RESULT", and ends the process. */
noreturn void trial_conclude(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A word or two for an errno. */
const char *trial_error_text(int64_t error);
/* The same for a result of getaddrinfo. */
const char *trial_lookup_text(int failure);

/* The rest conclude with the error if they fail. */
#define trial_require(succeeded)                                                                   \
    ((succeeded) ? (void)0 : trial_conclude("%s", trial_error_text(errno)))
/* The first address of `host`, which is never freed. */
const struct addrinfo *trial_resolve(const char *host, unsigned port, int type);
int trial_connect(const char *host, unsigned port, int type);
/* Gives false if nothing came in time. */
bool trial_await_input(int fd, unsigned seconds);
