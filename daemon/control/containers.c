#include "daemon/control/containers.h"

#include "common/text.h"

enum {
    /* The guest writes the list. */
    CONTAINER_LIMIT = 1000,
    NAME_LIMIT = 128,
};

/* libpod's own list, because for Docker's podman inspects each container. */
int containers_ask(const struct vm *vm)
{
    struct error ignored;
    const struct guest guest = vm_guest(vm, NULL, 0);
    return guest_engine_begin(&guest, "GET", "/v4.0.0/libpod/containers/json", NULL, &ignored);
}

json_t *containers_await(const struct vm *vm, int asked, int timeout_ms)
{
    const struct guest guest = vm_guest(vm, NULL, timeout_ms);
    json_auto_t *reply = NULL;
    struct error ignored;
    if (guest_engine_end(&guest, asked, &reply, &ignored) != 200 || !json_is_array(reply))
        return NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(reply) && i < CONTAINER_LIMIT; i++) {
        const json_t *container = json_array_get(reply, i);
        /* It only holds a pod's namespaces. */
        if (json_flag(container, "IsInfra"))
            continue;
        AUTO_FREE char *name =
            text_format("%.*s", NAME_LIMIT, json_text_item(json_at(container, "Names"), 0));
        json_array_append_new(names, json_printable(name));
    }
    return names;
}
