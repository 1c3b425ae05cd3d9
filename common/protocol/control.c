#include "common/protocol/control.h"

#include <string.h>
#include <sys/param.h>

#include "common/text.h"

enum {
    /* Escaping at most doubles a part, so its line stays well within the limit. */
    PART_SIZE = CONTROL_LINE_LIMIT / 4
};

int control_take(struct buffer *input, json_t **message, struct error *error)
{
    const char *start = buffer_text(input);
    const char *end = memchr(start, '\n', input->length);
    const size_t length = end ? (size_t)(end - start) : input->length;
    *message = NULL;
    if (length > CONTROL_LINE_LIMIT)
        return error_set(error, ERROR_PROTOCOL, "a message is longer than %d bytes",
                         CONTROL_LINE_LIMIT);
    if (!end)
        return 0;
    json_error_t problem;
    json_auto_t *parsed = json_loadb(start, length, JSON_REJECT_DUPLICATES, &problem);
    buffer_drop(input, length + 1);
    if (!json_is_object(parsed))
        return error_set(error, ERROR_PROTOCOL, "a message is not a JSON object%s%s",
                         parsed ? "" : ": ", parsed ? "" : problem.text);
    *message = json_incref(parsed);
    return 1;
}

void control_put(struct buffer *output, const json_t *message)
{
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    buffer_printf(output, "%s\n", text ? text : "{}");
}

void control_put_long_result(struct buffer *output, json_t *result)
{
    json_auto_t *whole = json_pack("{ss sO}", "type", "result", "result", result);
    if (json_dumpb(whole, NULL, 0, JSON_COMPACT) < CONTROL_LINE_LIMIT) {
        control_put(output, whole);
        return;
    }
    /* As ASCII, the text can be cut anywhere without splitting a character. */
    AUTO_FREE char *text = json_dumps(result, JSON_COMPACT | JSON_ENSURE_ASCII);
    const size_t length = strlen(text);
    for (size_t at = 0; at < length; at += PART_SIZE) {
        json_auto_t *part = json_pack("{ss ss%}", "type", "part", "text", text + at,
                                      MIN(length - at, (size_t)PART_SIZE));
        control_put(output, part);
    }
    json_auto_t *end = json_pack("{ss sb}", "type", "result", "in_parts", true);
    control_put(output, end);
}

bool control_take_cancel(struct buffer *input)
{
    bool cancels = false;
    const char *end;
    while ((end = memchr(buffer_text(input), '\n', input->length))) {
        const size_t length = (size_t)(end - input->data);
        json_auto_t *message = json_loadb(input->data, length, 0, NULL);
        cancels |= text_equal(json_text(message, "op"), "cancel");
        buffer_drop(input, length + 1);
    }
    if (input->length > CONTROL_LINE_LIMIT)
        buffer_free(input);
    return cancels;
}

json_t *control_from_error(const struct error *error)
{
    return json_pack("{ss ss so so}", "type", "error", "code", error_code_name(error->code),
                     "message", json_printable(error->message), "hint",
                     json_printable(error->hint));
}

int control_to_error(const json_t *message, struct error *error)
{
    error_set(error, error_code_parse(json_text(message, "code")), "%s",
              json_text(message, "message"));
    return error_hint(error, "%s", json_text(message, "hint"));
}
