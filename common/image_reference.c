#include "common/image_reference.h"

#include <string.h>

#include "common/text.h"

static bool is_id(const char *name)
{
    const char *digits = text_starts(name, "sha256:") ? name + strlen("sha256:") : name;
    return strlen(digits) == 64 && strspn(digits, "0123456789abcdef") == 64;
}

static bool is_registry(const char *part)
{
    return strpbrk(part, ".:ABCDEFGHIJKLMNOPQRSTUVWXYZ") || text_equal(part, "localhost");
}

const char *image_reference_prefix(const char *name)
{
    const char *slash = strchr(name, '/');
    if (!slash)
        return "docker.io/library/";
    AUTO_FREE char *first = text_slice(name, (size_t)(slash - name));
    return is_registry(first) ? "" : "docker.io/";
}

char *image_reference_complete(const char *name)
{
    if (is_id(name))
        return text_copy(name);
    const size_t first_length = strcspn(name, "/");
    AUTO_FREE char *first = text_slice(name, first_length);
    const bool has_registry = name[first_length] && is_registry(first);
    const bool on_hub =
        !has_registry || text_equal(first, "docker.io") || text_equal(first, "index.docker.io");
    const char *path = has_registry ? name + first_length + 1 : name;
    return text_format("%s/%s%s%s", on_hub ? "docker.io" : first,
                       on_hub && !strchr(path, '/') ? "library/" : "", path,
                       strpbrk(path, ":@") ? "" : ":latest");
}

char *image_reference_registry(const char *name)
{
    AUTO_FREE char *complete = image_reference_complete(name);
    return is_id(name) ? NULL : text_slice(complete, strcspn(complete, "/"));
}

void image_reference_add_registries(const struct text_list *names, struct text_list *registries)
{
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *registry = image_reference_registry(names->items[i]);
        if (registry)
            text_list_add_once(registries, registry);
    }
}
