#include "daemon/init/network/registry_client.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/init/network/host_lookup.h"
#include "provision/curl_setup.h"

enum {
    ALL_REQUESTS_MS = 15000,
    REQUEST_MS = 5000,
    REDIRECT_LIMIT = 4,
    BODY_LIMIT = 256 * 1024,
};

struct registry_client {
    struct survey *survey;
    CURL *curl; /* one for all, which keeps connections open */
    int64_t deadline;
};

struct registry_client *registry_client_new(struct survey *survey)
{
    struct registry_client *client = memory_new(sizeof(*client));
    *client = (struct registry_client){survey, curl_easy_init(), clock_now() + ALL_REQUESTS_MS};
    return client;
}

void registry_client_free(struct registry_client *client)
{
    curl_easy_cleanup(client->curl);
    free(client);
}

static bool is_named_by_user(const struct survey *survey, const struct url *url)
{
    AUTO_FREE char *rule = url_rule(url);
    for (size_t i = 0; i < survey->finding_count; i++)
        if (text_equal(survey->findings[i].rule, rule))
            return survey->findings[i].named_by == NAMED_BY_USER;
    return false;
}

/* Fills `pin` with the address that was checked, so that a second look-up cannot give another. */
static int check_stranger(const struct survey *survey, const struct url *url,
                          struct curl_slist **pin, struct error *error)
{
    if (survey->plan->network.mode < POLICY_PUBLIC)
        return error_set(error, ERROR_FORBIDDEN, "your network.mode keeps yard from asking it");
    struct host_lookup lookup = {.host = url->host};
    host_lookup_all(&lookup, 1, survey->task);
    if (!lookup.found)
        return error_fail(error, "%s does not resolve", url->host);
    if (lookup.address_class != ADDRESS_PUBLIC)
        return error_set(error, ERROR_FORBIDDEN,
                         "%s has no public address, and your own settings do not name it",
                         url->host);
    const bool is_v4 = address_is_v4(&lookup.address);
    AUTO_FREE char *entry = text_format("%s:%u:%s%s%s", url->host, url->port, is_v4 ? "" : "[",
                                        address_text(&lookup.address).text, is_v4 ? "" : "]");
    if (!strchr(url->host, ':'))
        *pin = curl_slist_append(NULL, entry);
    return 0;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct buffer *body = context;
    buffer_add(body, data, size * count);
    return body->length < BODY_LIMIT ? size * count : 0;
}

/* curl gets the URL as yard has read it, so that the two cannot disagree about its host. */
static int transfer(struct registry_client *client, enum registry_method method,
                    const struct url *url, struct curl_slist *pin, struct buffer *body,
                    struct error *error)
{
    CURL *curl = client->curl;
    AUTO_FREE char *text = url_text(url);
    curl_easy_reset(curl);
    curl_setup(curl, text, client->survey->task);
    curl_easy_setopt(curl, CURLOPT_RESOLVE, pin);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(method == REGISTRY_HEAD));
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)REQUEST_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    const CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK && body->length < BODY_LIMIT)
        return error_fail(error, "%s", curl_easy_strerror(code));
    if (status >= 400)
        return error_set(error, ERROR_PROTOCOL, "it answered with status %ld", status);
    return 0;
}

static int request_once(struct registry_client *client, enum registry_method method,
                        const struct url *url, struct buffer *body, struct error *error)
{
    if (!client->curl || clock_now() > client->deadline)
        return error_fail(error, "the time for asking registries is over");
    if (task_sleep(client->survey->task, 0, error) < 0)
        return -1;
    struct curl_slist *pin = NULL;
    if (!is_named_by_user(client->survey, url) &&
        check_stranger(client->survey, url, &pin, error) < 0)
        return -1;
    const int result = transfer(client, method, url, pin, body, error);
    curl_slist_free_all(pin);
    return result;
}

int registry_client_request(struct registry_client *client, enum registry_method method,
                            const char *text, const char *origin, struct buffer *body,
                            struct error *error)
{
    struct url url;
    if (!url_first(text, &url) || !url_is_web(&url))
        return error_fail(error, "it has no http or https URL");
    for (int redirects = 0; redirects <= REDIRECT_LIMIT; redirects++) {
        if (request_once(client, method, &url, body, error) < 0)
            return -1;
        const char *location = NULL;
        curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &location);
        if (!location || !url_first(location, &url) || !url_is_web(&url))
            return 0;
        survey_add_host(client->survey, &url, origin, NAMED_BY_STRANGER);
        buffer_drop(body, body->length);
        /* A URL with a signature leads to the file itself, and would not work without it. */
        if (url.was_cut)
            return 0;
    }
    return error_fail(error, "it redirects too often");
}

char *registry_client_resolve(const char *page, const char *link)
{
    CURLU *url = curl_url();
    char *whole = NULL;
    if (url && curl_url_set(url, CURLUPART_URL, page, 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_URL, link, 0) == CURLUE_OK)
        curl_url_get(url, CURLUPART_URL, &whole, 0);
    char *copy = whole ? text_copy(whole) : NULL;
    curl_free(whole);
    curl_url_cleanup(url);
    return copy;
}
