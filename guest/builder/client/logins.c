#include "guest/builder/client/logins.h"

#include <nettle/base64.h>
#include <string.h>

#include "common/os/file.h"
#include "common/protocol/build_session.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "guest/builder/client/session.h"

static json_t *make_login(const char *user, const char *secret)
{
    /* Without a user, the secret is a token, for which podman still wants a pair. */
    AUTO_FREE char *pair = *user ? text_format("%s:%s", user, secret) : text_copy("<token>:");
    AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(strlen(pair)) + 1);
    base64_encode_raw(encoded, strlen(pair), (const uint8_t *)pair);
    return json_pack("{ss ss*}", "auth", encoded, "identitytoken", *user ? NULL : secret);
}

int logins_write(struct grpc_connection *session, const struct text_list *registries,
                 const char *path, const struct task *task, struct error *error)
{
    json_auto_t *logins = json_object();
    for (size_t i = 0; i < registries->count; i++) {
        const char *registry = registries->items[i];
        const char *host = text_equal(registry, "docker.io") ? "registry-1.docker.io" : registry;
        AUTO_BUFFER struct buffer reply = {0};
        /* The image may well be here already, so a broken credential helper stops nothing yet. */
        if (session_ask(session, BUILD_SESSION_LOGIN, host, &reply, error) < 0)
            task_report(task, TASK_NOTICE, "no login for %s: %s", registry, error->message);
        AUTO_FREE char *user = protobuf_text(protobuf_view(&reply), 1);
        AUTO_FREE char *secret = protobuf_text(protobuf_view(&reply), 2);
        if (!*secret)
            continue;
        json_object_set_new(logins, registry, make_login(user, secret));
        AUTO_FREE char *mirror = image_mirror_of_registry(registry);
        if (mirror)
            json_object_set_new(logins, mirror,
                                make_login(*user ? user : IMAGE_MIRROR_TOKEN_USER, secret));
    }
    if (json_object_size(logins) == 0)
        return 0;
    json_auto_t *file = json_pack("{sO}", "auths", logins);
    AUTO_FREE char *text = json_dumps(file, JSON_COMPACT);
    return file_write(path, text, 0600, error) < 0 ? -1 : (int)json_object_size(logins);
}
