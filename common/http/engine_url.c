/*
 * It does its own percent-encoding, since the agent would have to carry curl into each guest for
 * it.
 */
#include "common/http/engine_url.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

#define LIBPOD "/libpod"

void engine_url_parse(struct engine_url *url, const char *text)
{
    engine_url_free(url);
    const bool has_version = text_starts(text, "/v") && isdigit((unsigned char)text[2]);
    url->version = text_slice(text, has_version ? 1 + strcspn(text + 1, "/?") : 0);
    text += strlen(url->version);
    url->libpod = text_starts(text, LIBPOD "/");
    if (url->libpod)
        text += strlen(LIBPOD);
    url->path = text_slice(text, strcspn(text, "?"));
    text += strlen(url->path);
    url->query = text_copy(*text ? text + 1 : "");
}

bool engine_url_is_hijacked(const struct engine_url *url)
{
    return fnmatch("/containers/*/attach", url->path, FNM_PATHNAME) == 0 ||
           fnmatch("/exec/*/start", url->path, FNM_PATHNAME) == 0;
}

char *engine_url_format(const struct engine_url *url)
{
    return text_format("%s%s%s%s%s", url->version, url->libpod ? LIBPOD : "", url->path,
                       *url->query ? "?" : "", url->query);
}

static char *decode(const char *text)
{
    struct buffer plain = {0};
    for (; *text; text++) {
        char byte = *text;
        if (byte == '+')
            byte = ' ';
        if (byte == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            byte = (char)strtol((const char[]){text[1], text[2], 0}, NULL, 16);
            text += 2;
        }
        buffer_add(&plain, &byte, 1);
    }
    return buffer_take(&plain);
}

char *engine_url_encode(const char *text)
{
    struct buffer encoded = {0};
    for (; *text; text++) {
        if (text_is_plain((const char[]){*text, 0}, "-_.~"))
            buffer_add(&encoded, text, 1);
        else
            buffer_printf(&encoded, "%%%02X", (unsigned char)*text);
    }
    return buffer_take(&encoded);
}

static bool has_name(const char *pair, const char *name)
{
    return text_starts(pair, name) && pair[strlen(name)] == '=';
}

void engine_url_get_all(const struct engine_url *url, const char *name, struct text_list *values)
{
    AUTO_FREE char *query = text_copy(url->query);
    for (char *rest = query, *pair; (pair = strsep(&rest, "&"));) {
        if (!has_name(pair, name))
            continue;
        AUTO_FREE char *value = decode(pair + strlen(name) + 1);
        text_list_add(values, value);
    }
}

char *engine_url_get(const struct engine_url *url, const char *name)
{
    AUTO_TEXT_LIST struct text_list values = {0};
    engine_url_get_all(url, name, &values);
    return text_copy(values.count ? values.items[0] : "");
}

void engine_url_add(struct engine_url *url, const char *name, const char *value)
{
    AUTO_FREE char *old = url->query;
    AUTO_FREE char *encoded = engine_url_encode(value);
    url->query = text_format("%s%s%s=%s", old, *old ? "&" : "", name, encoded);
}

void engine_url_set(struct engine_url *url, const char *name, const char *value)
{
    AUTO_FREE char *old = url->query;
    struct buffer query = {0};
    for (char *rest = old, *pair; (pair = strsep(&rest, "&"));)
        if (*pair && !has_name(pair, name))
            buffer_printf(&query, "%s%s", query.length ? "&" : "", pair);
    url->query = buffer_take(&query);
    if (value)
        engine_url_add(url, name, value);
}

void engine_url_free(struct engine_url *url)
{
    free(url->version);
    free(url->path);
    free(url->query);
    *url = (struct engine_url){0};
}
