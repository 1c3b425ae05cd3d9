#include "guest/engine/pull.h"

#include <nettle/base64.h>
#include <string.h>

#include "common/image_reference.h"
#include "common/json.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"

/* The first has one login, or from podman's own client a map of them. The second has a map. */
#define LOGIN_FIELD "X-Registry-Auth"
#define LOGINS_FIELD "X-Registry-Config"

char *pull_registry(const char *method, const struct engine_url *url)
{
    const char *path = url->libpod ? "/images/pull" : "/images/create";
    if (!text_equal(method, "POST") || !text_equal(url->path, path))
        return NULL;
    AUTO_FREE char *image = engine_url_get(url, url->libpod ? "reference" : "fromImage");
    AUTO_FREE char *registry = *image ? image_reference_registry(image) : NULL;
    AUTO_FREE char *mirror = registry ? image_mirror_of_registry(registry) : NULL;
    return mirror ? text_copy(registry) : NULL;
}

static json_t *decode(const char *encoded)
{
    size_t length = BASE64_DECODE_LENGTH(strlen(encoded));
    AUTO_FREE char *text = memory_new(length + 1);
    struct base64_decode_ctx decoder;
    base64url_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, (uint8_t *)text, strlen(encoded), encoded))
        return NULL;
    return json_loadb(text, length, JSON_DISABLE_EOF_CHECK, NULL);
}

/* Caller frees. */
static char *encode(const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    const size_t length = text ? strlen(text) : 0;
    char *encoded = memory_new(BASE64_ENCODE_LENGTH(length) + BASE64_ENCODE_FINAL_LENGTH + 1);
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    const size_t used = base64_encode_update(&encoder, encoded, length, (const uint8_t *)text);
    base64_encode_final(&encoder, encoded + used);
    return encoded;
}

/* Clients spell the names in either case. */
static const char *member(const json_t *login, const char *wanted)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)login, name, value)
        if (strcasecmp(name, wanted) == 0 && json_is_string(value))
            return json_string_value(value);
    return "";
}

/* podman drops an identity token from a map, so that travels as a password. NULL if it is empty. */
static json_t *login_for_mirror(const json_t *login)
{
    const char *token = member(login, "identitytoken");
    const char *user = *token ? IMAGE_MIRROR_TOKEN_USER : member(login, "username");
    const char *password = *token ? token : member(login, "password");
    return *user ? json_pack("{ss ss}", "username", user, "password", password) : NULL;
}

/*
 * A key is a registry, which may go on with a path for a part of it; or it is a URL, which stands
 * for all of its host. Gives the key for the mirror, or NULL. Caller frees.
 */
static char *key_for_mirror(const char *key)
{
    const char *scheme_end = strstr(key, "://");
    const char *name = scheme_end ? scheme_end + strlen("://") : key;
    AUTO_FREE char *registry = text_slice(name, strcspn(name, "/"));
    const bool is_hub = text_equal(registry, "index.docker.io");
    AUTO_FREE char *mirror = image_mirror_of_registry(is_hub ? "docker.io" : registry);
    return mirror ? text_format("%s%s", mirror, scheme_end ? "" : name + strlen(registry)) : NULL;
}

static void extend_map(const json_t *given, json_t *logins)
{
    const char *key;
    json_t *login;
    json_object_foreach ((json_t *)given, key, login) {
        if (!json_is_object(login))
            continue;
        json_object_set(logins, key, login);
        AUTO_FREE char *mirrored = key_for_mirror(key);
        if (mirrored)
            json_object_set_new(logins, mirrored, login_for_mirror(login));
    }
}

void pull_extend_login(struct http_message *request, const char *registry)
{
    const char *field = http_message_field(request, LOGIN_FIELD);
    if (!field || http_message_field(request, LOGINS_FIELD))
        return;
    AUTO_FREE char *mirror = image_mirror_of_registry(registry);
    json_auto_t *given = decode(field);
    json_auto_t *logins = json_object();
    json_t *single = login_for_mirror(given);
    if (single) {
        /* The login without a name is taken as the first field's would be. */
        json_object_set(logins, "", given);
        json_object_set_new(logins, mirror, single);
    } else {
        extend_map(given, logins);
    }
    if (json_object_size(logins) == 0)
        return;
    AUTO_FREE char *encoded = encode(logins);
    http_message_set_field(request, LOGIN_FIELD, NULL);
    http_message_set_field(request, LOGINS_FIELD, encoded);
}

char *pull_extend_build_logins(const char *head)
{
    static const char name[] = "\n" LOGINS_FIELD ":";
    const char *field = strcasestr(head, name);
    if (!field)
        return NULL;
    const char *start = field + strlen(name);
    const size_t length = strcspn(start, "\r\n");
    AUTO_FREE char *value = text_slice(start, length);
    json_auto_t *given = decode(value);
    json_auto_t *logins = json_object();
    extend_map(given, logins);
    if (json_object_size(logins) <= json_object_size(given))
        return NULL;
    AUTO_FREE char *encoded = encode(logins);
    return text_format("%.*s %s%s", (int)(start - head), head, encoded, start + length);
}
