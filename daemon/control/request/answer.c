#include "daemon/control/request/answer.h"

#include "common/protocol/control.h"
#include "daemon/control/request/client_connection.h"

static void finish(struct request *request, const struct buffer *lines)
{
    client_connection_stop_listening(request->connection);
    client_connection_send_lines(request->connection, lines);
    request->answered = true;
    request->task.report = NULL;
}

void server_answer(struct request *request)
{
    AUTO_BUFFER struct buffer lines = {0};
    /* Only a client that asks for pages is known to understand a result in parts. */
    if (json_at(request->message, "limit")) {
        control_put_long_result(&lines, request->result);
    } else {
        json_auto_t *message = json_pack("{ss sO}", "type", "result", "result", request->result);
        control_put(&lines, message);
    }
    finish(request, &lines);
}

void server_answer_error(struct request *request, const struct error *error)
{
    AUTO_BUFFER struct buffer lines = {0};
    json_auto_t *message = control_from_error(error);
    control_put(&lines, message);
    finish(request, &lines);
}
