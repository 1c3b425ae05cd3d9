#include "store/workspace_record.h"

#include "common/os/clock.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/home.h"
#include "store/repairable.h"

enum {
    RECORD_VERSION = 1
};

int workspace_record_read(const char *id, json_t **record, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s/" WORKSPACE_RECORD, home_projects(), id);
    json_auto_t *stored = NULL;
    *record = NULL;
    if (repairable_read(path, RECORD_VERSION, &stored, error) < 0)
        return -1;
    if (project_is_id(json_text(stored, "parent")) && *json_text(stored, "workspace"))
        *record = json_incref(stored);
    return 0;
}

int workspace_record_write(const char *folder, const struct project *workspace,
                           const char *snapshot, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, WORKSPACE_RECORD);
    json_auto_t *record =
        json_pack("{ss ss ss ss?}", "parent", workspace->parent, "workspace", workspace->workspace,
                  "created", clock_stamp().text, "from", *snapshot ? snapshot : NULL);
    return json_write_stored(path, RECORD_VERSION, record, error);
}
