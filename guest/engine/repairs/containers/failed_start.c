#include <string.h>

#include "guest/engine/repairs/functions.h"

/* `docker run --rm` waits for the removal, also after a start that has failed. */
void failed_start_remove(struct transaction *transaction)
{
    if (transaction->status != STATUS_SERVER_ERROR)
        return;
    AUTO_FREE char *name = transaction_subject(transaction);
    json_auto_t *container = transaction_inspect(transaction, name);
    if (json_flag(container, "HostConfig.AutoRemove"))
        transaction_ask(transaction, "DELETE", NULL, NULL, DOCKER_API "/containers/%s?v=1",
                        json_text(container, "Id"));
}

/* The client ends with the status 127 only if it finds these words. */
void failed_start_name_missing_program(struct transaction *transaction)
{
    const char *message = json_text(transaction->result, "message");
    if (strstr(message, "a command that was not found"))
        transaction_refuse(transaction, transaction->status, "executable file not found: %s",
                           message);
}
