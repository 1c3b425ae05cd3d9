/*
 * Addresses each HTTP request to an upstream proxy that takes requests in place of a tunnel. Such a
 * proxy goes where a request says, so only the checked destination may be named.
 */
#include <curl/curl.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "common/http/http_reader.h"
#include "common/text.h"
#include "egress/filters/filter.h"
#include "egress/net/proxy.h"

static bool applies(const struct filter_target *target)
{
    return target->plain_proxy != NULL;
}

static enum filter_result open_filter(struct filter *filter)
{
    filter->state = memory_new(sizeof(struct http_reader));
    return FILTER_PASS;
}

static void add_credentials(const char *proxy, struct buffer *output)
{
    CURLU *url = curl_url();
    char *user = NULL, *password = NULL;
    curl_url_set(url, CURLUPART_URL, proxy, 0);
    curl_url_get(url, CURLUPART_USER, &user, CURLU_URLDECODE);
    curl_url_get(url, CURLUPART_PASSWORD, &password, CURLU_URLDECODE);
    if (user) {
        AUTO_FREE char *pair = text_format("%s:%s", user, password ? password : "");
        AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(strlen(pair)) + 1);
        base64_encode_raw(encoded, strlen(pair), (const uint8_t *)pair);
        buffer_printf(output, "Proxy-Authorization: Basic %s\r\n", encoded);
    }
    curl_free(user);
    curl_free(password);
    curl_url_cleanup(url);
}

static bool send_head(struct filter *filter, const struct http_reader *http)
{
    const struct buffer *head = &http->head;
    const char *path = buffer_text(&http->url);
    /* TRACE would hand the proxy's credentials back to the guest. */
    if (path[0] != '/' || text_equal(http->method, "TRACE") || strlen(head->data) != head->length)
        return false;
    const char *start = head->data + strspn(head->data, "\r\n");
    const char *version = strstr(start, path) + strlen(path);
    const char *fields = strchr(version, '\n') + 1;
    AUTO_FREE char *origin = proxy_origin(filter->target->endpoint.host);
    AUTO_BUFFER struct buffer output = {0};
    buffer_printf(&output, "%.*s %s%s", (int)strcspn(start, " "), start, origin, path);
    buffer_add(&output, version, (size_t)(fields - version));
    add_credentials(filter->target->plain_proxy, &output);
    buffer_add_text(&output, fields);
    filter_send(filter, FILTER_TO_SERVER, output.data, output.length);
    return true;
}

static enum filter_result to_server(struct filter *filter, const char *data, size_t length)
{
    struct http_reader *http = filter->state;
    for (size_t used; length; data += used, length -= used) {
        const enum http_piece piece = http_reader_feed(http, data, length, &used);
        if (piece == HTTP_NOT_HTTP)
            return FILTER_REFUSE;
        if (piece == HTTP_WHOLE_HEAD && !send_head(filter, http))
            return FILTER_REFUSE;
        if (piece == HTTP_BODY)
            filter_send(filter, FILTER_TO_SERVER, data, used);
        if (http->complete)
            http_reader_free(http);
    }
    return FILTER_PASS;
}

static void close_filter(struct filter *filter)
{
    if (filter->state)
        http_reader_free(filter->state);
    free(filter->state);
}

const struct filter_kind plain_proxy_filter = {
    .applies = applies,
    .open = open_filter,
    .bytes[FILTER_TO_SERVER] = to_server,
    .close = close_filter,
};
