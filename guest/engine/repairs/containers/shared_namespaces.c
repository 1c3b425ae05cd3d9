/*
 * podman will not remove a container while another is set to share its namespaces. Docker does, and
 * compose relies on that to replace the target of a `network_mode: service:…`.
 *
 * So such a container is stopped and renamed, left out of lists, and removed after the other.
 */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

/* The id follows, and then the suffix if its anonymous volumes are to go with it. */
#define RETIRED "yard-removed-"
#define WITH_VOLUMES "-volumes"

static void retire(struct transaction *transaction)
{
    AUTO_FREE char *name = transaction_subject(transaction);
    json_auto_t *container = transaction_inspect(transaction, name);
    const char *id = json_text(container, "Id");
    if (!*id)
        return;
    if (json_flag(container, "State.Running")) {
        if (!query_flag(&transaction->url, "force"))
            return;
        transaction_ask(transaction, "POST", NULL, NULL, DOCKER_API "/containers/%s/stop?t=0", id);
    }
    /* Otherwise the policy `always` would start it again with the VM. */
    transaction_ask(transaction, "POST", NULL, NULL,
                    LIBPOD_API "/containers/%s/update?restartPolicy=no", id);
    const char *suffix = query_flag(&transaction->url, "v") ? WITH_VOLUMES : "";
    if (transaction_ask(transaction, "POST", NULL, NULL,
                        DOCKER_API "/containers/%s/rename?name=" RETIRED "%s%s", id, id,
                        suffix) == STATUS_NO_CONTENT)
        transaction_answer(transaction, STATUS_NO_CONTENT, NULL);
}

static bool is_retired(const json_t *listed)
{
    return text_starts(json_text_item(json_at(listed, "Names"), 0), "/" RETIRED);
}

/* podman refuses again for those that are still needed. */
static void remove_retired(const struct transaction *transaction)
{
    AUTO_FREE char *filter = engine_url_encode("{\"name\":[\"" RETIRED "\"]}");
    json_auto_t *containers = NULL;
    transaction_ask(transaction, "GET", NULL, &containers,
                    DOCKER_API "/containers/json?all=1&filters=%s", filter);
    json_t *container;
    size_t index;
    json_array_foreach (containers, index, container) {
        const char *name = json_text_item(json_at(container, "Names"), 0);
        if (is_retired(container))
            transaction_ask(transaction, "DELETE", NULL, NULL, DOCKER_API "/containers/%s?v=%d",
                            json_text(container, "Id"), text_ends(name, WITH_VOLUMES));
    }
}

void shared_namespaces_at_removal(struct transaction *transaction)
{
    if (transaction_succeeded(transaction))
        remove_retired(transaction);
    else if (strstr(json_text(transaction->result, "message"), "has dependent containers"))
        retire(transaction);
}

void shared_namespaces_in_list(struct transaction *transaction)
{
    for (size_t i = json_array_size(transaction->result); i > 0; i--)
        if (is_retired(json_array_get(transaction->result, i - 1)))
            json_array_remove(transaction->result, i - 1);
}
