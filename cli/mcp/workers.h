/* The calls that are under way, each on a thread of its own. Only the main thread calls this. */
#pragma once

#include "cli/mcp/tool.h"
#include "cli/mcp/wire.h"

struct work {
    const struct tool *tool;
    json_t *id;
    json_t *arguments, *progress_token; /* each may be NULL */
    bool is_stateless;
    struct wire_reply *reply; /* gets the response, unless the call is cancelled */
};

/* Copies the JSON values, and holds the reply. It fails if too many calls are under way. */
int workers_start(const struct work *work, struct error *error);
bool workers_has(const json_t *id);
/* Does nothing if no such call is under way. */
void workers_cancel(const json_t *id);
/* Cancels all calls, and blocks until they have ended. */
void workers_finish(void);
