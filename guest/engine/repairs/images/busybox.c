/*
 * podman lets a short name mean an image of "localhost", and every VM has localhost/busybox.
 * With "library/" before it, the name means the public image. This is for podman's own API.
 */
#include "guest/engine/repairs/images/busybox.h"

#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

#define PUBLIC_PREFIX "library/"

bool busybox_is_shadowed(const char *name)
{
    return text_equal(name, "busybox") || text_equal(name, "busybox:latest");
}

void busybox_qualify_in_body(struct transaction *transaction)
{
    const char *name = json_text(transaction->body, "image");
    if (busybox_is_shadowed(name))
        json_object_set_new(transaction->body, "image", json_sprintf(PUBLIC_PREFIX "%s", name));
}

void busybox_qualify_in_query(struct transaction *transaction)
{
    AUTO_FREE char *name = engine_url_get(&transaction->url, "reference");
    AUTO_FREE char *qualified = text_format(PUBLIC_PREFIX "%s", name);
    if (busybox_is_shadowed(name))
        engine_url_set(&transaction->url, "reference", qualified);
}

void busybox_qualify_in_path(struct transaction *transaction)
{
    AUTO_FREE char *name = transaction_subject(transaction);
    if (!busybox_is_shadowed(name))
        return;
    AUTO_FREE char *path = transaction->url.path;
    transaction->url.path = text_format("/images/" PUBLIC_PREFIX "%s", path + strlen("/images/"));
}
