#include "cli/shell/changes.h"

#include <stdlib.h>

#include "common/logins.h"
#include "common/os/path.h"
#include "common/text.h"
#include "model/client_variables.h"
#include "model/project.h"

/* By its form, since it may come from an older yard or from another state folder. */
static bool is_yards_socket(const char *address)
{
    if (!address || !text_starts(address, "unix://") || !text_ends(address, "/podman.sock"))
        return false;
    AUTO_FREE char *folder = path_parent(address);
    return project_is_id(path_name(folder)) || text_equal(address, DEAD_SOCKET);
}

static bool points_at_yard(void)
{
    return is_yards_socket(getenv("DOCKER_HOST")) || is_yards_socket(getenv("CONTAINER_HOST"));
}

static bool is_yards_value(const struct client_variable *variable, const char *value)
{
    switch (variable->kind) {
    case VARIABLE_SOCKET:
        return is_yards_socket(value);
    case VARIABLE_CLASSIC_BUILD:
    case VARIABLE_CONSTANT:
        return text_equal(value, variable->value) && points_at_yard();
    case VARIABLE_LOGINS_FOLDER:
    case VARIABLE_LOGINS_FILE:
        return logins_is_projects(value);
    case VARIABLE_RIVAL:
        /* Where it cannot be unset, it is emptied. */
        return !*value;
    }
    return false;
}

static char *keeper_name(const struct client_variable *variable)
{
    return text_format(OWN_VALUE_PREFIX "%s", variable->name);
}

/* NULL if the user has none. */
static const char *own_value(const struct client_variable *variable)
{
    const char *present = getenv(variable->name);
    if (present && !is_yards_value(variable, present))
        return present;
    AUTO_FREE char *keeper = keeper_name(variable);
    return getenv(keeper);
}

/* A user's value need not be UTF-8. */
static void put(json_t *changes, const char *name, const char *value)
{
    json_object_set_new(changes, name, value ? json_string_nocheck(value) : json_null());
}

static void put_if_different(json_t *changes, const char *name, const char *value)
{
    const char *present = getenv(name);
    if ((present || value) && !text_equal(present, value))
        put(changes, name, value);
}

static void enter_one(json_t *changes, const struct client_variable *variable, const char *yards,
                      enum changes_memory memory)
{
    const char *own = own_value(variable);
    const bool is_displaced = yards || variable->kind == VARIABLE_RIVAL;
    if (yards)
        put(changes, variable->name, yards);
    else
        put_if_different(changes, variable->name, is_displaced ? NULL : own);
    if (memory == CHANGES_FORGET)
        return;
    /* One that happens to equal yard's would later be taken for yard's. */
    const bool needs_keeping = is_displaced || text_equal(own, variable->value);
    AUTO_FREE char *keeper = keeper_name(variable);
    put_if_different(changes, keeper, needs_keeping ? own : NULL);
}

json_t *changes_to_enter(const json_t *variables, enum changes_memory memory)
{
    json_t *changes = json_deep_copy(variables);
    for (const struct client_variable *variable = client_variables; variable->name; variable++) {
        const char *yards = json_string_value(json_object_get(variables, variable->name));
        /* yardd does not know what the user had before, so its nulls are decided afresh. */
        if (!yards)
            json_object_del(changes, variable->name);
        enter_one(changes, variable, yards, memory);
    }
    return changes;
}

json_t *changes_to_leave(void)
{
    json_t *changes = json_object();
    for (const struct client_variable *variable = client_variables; variable->name; variable++) {
        AUTO_FREE char *keeper = keeper_name(variable);
        if (variable->kind == VARIABLE_RIVAL)
            put_if_different(changes, variable->name, own_value(variable));
        else
            put(changes, variable->name, own_value(variable));
        put_if_different(changes, keeper, NULL);
    }
    return changes;
}

bool changes_is_rival(const char *name)
{
    for (const struct client_variable *variable = client_variables; variable->name; variable++)
        if (text_equal(variable->name, name))
            return variable->kind == VARIABLE_RIVAL;
    return false;
}
