#include "provision/certificates.h"

#include <string.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

/* Only certificate blocks are taken, so a key in the same file stays on the host. */
static void add_new(const char *path, json_t *seen, struct buffer *fresh)
{
    AUTO_FREE char *bundle = file_text(path);
    const char *start, *end = bundle;
    while ((start = strstr(end, BEGIN)) && (end = strstr(start, END))) {
        AUTO_FREE char *block = text_slice(start, (size_t)(end - start));
        if (json_object_get(seen, block) || !text_is_plain(block + strlen(BEGIN), "+/=\r\n"))
            continue;
        json_object_set_new(seen, block, json_true());
        if (fresh)
            buffer_printf(fresh, "%s" END "\n", block);
    }
}

static char *list_unseen(const char *own, json_t *seen)
{
    const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                   "/etc/pki/tls/certs/ca-bundle.crt", own};
    struct buffer fresh = {0};
    for (size_t i = 0; i < COUNT_OF(bundles); i++)
        if (bundles[i])
            add_new(bundles[i], seen, &fresh);
    return buffer_take(&fresh);
}

char *certificates_extra(const char *image, const struct task *task)
{
    json_auto_t *seen = json_object();
    AUTO_FREE char *of_image = path_join(image, "ca-certificates.crt");
    add_new(of_image, seen, NULL);
    return list_unseen(task_getenv(task, "SSL_CERT_FILE"), seen);
}

char *certificates_of_host(const char *own)
{
    json_auto_t *seen = json_object();
    return list_unseen(own, seen);
}
