#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

/* Only podman's own API lets the client say how long a container has to stop. */
void container_remove_at_once(struct transaction *transaction)
{
    struct engine_url *url = &transaction->url;
    if (!query_flag(url, "force") || query_flag(url, "link"))
        return;
    AUTO_FREE char *target = text_format(LIBPOD_API "%s?force=true&timeout=0&volumes=%s", url->path,
                                         query_flag(url, "v") ? "true" : "false");
    engine_url_parse(url, target);
}

void container_remove_answer(struct transaction *transaction)
{
    if (transaction->status == STATUS_OK)
        transaction_answer(transaction, STATUS_NO_CONTENT, NULL);
}

static bool is_in_wrong_state(const struct transaction *transaction)
{
    return transaction->status == STATUS_SERVER_ERROR &&
           text_equal(json_text(transaction->result, "cause"), "container state improper");
}

void container_remove_conflict(struct transaction *transaction)
{
    const char *message = json_text(transaction->result, "message");
    if (!is_in_wrong_state(transaction) || !strstr(message, "without force"))
        return;
    AUTO_FREE char *name = transaction_subject(transaction);
    transaction_refuse(transaction, STATUS_CONFLICT,
                       "cannot remove %s, which is running or paused: stop the container before "
                       "you remove it, or use force",
                       name);
}

void container_state_conflict(struct transaction *transaction)
{
    if (is_in_wrong_state(transaction))
        transaction->status = STATUS_CONFLICT;
}
