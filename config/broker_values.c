#include "config/broker_values.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"
#include "model/http_path.h"
#include "model/http_rule.h"
#include "model/secret.h"

enum {
    ASK_SECONDS_LIMIT = 120 /* Linux gives a connect() up soon after */
};

static json_t *to_secret_name(const char *text, struct error *error)
{
    if (secret_check_name(text, error) < 0)
        return REFUSE(error, "this is not the name of a secret, such as API_KEY; its value and its "
                             "hosts are given with `yard secret set`");
    return json_string(text);
}

const struct value_type value_secret_name = {
    .convert = to_secret_name,
    .pattern = "^[A-Za-z_][A-Za-z0-9_]*$",
};

static json_t *to_host(const char *text, struct error *error)
{
    struct rule rule;
    if (text[0] == '@')
        return REFUSE(error, "a rule is for one name or *.wildcard, and \"%s\" is a set", text);
    if (rule_parse(text, &rule, error) < 0)
        return NULL;
    if (rule.kind == RULE_RANGE)
        return REFUSE(error, "\"%s\" is an address; a rule is for a name or a *.wildcard", text);
    AUTO_FREE char *spelling = rule_text(&rule);
    return json_string(spelling);
}

static json_t *to_method(const char *text, struct error *error)
{
    if (!text_equal(text, HTTP_ANY_METHOD) && !text_is_plain(text, "-"))
        return REFUSE(error, "\"%s\" is not a method such as GET or POST", text);
    AUTO_FREE char *method = text_copy(text);
    for (char *at = method; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return json_string(method);
}

static json_t *to_path(const char *text, struct error *error)
{
    const char *problem = http_path_pattern_problem(text);
    if (problem)
        return REFUSE(error, "\"%.200s\" is no pattern such as \"/api/**\": %s", text, problem);
    return json_string(text);
}

static const struct value_type host = {.convert = to_host, .pattern = "^(?!.*://)[^@ ]+$"};
static const struct value_type method = {.convert = to_method, .pattern = "^([*]|[A-Za-z0-9-]+)$"};
static const struct value_type path = {.convert = to_path, .pattern = "^/[^?#]*$"};

static const struct value_field http_rule_fields[] = {
    {.name = "host",
     .description = "The name or *.wildcard; with no ports after a colon, on every port.",
     .type = &host,
     .required = true},
    {.name = "methods",
     .description = "The methods that it may be asked with; all, if this is left out.",
     .type = VALUE_LIST_OF(&method)},
    {.name = "paths",
     .description = "The paths, in which * stands for any text without a slash and ** for any "
                    "text; all, if this is left out.",
     .type = VALUE_LIST_OF(&path)},
    {0},
};

const struct value_type value_http_rule = {.kind = VALUE_RECORD, .fields = http_rule_fields};

static json_t *to_ask_timeout(const char *text, struct error *error)
{
    uint64_t seconds;
    if (units_parse_duration(text, &seconds, error) < 0)
        return REFUSE(error, "%s", error->message);
    if (seconds > ASK_SECONDS_LIMIT)
        return REFUSE(error, "%s is more than 2m, after which programs stop waiting", text);
    return json_integer((json_int_t)seconds);
}

const struct value_type value_ask_timeout = {
    .convert = to_ask_timeout,
    .pattern = "^" VALUE_DURATION_PATTERN "$",
};
