/* Which changed files the host is likely to run, or to obey. It touches no file. */
#pragma once

#include <stdbool.h>

struct risk_subject {
    const char *path;        /* below the repo */
    const char *link_target; /* NULL unless it becomes a link */
    bool was_executable, is_executable;
    bool is_removed;
};

/* A short reason, such as "CI runs it", or NULL. */
const char *risks_reason(const struct risk_subject *subject);
