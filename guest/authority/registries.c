#include "guest/authority/registries.h"

#include <stdint.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/authority/trust_paths.h"

#define LINK_NAME "yard-authority.crt"

enum {
    HTTPS_PORT = 443
};

static int add_ports(const char *name, const json_t *ports, struct text_list *registries,
                     struct error *error)
{
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_int_t port = json_integer_value(json_array_get(ports, i));
        if (port < 1 || port > UINT16_MAX)
            return error_fail(error, "the authority's ports must be from 1 to 65535");
        text_list_add_format(registries, "%s:%d", name, (int)port);
        if (port == HTTPS_PORT)
            text_list_add_once(registries, name);
    }
    return 0;
}

int registries_list(const json_t *request, struct text_list *registries, struct error *error)
{
    const json_t *names = json_at(request, "names");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_text_item(names, i);
        /* podman keeps the certificates for all of Docker Hub's hosts under one name. */
        if (text_ends(name, ".docker.io"))
            text_list_add_once(registries, "docker.io");
        if (text_starts(name, "*"))
            continue;
        if (!text_is_plain(name, "-_.:") || name[0] == '.')
            return error_fail(error, "the authority's name \"%s\" is not a host's", name);
        if (add_ports(name, json_at(request, "ports"), registries, error) < 0)
            return -1;
    }
    return 0;
}

static int unlink_unwanted(void *wanted, const char *parent, const char *name)
{
    AUTO_FREE char *folder = path_join(parent, name);
    AUTO_FREE char *path = path_join(folder, LINK_NAME);
    if (!text_list_has(wanted, name) && unlink(path) == 0)
        rmdir(folder);
    return 0;
}

int registries_link(const char *parent, const struct text_list *registries, struct error *error)
{
    file_each(parent, unlink_unwanted, (void *)registries);
    for (size_t i = 0; i < registries->count; i++) {
        AUTO_FREE char *folder = path_join(parent, registries->items[i]);
        AUTO_FREE char *path = path_join(folder, LINK_NAME);
        if (file_make_folders(folder, 0755, error) < 0)
            return -1;
        if (!file_exists(path) && symlink(TRUST_AUTHORITY, path) < 0)
            return error_errno(error, "cannot create %s", path);
    }
    return 0;
}
