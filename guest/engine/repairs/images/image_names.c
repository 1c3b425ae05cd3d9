/* Docker calls an image "alpine:3" and its id "sha256:…". podman adds the registry to the one, and
 * often leaves the algorithm off the other. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

#define HUB "docker.io/"
#define OFFICIAL HUB "library/"

static const char *short_name(const char *name)
{
    if (text_starts(name, OFFICIAL) && !strchr(name + strlen(OFFICIAL), '/'))
        return name + strlen(OFFICIAL);
    return text_starts(name, HUB) ? name + strlen(HUB) : name;
}

static void shorten(json_t *name)
{
    if (!json_is_string(name))
        return;
    AUTO_FREE char *shorter = text_copy(short_name(json_string_value(name)));
    json_string_set(name, shorter);
}

static void shorten_each(const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        shorten(json_array_get(names, i));
}

static void add_algorithm(json_t *object, const char *key)
{
    const char *id = json_text(object, key);
    if (*id && !strchr(id, ':'))
        json_object_set_new(object, key, json_sprintf("sha256:%s", id));
}

static void mend_image(json_t *image)
{
    shorten_each(json_at(image, "RepoTags"));
    shorten_each(json_at(image, "RepoDigests"));
    add_algorithm(image, "Id");
    add_algorithm(image, "Parent");
    add_algorithm(image, "ParentId");
}

void image_names_in_images(struct transaction *transaction)
{
    mend_image(transaction->result);
    for (size_t i = 0; i < json_array_size(transaction->result); i++)
        mend_image(json_array_get(transaction->result, i));
}

void image_names_in_removal(struct transaction *transaction)
{
    if (!json_is_array(transaction->result))
        return;
    json_t *untagged = json_array(), *step;
    json_auto_t *deleted = json_array();
    size_t index;
    json_array_foreach (transaction->result, index, step) {
        shorten(json_at(step, "Untagged"));
        add_algorithm(step, "Deleted");
        json_array_append(json_at(step, "Untagged") ? untagged : deleted, step);
    }
    json_array_extend(untagged, deleted);
    transaction_answer(transaction, transaction->status, untagged);
}

/* The list does not say whether ":latest" was written out, and it seldom is. */
void image_names_in_containers(struct transaction *transaction)
{
    json_t *container;
    size_t index;
    json_array_foreach (transaction->result, index, container) {
        const char *name = short_name(json_text(container, "Image"));
        const size_t length = strlen(name) - (text_ends(name, ":latest") ? strlen(":latest") : 0);
        if (length)
            json_object_set_new(container, "Image", json_stringn(name, length));
    }
}
