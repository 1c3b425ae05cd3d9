/* Which volumes a request means. podman would list and delete some that Docker leaves alone. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

/* Docker's mark of a volume that was made without a name. */
#define ANONYMOUS_LABEL "com.docker.volume.anonymous"

void volumes_mark_anonymous(struct transaction *transaction)
{
    if (json_is_object(transaction->body) && !*json_text(transaction->body, "Name"))
        json_object_set_new(json_obtain_object(transaction->body, "Labels"), ANONYMOUS_LABEL,
                            json_string(""));
}

static bool is_anonymous(const json_t *volume)
{
    return json_flag(volume, "Anonymous") ||
           json_object_get(json_at(volume, "Labels"), ANONYMOUS_LABEL);
}

/* Before version 1.42 of the API, Docker pruned named volumes too. */
static bool asks_for_named_volumes(const struct engine_url *url, const json_t *filters)
{
    const json_t *all = json_object_get(filters, "all");
    const bool is_old = *url->version && strverscmp(url->version, "/v1.42") < 0;
    return is_old || json_has_text(all, "true") || json_has_text(all, "1");
}

static void keep_those_in(json_t *volumes, const json_t *others)
{
    json_auto_t *names = json_object();
    json_t *other;
    size_t index;
    json_array_foreach (others, index, other)
        json_object_set_new(names, json_text(other, "Name"), json_true());
    for (size_t i = json_array_size(volumes); i-- > 0;)
        if (!json_object_get(names, json_text(json_array_get(volumes, i), "Name")))
            json_array_remove(volumes, i);
}

/* Gives NULL if it has refused the request. */
static json_t *list_by_filter(struct transaction *transaction, const char *name, json_t *values)
{
    json_auto_t *filter = json_pack("{sO}", name, values);
    AUTO_FREE char *text = json_dumps(filter, JSON_COMPACT);
    AUTO_FREE char *encoded = engine_url_encode(text);
    json_auto_t *listed = NULL;
    if (transaction_ask(transaction, "GET", NULL, &listed, LIBPOD_API "/volumes/json?filters=%s",
                        encoded) == STATUS_OK)
        return json_incref(listed);
    transaction_refuse(transaction, STATUS_BAD_REQUEST, "yard: cannot list volumes by \"%s\": %s",
                       name, json_text(listed, "message"));
    return NULL;
}

/* podman lists what any filter matches, so each is asked for by itself. False if it has refused. */
static bool keep_matching(struct transaction *transaction, json_t *volumes, json_t *filters)
{
    const char *name;
    json_t *values;
    json_object_foreach (filters, name, values) {
        json_auto_t *matching = list_by_filter(transaction, name, values);
        if (!matching)
            return false;
        keep_those_in(volumes, matching);
    }
    return true;
}

void volumes_match_all_filters(struct transaction *transaction)
{
    json_auto_t *filters = query_filters(&transaction->url);
    json_auto_t *volumes = json_incref(json_at(transaction->result, "Volumes"));
    if (volumes && json_object_size(filters) > 1)
        keep_matching(transaction, volumes, filters);
}

static uint64_t size_of(const json_t *usage, const char *name)
{
    json_t *volume;
    size_t index;
    json_array_foreach (json_at(usage, "Volumes"), index, volume)
        if (text_equal(json_text(volume, "VolumeName"), name))
            return json_count(volume, "Size");
    return 0;
}

static void delete_all(struct transaction *transaction, const json_t *volumes)
{
    json_auto_t *usage = NULL;
    if (json_array_size(volumes))
        transaction_ask(transaction, "GET", NULL, &usage, LIBPOD_API "/system/df");
    json_auto_t *deleted = json_array();
    uint64_t reclaimed = 0;
    json_t *volume;
    size_t index;
    json_array_foreach (volumes, index, volume) {
        const char *name = json_text(volume, "Name");
        AUTO_FREE char *encoded = engine_url_encode(name);
        const unsigned status =
            transaction_ask(transaction, "DELETE", NULL, NULL, DOCKER_API "/volumes/%s", encoded);
        /* It may have come into use since it was listed. */
        if (status != STATUS_NO_CONTENT)
            continue;
        json_array_append_new(deleted, json_string(name));
        reclaimed += size_of(usage, name);
    }
    transaction_answer(
        transaction, STATUS_OK,
        json_pack("{sO sI}", "VolumesDeleted", deleted, "SpaceReclaimed", (json_int_t)reclaimed));
}

void volumes_prune(struct transaction *transaction)
{
    json_auto_t *filters = query_filters(&transaction->url);
    if (!filters) {
        transaction_refuse(transaction, STATUS_BAD_REQUEST, "yard: the filters are malformed");
        return;
    }
    const bool with_named = asks_for_named_volumes(&transaction->url, filters);
    json_object_del(filters, "all");

    json_auto_t *yes = json_pack("[s]", "true");
    json_auto_t *unused = list_by_filter(transaction, "dangling", yes);
    if (!unused || !keep_matching(transaction, unused, filters))
        return;
    for (size_t i = json_array_size(unused); i-- > 0;)
        if (!with_named && !is_anonymous(json_array_get(unused, i)))
            json_array_remove(unused, i);
    delete_all(transaction, unused);
}

/* An inspect, unlike a removal, takes only the whole name. */
void volumes_remove_by_whole_name(struct transaction *transaction)
{
    if (transaction_ask(transaction, "GET", NULL, NULL, DOCKER_API "%s", transaction->url.path) !=
        STATUS_NOT_FOUND)
        return;
    AUTO_FREE char *name = transaction_subject(transaction);
    if (query_flag(&transaction->url, "force"))
        transaction_answer(transaction, STATUS_NO_CONTENT, NULL);
    else
        transaction_refuse(transaction, STATUS_NOT_FOUND, "no such volume: %s", name);
}

static void drop_empty_options(json_t *volume)
{
    const json_t *options = json_at(volume, "Options");
    if (options && json_object_size(options) == 0)
        json_object_set_new(volume, "Options", json_null());
}

void volumes_show_options(struct transaction *transaction)
{
    drop_empty_options(transaction->result);
    json_t *volume;
    size_t index;
    json_array_foreach (json_at(transaction->result, "Volumes"), index, volume)
        drop_empty_options(volume);
}
