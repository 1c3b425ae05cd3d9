#include "guest/engine/repairs/functions.h"

/* Docker gives the files to the container's user only if the container names one. */
void archive_owner_keep(struct transaction *transaction)
{
    AUTO_FREE char *asked = engine_url_get(&transaction->url, "copyUIDGID");
    if (!*asked)
        return;
    AUTO_FREE char *name = transaction_subject(transaction);
    json_auto_t *container = transaction_inspect(transaction, name);
    if (container && !*json_text(container, "Config.User"))
        engine_url_set(&transaction->url, "copyUIDGID", NULL);
}
