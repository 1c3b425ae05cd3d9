/* An imported guest image may have a podman whose faults the other repairs do not cover. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

#define SERVER_PREFIX "Libpod/"
#define OLDEST_REPAIRED "5.8"

void old_podman_warn(struct transaction *transaction)
{
    const char *server = http_message_field(&transaction->reply, "Server");
    if (!server || !text_starts(server, SERVER_PREFIX))
        return;
    const char *version = server + strlen(SERVER_PREFIX);
    if (strverscmp(version, OLDEST_REPAIRED) >= 0)
        return;
    text_list_add_format(&transaction->warnings,
                         "yard: this VM's image has podman %.*s, which ignores some settings, such "
                         "as ulimits; `yard image build` makes a newer image",
                         (int)strcspn(version, " "), version);
}
