/* The end of a request, for the server and for the operations that go on after their result. */
#pragma once

#include "daemon/control/request/request.h"

/* Sends the result. An operation calls this itself if it goes on to use the connection. */
void server_answer(struct request *request);
void server_answer_error(struct request *request, const struct error *error);
