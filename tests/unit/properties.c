#include "tests/unit/properties.h"

#include <string.h>

#include "common/text.h"
#include "config/parse.h"
#include "egress/inspect.h"
#include "guest/net/dns_message.h"
#include "model/rule.h"

bool property_config(const struct buffer *input)
{
    struct error error;
    json_auto_t *config = config_parse(buffer_text(input), "f", CONFIG_OF_PROJECT, &error);
    return config || text_starts(error.message, "f:");
}

bool property_rule(const struct buffer *input)
{
    struct rule rule;
    struct error error;
    if (rule_parse(buffer_text(input), &rule, &error) < 0)
        return true;
    AUTO_FREE char *first = rule_text(&rule);
    AUTO_FREE char *second = rule_parse(first, &rule, &error) < 0 ? NULL : rule_text(&rule);
    return text_equal(first, second);
}

static bool permit_all(void *context, const char *host)
{
    return true;
}

static void feed(const char *proxy, const struct buffer *input, struct buffer *output)
{
    const struct endpoint endpoint = {TRANSPORT_TCP, "a.test", 80};
    struct inspector *inspector = inspector_new(&endpoint, proxy, permit_all, NULL);
    inspector_feed(inspector, buffer_text(input), input->length, output);
    inspector_free(inspector);
}

bool property_inspector(const struct buffer *input)
{
    AUTO_BUFFER struct buffer output = {0};
    AUTO_BUFFER struct buffer rewritten = {0};
    feed(NULL, input, &output);
    feed("http://proxy.test", input, &rewritten);
    return output.length <= input->length &&
           memcmp(buffer_text(&output), buffer_text(input), output.length) == 0;
}

bool property_dns(const struct buffer *input)
{
    struct dns_question question;
    if (!dns_message_parse((const uint8_t *)buffer_text(input), input->length, &question))
        return true;
    return question.wire_length <= input->length &&
           (!*question.name || text_is_plain(question.name, "-_."));
}
