#include "daemon/control/request/scope.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/text.h"

static const char *const permission_names[] = {
    [PERMISSION_READ] = "read",     [PERMISSION_POWER] = "power", [PERMISSION_EXEC] = "exec",
    [PERMISSION_POLICY] = "policy", [PERMISSION_DATA] = "data",   [PERMISSION_ADMIN] = "admin",
    [PERMISSION_OWNER] = "owner",
};

const char *scope_permission_name(enum permission permission)
{
    return permission_names[permission];
}

int scope_permit(struct scope *scope, const char *name, struct error *error)
{
    AUTO_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < PERMISSION_OWNER; i++) {
        if (text_equal(name, permission_names[i])) {
            scope->may[i] = true;
            return 0;
        }
        buffer_printf(&known, "%s%s", i ? ", " : "", permission_names[i]);
    }
    error_set(error, ERROR_USAGE, "\"%s\" is not a permission that can be given", name);
    return error_hint(error, "the permissions are %s", buffer_text(&known));
}

struct scope *scope_of_owner(void)
{
    struct scope *scope = memory_new(sizeof(*scope));
    for (size_t i = 0; i < COUNT_OF(scope->may); i++)
        scope->may[i] = true;
    return scope;
}

struct scope *scope_copy(const struct scope *scope)
{
    struct scope *copy = memory_new(sizeof(*copy));
    *copy = *scope;
    copy->settings = json_deep_copy(scope->settings);
    return copy;
}

void scope_free(struct scope *scope)
{
    json_decref(scope->settings);
    free(scope);
}

bool scope_reaches(const struct scope *scope, const struct project *project)
{
    return !*scope->project || text_equal(scope->project, project->id) ||
           text_equal(scope->project, project->parent);
}
