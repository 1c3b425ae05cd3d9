#include "guest/engine/transaction.h"

#include <string.h>

#include "common/text.h"
#include "guest/engine/podman.h"

void transaction_answer(struct transaction *transaction, unsigned status, json_t *result)
{
    transaction->status = status;
    json_decref(transaction->result);
    transaction->result = result;
    buffer_free(&transaction->reply.body);
}

void transaction_refuse(struct transaction *transaction, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    transaction_answer(transaction, status, json_pack("{so}", "message", json_printable(message)));
}

bool transaction_succeeded(const struct transaction *transaction)
{
    return transaction->status >= STATUS_OK && transaction->status < STATUS_NOT_MODIFIED;
}

char *transaction_subject(const struct transaction *transaction)
{
    const char *path = transaction->url.path;
    const char *first = *path ? strchr(path + 1, '/') : NULL;
    if (!first)
        return text_copy("");
    const char *last = strrchr(path, '/');
    return last == first ? text_copy(first + 1) : text_slice(first + 1, (size_t)(last - first - 1));
}

unsigned transaction_ask(const struct transaction *transaction, const char *method,
                         const json_t *body, json_t **result, const char *url_format, ...)
{
    va_list arguments;
    va_start(arguments, url_format);
    AUTO_FREE char *url = text_vformat(url_format, arguments);
    va_end(arguments);

    AUTO_HTTP_MESSAGE struct http_message request = {0};
    AUTO_HTTP_MESSAGE struct http_message reply = {0};
    if (body)
        http_message_set_json(&request, body);
    const unsigned status = podman_send(transaction->podman_socket, method, url, &request, &reply);
    if (result)
        *result = json_loads(buffer_text(&reply.body), JSON_ALLOW_NUL, NULL);
    return status;
}

json_t *transaction_inspect(const struct transaction *transaction, const char *container)
{
    AUTO_FREE char *name = engine_url_encode(container);
    json_auto_t *facts = NULL;
    const unsigned status =
        transaction_ask(transaction, "GET", NULL, &facts, LIBPOD_API "/containers/%s/json", name);
    return status == STATUS_OK ? json_incref(facts) : NULL;
}

void transaction_annotate(struct transaction *transaction, const char *name, const json_t *value)
{
    json_t *host = json_obtain_object(transaction->body, "HostConfig");
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_object_set_new(json_obtain_object(host, "Annotations"), name, json_string(text));
}

json_t *transaction_annotation(const json_t *inspected, const char *name)
{
    const char *text =
        json_string_value(json_object_get(json_at(inspected, "Config.Annotations"), name));
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}
