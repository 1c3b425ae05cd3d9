/* Runs requests through the agent's repairs, with a podman that answers from a script. */
#pragma once

#include "common/json.h"

/* podman answers what matches the shell pattern "METHOD URL" with this. The last match holds. */
void bench_podman_answers(const char *pattern, unsigned status, const char *body);
/* The path of its socket. What no pattern matches gets a 404. */
const char *bench_podman_socket(void);
/* The header "Server" of its replies. */
extern const char *bench_podman_server;

/* All of it lasts until the test ends. */
struct bench_outcome {
    unsigned status;    /* 0 if the request goes on to podman, and its reply is not looked at */
    json_t *result;     /* the answer's body */
    const char *head;   /* the answer's fields, one a line */
    const char *url;    /* of the request, as repaired */
    const json_t *body; /* likewise */
};

/* `line` is "METHOD URL", and may go on with "\r\nField: value". In all JSON, ' stands for ". */
struct bench_outcome bench_request(const char *line, const char *body);
/* The "METHOD URL" of all that podman was asked, one a line. */
const char *bench_podman_log(void);
/* The body of the last request to podman that matches, or NULL. */
const json_t *bench_podman_received(const char *pattern);

/* Compares the value at a dotted path, or at "" the whole, with JSON text. */
#define assert_json(value, path, expected)                                                         \
    bench_assert_json(value, path, expected, __FILE__, __LINE__)
void bench_assert_json(const json_t *value, const char *path, const char *expected,
                       const char *file, int line);
