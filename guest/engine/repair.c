#include "guest/engine/repair.h"

#include <fnmatch.h>
#include <string.h>

#include "common/text.h"
#include "guest/engine/podman.h"

static char *route_of(const char *method, const struct engine_url *url)
{
    return text_format("%s %s%s", method, url->libpod ? "/libpod" : "", url->path);
}

static bool applies(const struct repair *repair, const char *route)
{
    return fnmatch(repair->route, route, FNM_EXTMATCH) == 0;
}

bool repair_is_needed(const char *method, const struct engine_url *url)
{
    AUTO_FREE char *route = route_of(method, url);
    for (const struct repair *repair = repairs; repair->route; repair++)
        if (!repair->target && applies(repair, route))
            return true;
    return false;
}

upgrade_function *repair_for_upgrade(const char *method, const struct engine_url *url)
{
    AUTO_FREE char *route = route_of(method, url);
    for (const struct repair *repair = repairs; repair->route; repair++)
        if (repair->upgrade && applies(repair, route))
            return repair->upgrade;
    return NULL;
}

char *repair_target(const char *method, const char *target)
{
    AUTO_ENGINE_URL struct engine_url url = {0};
    engine_url_parse(&url, target);
    AUTO_FREE char *route = route_of(method, &url);
    bool is_repaired = false;
    for (const struct repair *repair = repairs; repair->route; repair++) {
        if (!repair->target || !applies(repair, route))
            continue;
        repair->target(&url);
        is_repaired = true;
    }
    return is_repaired ? engine_url_format(&url) : NULL;
}

/* Gives whether a repair wants to see the reply. */
static bool mend_request(struct transaction *transaction, const char *route)
{
    bool wants_reply = false;
    for (const struct repair *repair = repairs; repair->route && !transaction->status; repair++) {
        if (!applies(repair, route))
            continue;
        if (repair->target)
            repair->target(&transaction->url);
        if (repair->before)
            repair->before(transaction);
        wants_reply |= repair->after != NULL;
    }
    if (transaction->body)
        http_message_set_json(transaction->request, transaction->body);
    return wants_reply || transaction->warnings.count;
}

static void add_warnings(struct transaction *transaction)
{
    if (!transaction->warnings.count || !transaction_succeeded(transaction))
        return;
    json_t *warnings = text_list_to_json(&transaction->warnings);
    json_array_extend(warnings, json_at(transaction->result, "Warnings"));
    json_object_set_new(transaction->result, "Warnings", warnings);
}

static void fetch_and_mend_reply(struct transaction *transaction, const char *route,
                                 const char *url)
{
    transaction->status = podman_send(transaction->podman_socket, transaction->method, url,
                                      transaction->request, &transaction->reply);
    if (!transaction->status) {
        transaction_refuse(transaction, STATUS_SERVER_ERROR, "yard: podman did not answer");
        return;
    }
    const struct buffer *body = &transaction->reply.body;
    transaction->result = json_loadb(buffer_text(body), body->length, JSON_ALLOW_NUL, NULL);
    for (const struct repair *repair = repairs; repair->route; repair++)
        if (repair->after && applies(repair, route))
            repair->after(transaction);
}

static void finish_reply(struct transaction *transaction)
{
    add_warnings(transaction);
    http_message_set_status(&transaction->reply, transaction->status);
    if (transaction->result)
        http_message_set_json(&transaction->reply, transaction->result);
}

bool repair_request(const char *podman_socket, struct http_message *request,
                    struct http_message *answer)
{
    AUTO_FREE char *line = text_copy(request->first_line);
    char *rest = NULL;
    const char *method = strtok_r(line, " ", &rest);
    const char *target = strtok_r(NULL, " ", &rest);
    const char *protocol = strtok_r(NULL, " ", &rest);
    if (!protocol)
        return false;
    struct transaction transaction = {
        .podman_socket = podman_socket,
        .method = method,
        .request = request,
        .body = json_loadb(buffer_text(&request->body), request->body.length, JSON_ALLOW_NUL, NULL),
        .notes = json_object(),
    };
    engine_url_parse(&transaction.url, target);
    AUTO_FREE char *route = route_of(method, &transaction.url);

    const bool wants_reply = mend_request(&transaction, route);
    AUTO_FREE char *url = engine_url_format(&transaction.url);
    http_message_set_first_line(request, "%s %s %s", transaction.method, url, protocol);
    if (wants_reply && !transaction.status)
        fetch_and_mend_reply(&transaction, route, url);
    if (transaction.status)
        finish_reply(&transaction);

    *answer = transaction.reply;
    engine_url_free(&transaction.url);
    text_list_free(&transaction.warnings);
    json_decref(transaction.body);
    json_decref(transaction.result);
    json_decref(transaction.notes);
    return transaction.status != 0;
}
