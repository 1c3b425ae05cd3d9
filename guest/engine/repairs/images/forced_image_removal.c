/* With Docker, a container outlives `rmi -f` of its image, which only loses its names. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

static const char *without_algorithm(const char *id)
{
    return text_starts(id, "sha256:") ? id + strlen("sha256:") : id;
}

/* A running one is preferred. NULL if there is none. */
static const json_t *find_user(const json_t *containers, const char *image_id)
{
    const json_t *found = NULL;
    json_t *container;
    size_t index;
    json_array_foreach (containers, index, container)
        if (text_equal(without_algorithm(json_text(container, "ImageID")), image_id) &&
            (!found || text_equal(json_text(container, "State"), "running")))
            found = container;
    return found;
}

static void remove_all_names(struct transaction *transaction, const char *id, const json_t *names)
{
    json_auto_t *result = NULL;
    const unsigned status =
        transaction_ask(transaction, "POST", NULL, &result, LIBPOD_API "/images/%s/untag", id);
    if (status != STATUS_CREATED) {
        transaction_refuse(transaction, STATUS_SERVER_ERROR, "yard: cannot untag %s: %s", id,
                           json_text(result, "message"));
        return;
    }
    json_t *report = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append_new(report, json_pack("{ss}", "Untagged", json_text_item(names, i)));
    transaction_answer(transaction, STATUS_OK, report);
}

void forced_image_removal_spare_containers(struct transaction *transaction)
{
    if (!query_flag(&transaction->url, "force"))
        return;
    const char *name = transaction->url.path + strlen("/images/");
    AUTO_FREE char *encoded = engine_url_encode(name);
    json_auto_t *image = NULL;
    if (transaction_ask(transaction, "GET", NULL, &image, DOCKER_API "/images/%s/json", encoded) !=
        STATUS_OK)
        return;
    const char *id = without_algorithm(json_text(image, "Id"));
    const json_t *names = json_at(image, "RepoTags");
    json_auto_t *containers = NULL;
    transaction_ask(transaction, "GET", NULL, &containers, DOCKER_API "/containers/json?all=1");
    const json_t *user = find_user(containers, id);
    if (!user)
        return;
    const bool by_id = text_starts(id, without_algorithm(name));
    if (by_id && text_equal(json_text(user, "State"), "running"))
        transaction_refuse(transaction, STATUS_CONFLICT,
                           "cannot remove the image %s, which the running container %.12s uses",
                           name, json_text(user, "Id"));
    else if (by_id || json_array_size(names) <= 1)
        remove_all_names(transaction, id, names);
    else
        engine_url_set(&transaction->url, "force", NULL);
}
