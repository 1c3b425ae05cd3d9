#pragma once

#include "common/buffer.h"
#include "common/net/endpoint.h"

enum server_name_result {
    SERVER_NAME_PARTIAL,
    SERVER_NAME_FOUND,
    SERVER_NAME_ABSENT,
    SERVER_NAME_MALFORMED,
};

/* Reads the server name from the start of a TLS connection, however its records are split. */
enum server_name_result server_name_read(const struct buffer *input, char name[HOST_NAME_SIZE]);
