/* `audit`, `audit-verify` and `audit-restart`: the signed log. */
#include "store/audit.h"

#include "daemon/control/operations.h"
#include "store/audit/list.h"
#include "store/audit/verify.h"

enum {
    USUAL_COUNT = 50,
    COUNT_LIMIT = 10000,
};

int operation_audit(struct request *request, struct error *error)
{
    const json_t *message = request->message;
    const uint64_t count = json_at(message, "count") ? json_count(message, "count") : USUAL_COUNT;
    if (count == 0 || count > COUNT_LIMIT)
        return error_set(error, ERROR_USAGE, "the number of entries must be from 1 to %d",
                         COUNT_LIMIT);
    const bool all = json_flag(message, "all");
    if (!all && request_locate(request, error) < 0)
        return -1;
    const struct audit_query query = {.project = all ? NULL : &request->project,
                                      .event = json_text(message, "event"),
                                      .count = count,
                                      .before = json_count(message, "before")};
    bool more;
    json_t *entries = audit_list(&query, &more, error);
    if (!entries)
        return -1;
    json_object_set_new(request->result, "entries", entries);
    return json_object_set_new(request->result, "more", json_boolean(more));
}

static json_t *line_or_null(uint64_t line)
{
    return line ? json_integer((json_int_t)line) : json_null();
}

static json_t *describe_fault(const struct audit_verdict *verdict)
{
    if (!verdict->fault)
        return json_null();
    return json_pack("{ss so so}", "kind", audit_fault_name(verdict->fault), "line",
                     line_or_null(verdict->line), "detail", json_printable(verdict->detail));
}

static void describe_intact(const struct audit_verdict *verdict, json_t *result)
{
    AUTO_FREE char *head = audit_chain_format(&verdict->head);
    const uint64_t later = verdict->lines - verdict->signed_lines - verdict->older_lines;
    json_object_set_new(result, "head", verdict->head.lines ? json_string(head) : json_null());
    json_object_set_new(result, "lines", json_integer((json_int_t)verdict->lines));
    json_object_set_new(result, "signed", json_integer((json_int_t)verdict->signed_lines));
    json_object_set_new(result, "older", json_integer((json_int_t)verdict->older_lines));
    json_object_set_new(result, "unsigned", json_integer((json_int_t)later));
    json_object_set_new(result, "first_unsigned", line_or_null(verdict->first_unsigned));
    json_object_set_new(result, "restarted", json_boolean(verdict->restarted));
}

int operation_audit_verify(struct request *request, struct error *error)
{
    const char *head_text = json_string_value(json_at(request->message, "head"));
    struct audit_chain head;
    const struct audit_pins pins = {.key = json_string_value(json_at(request->message, "key")),
                                    .head = head_text ? &head : NULL};
    if (pins.key && signature_check_public(pins.key, error) < 0)
        return -1;
    if (head_text && audit_chain_parse(head_text, &head, error) < 0)
        return -1;
    struct audit_verdict verdict;
    if (audit_verify(&pins, &request->task, &verdict, error) < 0)
        return -1;
    json_t *result = request->result;
    json_object_set_new(result, "ok", json_boolean(!verdict.fault));
    json_object_set_new(result, "fault", describe_fault(&verdict));
    json_object_set_new(result, "key", *verdict.key ? json_string(verdict.key) : json_null());
    if (!verdict.fault)
        describe_intact(&verdict, result);
    return 0;
}

int operation_audit_restart(struct request *request, struct error *error)
{
    struct audit_verdict verdict;
    if (audit_verify(&(struct audit_pins){0}, &request->task, &verdict, error) < 0)
        return -1;
    AUTO_FREE char *kept =
        audit_restart(json_pack("{so}", "fault", describe_fault(&verdict)), error);
    if (!kept)
        return -1;
    return json_object_set_new(request->result, "kept", json_printable(kept));
}
