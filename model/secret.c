#include "model/secret.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/text.h"

static bool is_variable_name(const char *name)
{
    return text_is_plain(name, "_") && !isdigit((unsigned char)*name);
}

int secret_check_name(const char *name, struct error *error)
{
    if (is_variable_name(name) && strlen(name) <= SECRET_NAME_LIMIT)
        return 0;
    /* It is not quoted, since it may be the value itself, as in NAME=VALUE. */
    error_set(error, ERROR_USAGE, "that cannot name a secret");
    return error_hint(error,
                      "name it as its variable in the box, such as API_KEY, with at most %d "
                      "letters, digits and underscores; the value never goes on the command line",
                      SECRET_NAME_LIMIT);
}

static int add_host(struct secret *secret, const char *text, struct error *error)
{
    struct rule rule;
    if (rule_parse(text, &rule, error) < 0)
        return error_hint(error,
                          "a secret takes names and *.wildcards with spaces between, and no @set");
    if (rule.kind == RULE_RANGE)
        return error_set(error, ERROR_USAGE,
                         "\"%s\" is an address; a secret goes only to hosts that have a name",
                         text);
    if (rule.kind == RULE_WILDCARD && !strchr(rule.name, '.'))
        return error_set(error, ERROR_USAGE, "\"%s\" covers a whole top-level domain", text);
    AUTO_FREE char *spelling = rule_text(&rule);
    text_list_add_once(&secret->hosts, spelling);
    return 0;
}

static int read_hosts(struct secret *secret, const json_t *hosts, struct error *error)
{
    if (!json_array_size(hosts)) {
        error_set(error, ERROR_USAGE, "%s has no host that it may go to", secret->name);
        return error_hint(error, "name one with --host, such as --host api.example.com");
    }
    if (json_array_size(hosts) > SECRET_HOST_LIMIT)
        return error_set(error, ERROR_USAGE, "a secret can have at most %d hosts",
                         SECRET_HOST_LIMIT);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (add_host(secret, json_text_item(hosts, i), error) < 0)
            return -1;
    return 0;
}

static const char *usual_header(const char *name)
{
    if (text_equal(name, "ANTHROPIC_API_KEY"))
        return "x-api-key";
    if (text_equal(name, "GEMINI_API_KEY") || text_equal(name, "GOOGLE_API_KEY"))
        return "x-goog-api-key";
    return "authorization";
}

static int read_header(struct secret *secret, const char *header, struct error *error)
{
    static const char *const of_http_itself[] = {
        "host",       "connection", "content-length", "transfer-encoding", "upgrade",
        "keep-alive", "te",         "expect",         "accept-encoding",   "cookie"};
    secret->header = text_copy(*header ? header : usual_header(secret->name));
    for (char *at = secret->header; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!text_is_plain(secret->header, "-_") || strlen(secret->header) > SECRET_NAME_LIMIT) {
        error_set(error, ERROR_USAGE, "--header needs a header's name, and nothing else");
        return error_hint(error, "for example --header Authorization; the client adds any "
                                 "\"Bearer\" itself");
    }
    for (size_t i = 0; i < COUNT_OF(of_http_itself); i++)
        if (text_equal(secret->header, of_http_itself[i]))
            return error_set(error, ERROR_USAGE, "the header %s cannot carry a secret", header);
    return 0;
}

static bool find_source(const char *name, enum secret_source *source)
{
    for (enum secret_source each = SECRET_STORED; secret_source_names[each]; each++) {
        if (text_equal(name, secret_source_names[each])) {
            *source = each;
            return true;
        }
    }
    return false;
}

static int read_source(struct secret *secret, const json_t *object, struct error *error)
{
    const char *source = json_text(object, "source");
    secret->origin = text_copy(json_text(object, "origin"));
    if (*source && !find_source(source, &secret->source))
        return error_set(error, ERROR_USAGE, "\"%s\" is not a source of a secret", source);
    if (secret->source == SECRET_FILE && secret->origin[0] != '/')
        return error_set(error, ERROR_USAGE, "the path of a secret's file must be absolute");
    if (secret->source == SECRET_VARIABLE && !is_variable_name(secret->origin))
        return error_set(error, ERROR_USAGE, "--env needs a variable's name, without a \"$\"");
    if (secret->source == SECRET_COMMAND && !*secret->origin)
        return error_set(error, ERROR_USAGE, "the command is empty");
    return 0;
}

int secret_from_json(const json_t *object, struct secret *secret, struct error *error)
{
    secret->name = text_copy(json_text(object, "name"));
    secret->placeholder = text_copy(json_text(object, "placeholder"));
    secret_set_value(secret, json_string_value(json_at(object, "value")));
    if (secret_check_name(secret->name, error) < 0)
        return -1;
    if (read_hosts(secret, json_at(object, "hosts"), error) < 0)
        return -1;
    if (read_header(secret, json_text(object, "header"), error) < 0)
        return -1;
    return read_source(secret, object, error);
}

json_t *secret_describe(const struct secret *secret)
{
    return json_pack("{ss so ss ss ss ss}", "name", secret->name, "hosts",
                     text_list_to_json(&secret->hosts), "header", secret->header, "source",
                     secret_source_names[secret->source], "origin", secret->origin, "placeholder",
                     secret->placeholder);
}

json_t *secret_to_json(const struct secret *secret)
{
    json_t *object = secret_describe(secret);
    if (secret->value)
        json_object_set_new(object, "value", json_string(secret->value));
    return object;
}

bool secret_may_go_to(const struct secret *secret, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < secret->hosts.count; i++) {
        struct rule rule;
        struct error ignored;
        if (rule_parse(secret->hosts.items[i], &rule, &ignored) == 0 &&
            rule_covers_name(&rule, endpoint->host) && rule_covers_port(&rule, endpoint->port))
            return true;
    }
    return false;
}

void secret_set_value(struct secret *secret, const char *value)
{
    free(secret->value);
    secret->value = text_copy_optional(value);
}

void secret_free(struct secret *secret)
{
    free(secret->name);
    text_list_free(&secret->hosts);
    free(secret->header);
    free(secret->origin);
    free(secret->placeholder);
    free(secret->value);
    *secret = (struct secret){0};
}

void secret_list_take(struct secret_list *list, struct secret *secret)
{
    list->items = memory_resize(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count++] = *secret;
    *secret = (struct secret){0};
}

void secret_list_free(struct secret_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        secret_free(&list->items[i]);
    free(list->items);
    *list = (struct secret_list){0};
}
