/* How much of the user's authority a client has. A scope never changes once it is made. */
#pragma once

#include "store/project.h"

enum permission {
    PERMISSION_READ,
    PERMISSION_POWER,
    PERMISSION_EXEC,
    PERMISSION_POLICY,
    PERMISSION_DATA,
    PERMISSION_ADMIN,
    PERMISSION_OWNER, /* only yardd's own socket has it; it cannot be given */
};

struct scope {
    bool may[PERMISSION_OWNER + 1];
    char project[PROJECT_ID_LENGTH + 1]; /* the one project that it reaches; empty for all */
    char name[PROJECT_ID_LENGTH + 1];    /* tells one scope from another; empty for the owner's */
    bool workspaces_only;                /* it runs no command in a project's own VM */
    json_t *settings;                    /* its maker's, used in place of a client's; may be NULL */
};

const char *scope_permission_name(enum permission permission);
/* Adds the permission with that name, if it is one that can be given. */
int scope_permit(struct scope *scope, const char *name, struct error *error);

/* Each gives a scope that shares nothing with another, so it can go to another thread. */
struct scope *scope_of_owner(void);
struct scope *scope_copy(const struct scope *scope);
void scope_free(struct scope *scope);
/* A scope of one project takes in that project's workspaces. */
bool scope_reaches(const struct scope *scope, const struct project *project);
