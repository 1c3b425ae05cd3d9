/*
 * To Docker, "web" is Docker Hub's. podman takes it for any image whose name ends that way, even as
 * the new name of a tag, and then moves that image's name. So it is given whole names.
 */
#include <string.h>

#include "common/image_reference.h"
#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/images/busybox.h"

#define IMAGES "/images/"

static void qualify_values(struct engine_url *url, const char *key)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    engine_url_get_all(url, key, &names);
    engine_url_set(url, key, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *whole =
            text_format("%s%s", *name ? image_reference_prefix(name) : "", name);
        engine_url_add(url, key, whole);
    }
}

void short_names_qualify_new(struct engine_url *url)
{
    qualify_values(url, "fromImage");
    qualify_values(url, "repo");
    if (text_equal(url->path, "/build"))
        qualify_values(url, "t");
}

static bool exists(const struct transaction *transaction, const char *prefix, const char *name)
{
    AUTO_FREE char *encoded = engine_url_encode(name);
    return transaction_ask(transaction, "GET", NULL, NULL, LIBPOD_API "/images/%s%s/exists", prefix,
                           encoded) == STATUS_NO_CONTENT;
}

static bool may_be_id(const char *name)
{
    return text_starts(name, "sha256:") || strspn(name, "0123456789abcdef") == strlen(name);
}

/* What `podman build --tag app` made is found too, but the busybox that yard brings is not. */
static const char *prefix_for(const struct transaction *transaction, const char *name)
{
    const char *prefix = may_be_id(name) ? "" : image_reference_prefix(name);
    if (!*prefix || busybox_is_shadowed(name))
        return prefix;
    const bool is_only_local =
        exists(transaction, "localhost/", name) && !exists(transaction, prefix, name);
    return is_only_local ? "" : prefix;
}

void short_names_qualify_in_body(struct transaction *transaction)
{
    const char *name = json_text(transaction->body, "Image");
    const char *prefix = prefix_for(transaction, name);
    if (*prefix)
        json_object_set_new(transaction->body, "Image", json_sprintf("%s%s", prefix, name));
}

/* A push has the tag in its query. Caller frees. */
static char *name_in_path(const struct transaction *transaction)
{
    if (text_equal(transaction->method, "DELETE"))
        return text_copy(transaction->url.path + strlen(IMAGES));
    AUTO_FREE char *name = transaction_subject(transaction);
    AUTO_FREE char *tag = engine_url_get(&transaction->url, "tag");
    const bool has_tag = *tag && text_ends(transaction->url.path, "/push");
    return has_tag ? text_format("%s:%s", name, tag) : text_copy(name);
}

void short_names_qualify_in_path(struct transaction *transaction)
{
    AUTO_FREE char *name = name_in_path(transaction);
    /* Some libraries encode the name's slashes and colons, and podman can read that. */
    if (strchr(name, '%'))
        return;
    AUTO_FREE char *path = transaction->url.path;
    transaction->url.path =
        text_format(IMAGES "%s%s", prefix_for(transaction, name), path + strlen(IMAGES));
}

void short_names_qualify_in_save(struct transaction *transaction)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    engine_url_get_all(&transaction->url, "names", &names);
    engine_url_set(&transaction->url, "names", NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *whole = text_format("%s%s", prefix_for(transaction, name), name);
        engine_url_add(&transaction->url, "names", whole);
    }
}
