/* Gives the client what it asked for with --output. `output` is the option's place. Both block. */
#pragma once

#include "guest/builder/wire/grpc.h"

int send_file(struct grpc_connection *session, size_t output, const char *path,
              struct error *error);
/* Changes the modes of what it could not read otherwise, after noting them. */
int send_folder(struct grpc_connection *session, size_t output, const char *folder,
                struct error *error);
