/* The newest entries of the audit log, as they stand there. Nothing is verified. */
#pragma once

#include "store/project.h"

struct audit_query {
    const struct project *project; /* NULL for every line */
    const char *event;             /* NULL or "" for every kind */
    size_t count;                  /* 1 or more */
    uint64_t before;               /* only lines before this one; 0 for no bound */
};

/*
 * Gives them oldest first, each with its place in `line`, or NULL. `more` says whether there are
 * earlier ones. A line that is no JSON object has the event "unreadable". Blocks.
 */
json_t *audit_list(const struct audit_query *query, bool *more, struct error *error);
