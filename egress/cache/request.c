#include "egress/cache/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/http/http_message.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "egress/broker/base64.h"

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

enum {
    NAME_LIMIT = 255,
    QUERY_LIMIT = 4096,
    FIELD_LIMIT = 32 * 1024, /* some registries' tokens are long */
    SHA256_DIGITS = 64,
};

static bool is_printable(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            return false;
    return true;
}

/*
 * Each step begins with a letter or a digit. So no server reads the path as another repository's
 * than the one under which a blob's proof is filed.
 */
static bool is_repository(const char *name)
{
    if (strlen(name) > NAME_LIMIT || name[strspn(name, LOWER_AND_DIGITS "._-/")])
        return false;
    for (const char *step = name;; step++) {
        if (!strspn(step, LOWER_AND_DIGITS))
            return false;
        step = strchr(step, '/');
        if (!step)
            return true;
    }
}

static bool is_reference(const char *text)
{
    return strlen(text) <= NAME_LIMIT && text_is_plain(text, "_.:-") && text[0] != '.';
}

/* `path` is "REPOSITORY/manifests/REFERENCE" or "REPOSITORY/blobs/DIGEST". */
static bool parse_object(const char *path, struct cache_request *request)
{
    const char *last = strrchr(path, '/');
    if (!last)
        return false;
    request->reference = text_copy(last + 1);
    request->repository = text_slice(path, (size_t)(last - path));
    const bool is_blob = text_ends(request->repository, "/blobs");
    if (!is_blob && !text_ends(request->repository, "/manifests"))
        return false;
    *strrchr(request->repository, '/') = '\0';
    request->kind = is_blob ? CACHE_REQUEST_BLOB : CACHE_REQUEST_MANIFEST;
    return is_repository(request->repository) && is_reference(request->reference);
}

static bool parse_target(const char *target, struct cache_request *request)
{
    if (text_equal(target, "/v2/")) {
        request->kind = CACHE_REQUEST_PING;
        return true;
    }
    if (text_starts(target, "/v2/"))
        return parse_object(target + strlen("/v2/"), request);
    if (!text_starts(target, CACHE_TOKEN_PATH "?"))
        return false;
    request->kind = CACHE_REQUEST_TOKEN;
    request->query = text_copy(target + strlen(CACHE_TOKEN_PATH "?"));
    return strlen(request->query) <= QUERY_LIMIT && text_is_plain(request->query, "%&=+-_.~");
}

/* Joins all fields of that name. Gives false if they are not fit to be passed on. */
static bool take_field(const struct http_message *message, const char *name, char **value)
{
    AUTO_BUFFER struct buffer joined = {0};
    const size_t length = strlen(name);
    for (size_t i = 0; i < message->fields.count; i++) {
        const char *field = message->fields.items[i];
        if (strncasecmp(field, name, length) != 0 || field[length] != ':')
            continue;
        const char *text = field + length + 1;
        buffer_printf(&joined, "%s%s", joined.length ? ", " : "", text + strspn(text, " \t"));
    }
    if (joined.length > FIELD_LIMIT || !is_printable(buffer_text(&joined)))
        return false;
    *value = joined.length ? buffer_take(&joined) : NULL;
    return true;
}

/* Only "the rest from here", with which podman resumes. For any other range it gets the whole. */
static void parse_range(const char *range, struct cache_request *request)
{
    if (!range || !text_starts(range, "bytes=") || !text_ends(range, "-"))
        return;
    AUTO_FREE char *first = text_slice(range + strlen("bytes="), strlen(range) - strlen("bytes=-"));
    uint64_t offset;
    request->has_range = text_to_number(first, INT64_MAX, &offset);
    request->offset = request->has_range ? offset : 0;
}

bool cache_request_parse(const struct http_reader *reader, struct cache_request *request)
{
    if (!text_equal(reader->method, "GET") || !parse_target(buffer_text(&reader->url), request))
        return false;
    AUTO_HTTP_MESSAGE struct http_message message = {0};
    http_message_from_reader(&message, reader);
    if (request->kind == CACHE_REQUEST_BLOB)
        parse_range(http_message_field(&message, "Range"), request);
    return take_field(&message, "Authorization", &request->authorization) &&
           take_field(&message, "Accept", &request->accept) &&
           take_field(&message, "User-Agent", &request->agent);
}

void cache_request_free(struct cache_request *request)
{
    free(request->repository);
    free(request->reference);
    free(request->query);
    free(request->authorization);
    free(request->accept);
    free(request->agent);
    *request = (struct cache_request){0};
}

const char *cache_request_sha256(const struct cache_request *request)
{
    if (!request->reference || !text_starts(request->reference, "sha256:"))
        return NULL;
    const char *digits = request->reference + strlen("sha256:");
    const bool is_hex = strspn(digits, "0123456789abcdef") == SHA256_DIGITS;
    return is_hex && !digits[SHA256_DIGITS] ? digits : NULL;
}

/* The realm's value without its quotes. A challenge that mentions a realm twice has none. */
static const char *find_realm(const char *challenge, size_t *length)
{
    static const char name[] = "realm=\"";
    const char *start = strcasestr(challenge, "realm");
    if (!start || strncasecmp(start, name, strlen(name)) != 0 || !is_printable(challenge))
        return NULL;
    /* Otherwise it would be the end of another name, or part of a value. */
    if (start == challenge || !strchr(" ,", start[-1]))
        return NULL;
    start += strlen(name);
    *length = strcspn(start, "\"\\");
    return start[*length] == '"' && !strcasestr(start + *length, "realm") ? start : NULL;
}

char *cache_challenge_realm(const char *challenge)
{
    size_t length;
    const char *start = find_realm(challenge, &length);
    return start ? text_slice(start, length) : NULL;
}

char *cache_challenge_with_realm(const char *challenge, const char *realm)
{
    size_t length;
    const char *start = find_realm(challenge, &length);
    if (!start)
        return NULL;
    return text_format("%.*s%s%s", (int)(start - challenge), challenge, realm, start + length);
}

char *cache_identity_token(const char *authorization)
{
    static const char user[] = IMAGE_MIRROR_TOKEN_USER ":";
    if (!authorization || !text_starts(authorization, "Basic "))
        return NULL;
    AUTO_FREE char *login = base64_to_text(authorization + strlen("Basic "));
    return login && text_starts(login, user) ? text_copy(login + strlen(user)) : NULL;
}
