#include <stdlib.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

void container_list_with_paused(struct transaction *transaction)
{
    struct engine_url *url = &transaction->url;
    AUTO_FREE char *limit = engine_url_get(url, "limit");
    const bool is_limited = strtol(limit, NULL, 10) > 0;
    json_auto_t *filters = query_filters(url);
    if (query_flag(url, "all") || is_limited || !filters || json_object_get(filters, "status"))
        return;
    json_object_set_new(filters, "status", json_pack("[ss]", "running", "paused"));
    query_set_json(url, "filters", filters);
}

/* What podman's own list says of the running containers that have a health check. */
static json_t *ask_for_health(const struct transaction *transaction)
{
    AUTO_FREE char *filters =
        engine_url_encode("{\"health\":[\"starting\",\"healthy\",\"unhealthy\"]}");
    json_t *checked = NULL;
    transaction_ask(transaction, "GET", NULL, &checked, LIBPOD_API "/containers/json?filters=%s",
                    filters);
    return checked;
}

static const char *health_of(const json_t *checked, const char *id)
{
    json_t *container;
    size_t index;
    json_array_foreach (checked, index, container)
        if (text_equal(json_text(container, "Id"), id))
            return json_text(container, "Status");
    return "";
}

void container_list_show_health(struct transaction *transaction)
{
    json_auto_t *checked = NULL;
    json_t *container;
    size_t index;
    json_array_foreach (transaction->result, index, container) {
        if (!text_equal(json_text(container, "State"), "running"))
            continue;
        if (!checked)
            checked = ask_for_health(transaction);
        const char *health = health_of(checked, json_text(container, "Id"));
        const char *label = text_equal(health, "starting") ? "health: " : "";
        if (*health)
            json_object_set_new(
                container, "Status",
                json_sprintf("%s (%s%s)", json_text(container, "Status"), label, health));
    }
}

void container_list_drop_strays(struct transaction *transaction)
{
    static const char *const strays[] = {"Name", "Config", "NetworkingConfig", "Platform",
                                         "DefaultReadOnlyNonRecursive"};
    json_t *container;
    size_t index;
    json_array_foreach (transaction->result, index, container)
        for (size_t i = 0; i < COUNT_OF(strays); i++)
            json_object_del(container, strays[i]);
}
