#include "common/protocol/image_mirror.h"

#include <string.h>

#include "common/text.h"

enum {
    HTTPS_PORT = 443
};

/* These names mean something else in each guest. */
static bool is_within_guest(const char *host)
{
    return !strchr(host, '.') || text_starts(host, "127.") || text_ends(host, ".localhost") ||
           text_ends(host, ".yard.internal") || text_ends(host, ".containers.internal") ||
           text_ends(host, ".docker.internal");
}

static bool fill_endpoint(const char *host, const char *port, struct endpoint *registry)
{
    uint64_t number = HTTPS_PORT;
    if (port && (!text_to_number(port, UINT16_MAX, &number) || number == 0))
        return false;
    *registry = (struct endpoint){.transport = TRANSPORT_TCP, .port = (uint16_t)number};
    return endpoint_clean_host(host, registry->host) && text_equal(host, registry->host) &&
           !strchr(host, ':') && !is_within_guest(host);
}

char *image_mirror_of_endpoint(const struct endpoint *registry)
{
    return text_format("%s.%u" IMAGE_MIRROR_DOMAIN, registry->host, registry->port);
}

char *image_mirror_of_registry(const char *registry)
{
    AUTO_FREE char *host =
        text_copy(text_equal(registry, "docker.io") ? "registry-1.docker.io" : registry);
    char *port = strchr(host, ':');
    if (port)
        *port++ = '\0';
    struct endpoint endpoint;
    return fill_endpoint(host, port, &endpoint) ? image_mirror_of_endpoint(&endpoint) : NULL;
}

bool image_mirror_parse(const char *name, struct endpoint *registry)
{
    if (!text_ends(name, IMAGE_MIRROR_DOMAIN))
        return false;
    AUTO_FREE char *host = text_slice(name, strlen(name) - strlen(IMAGE_MIRROR_DOMAIN));
    char *port = strrchr(host, '.');
    if (!port)
        return false;
    *port++ = '\0';
    return fill_endpoint(host, port, registry);
}

/* podman puts "(Mirrors also failed: [MIRROR/IMAGE: REASON]): IMAGE: " before the real reason. */
char *image_mirror_tidy(const char *message)
{
    static const char opening[] = "(Mirrors also failed: [", closing[] = "]): ";
    const char *start = strstr(message, opening);
    if (!start)
        return text_copy(message);
    const char *mirror = start + strlen(opening);
    AUTO_FREE char *name = text_slice(mirror, strcspn(mirror, "/"));
    const char *image = strstr(mirror, closing);
    const char *reason = image ? strstr(image + strlen(closing), ": ") : NULL;
    if (!reason || !text_ends(name, IMAGE_MIRROR_DOMAIN))
        return text_copy(message);
    return text_format("%.*s%s", (int)(start - message), message, reason + strlen(": "));
}
