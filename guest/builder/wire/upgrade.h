/* The HTTP/1.1 request that begins a connection, and mostly turns it into HTTP/2. Blocks. */
#pragma once

#include <jansson.h>

#include "common/error.h"

enum upgrade_kind {
    UPGRADE_GRPC,     /* the client will call the builder */
    UPGRADE_SESSION,  /* the builder may call the client */
    UPGRADE_REFUSALS, /* yardd waits to be asked what the VM was refused */
    UPGRADE_NONE,     /* the client asks for an image's digest, and awaits upgrade_answer */
};

struct upgrade {
    enum upgrade_kind kind;
    char name[512]; /* the session's or the image's */
};

/* Reads the request, and nothing after it. Agrees to an upgrade, or refuses a bad request. */
int upgrade_accept(int fd, struct upgrade *upgrade, struct error *error);
/* `status` is such as "200 OK". Takes the body. */
void upgrade_answer(int fd, const char *status, json_t *body);
