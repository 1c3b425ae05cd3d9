/* The HTTP/1.1 request with which a Docker client turns a connection into HTTP/2. */
#pragma once

#include "common/error.h"

enum upgrade_kind {
    UPGRADE_GRPC,    /* the client will call the builder */
    UPGRADE_SESSION, /* the builder may call the client */
};

struct upgrade {
    enum upgrade_kind kind;
    char session[128];
};

/* Reads the request, and nothing after it, and answers it. Blocks. */
int upgrade_accept(int fd, struct upgrade *upgrade, struct error *error);
