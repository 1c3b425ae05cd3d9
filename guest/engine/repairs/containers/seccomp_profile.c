/* Docker's clients send a profile's text. podman wants a path, and reads it during the create. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/text.h"
#include "guest/engine/repairs/functions.h"

#define FILE_NOTE "seccomp file"

static void store_profile(struct transaction *transaction, json_t *option, const char *profile)
{
    char path[] = "/tmp/yard-seccomp-XXXXXX";
    AUTO_CLOSE int fd = mkstemp(path);
    if (fd >= 0 && fchmod(fd, 0644) == 0 && io_write(fd, profile, strlen(profile)) >= 0) {
        AUTO_FREE char *text = text_format("seccomp=%s", path);
        json_string_set(option, text);
        json_object_set_new(transaction->notes, FILE_NOTE, json_string(path));
        return;
    }
    if (fd >= 0)
        unlink(path);
    transaction_refuse(transaction, STATUS_SERVER_ERROR,
                       "yard: cannot store the seccomp profile in the VM's /tmp");
}

void seccomp_profile_store(struct transaction *transaction)
{
    const json_t *options = json_at(transaction->body, "HostConfig.SecurityOpt");
    /* Of several, the last one holds. */
    for (size_t i = json_array_size(options); i > 0; i--) {
        const char *text = json_text_item(options, i - 1);
        if (text_starts(text, "seccomp={") || text_starts(text, "seccomp:{")) {
            store_profile(transaction, json_array_get(options, i - 1), strchr(text, '{'));
            return;
        }
    }
}

void seccomp_profile_remove(struct transaction *transaction)
{
    const char *path = json_text(transaction->notes, FILE_NOTE);
    if (*path)
        unlink(path);
}
