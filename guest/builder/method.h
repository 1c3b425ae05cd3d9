/* The shape of every gRPC method that the builder serves. Each runs on a thread of its own. */
#pragma once

#include "guest/builder/wire/grpc.h"

typedef int method_function(struct grpc_call *call, struct bytes request, struct buffer *reply,
                            struct error *error);
