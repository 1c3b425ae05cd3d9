#include "cli/ui/permitted.h"

#include "common/text.h"

enum {
    FIELD_LIMIT = 7
};

struct permitted {
    const char *operation;
    const char *fields[FIELD_LIMIT];
};

/* None takes `folder`, which could make a project, or `settings`, which choose programs to run. */
static const struct permitted table[] = {
    {"daemon", {0}},
    {"subscribe", {"all", "topics", "runs"}},
    {"ls", {0}},
    {"status", {"id"}},
    {"up", {"id", "restart"}},
    {"down", {"id"}},
    {"sleep", {"id"}},
    {"rm", {"id", "force"}},
    {"containers", {"id"}},
    {"logs", {"id", "container", "tail"}},
    {"snapshot", {"id", "action", "name"}},
    {"trust", {"id", "approve"}},
    {"net", {"id", "all"}},
    {"grant", {"id", "rules", "allow", "seconds"}},
    {"revoke", {"id", "rules"}},
    {"approvals", {0}},
    {"decide", {"approval", "allow", "seconds"}},
    {"runs", {"all", "run", "remove", "output", "verify"}},
    {"audit", {"id", "all", "count", "before", "event"}},
    {"audit-verify", {0}},
    {"changes", {"id", "action", "run", "paths", "exact", "patch", "digest"}},
};

static bool takes(const struct permitted *row, const char *field)
{
    for (size_t i = 0; i < FIELD_LIMIT; i++)
        if (text_equal(row->fields[i], field))
            return true;
    return false;
}

static int check_fields(const struct permitted *row, const json_t *request, struct error *error)
{
    const char *field;
    json_t *value;
    json_object_foreach ((json_t *)request, field, value)
        if (!text_equal(field, "op") && !takes(row, field))
            return error_set(error, ERROR_FORBIDDEN, "the page may not send the field \"%s\"",
                             field);
    /* Otherwise yardd would take the folder in which `yard ui` was started. */
    const bool needs_project = takes(row, "id") || takes(row, "all");
    if (needs_project && !*json_text(request, "id") && !json_flag(request, "all"))
        return error_set(error, ERROR_USAGE, "the request must name a project, or all of them");
    return 0;
}

int permitted_check(const json_t *request, struct error *error)
{
    if (!json_is_object(request))
        return error_set(error, ERROR_PROTOCOL, "the request is not a JSON object");
    const char *operation = json_text(request, "op");
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (text_equal(table[i].operation, operation))
            return check_fields(&table[i], request, error);
    return error_set(error, ERROR_FORBIDDEN, "the page may not ask for \"%s\"", operation);
}
