#include "store/grants.h"

#include "common/os/clock.h"

#define GRANTS_FILE "grants.json"

enum {
    GRANTS_VERSION = 1
};

static int read_all(const char *path, struct grant_list *grants, struct error *error)
{
    json_auto_t *stored = NULL;
    if (json_read_stored(path, GRANTS_VERSION, &stored, error) < 0)
        return -1;
    if (stored && grant_list_from_json(json_at(stored, "grants"), grants, error) < 0)
        return error_wrap(error, "%s is damaged", path);
    return 0;
}

int grants_read(const struct project *project, struct grant_list *grants, struct error *error)
{
    AUTO_FREE char *path = project_owners_file(project, GRANTS_FILE);
    if (read_all(path, grants, error) < 0) {
        grant_list_free(grants);
        return error_hint(
            error, "remove that file, and repeat your `yard allow` and `yard deny` commands");
    }
    grant_list_expire(grants, clock_wall());
    return 0;
}

int grants_write(const struct project *project, const struct grant_list *grants,
                 struct error *error)
{
    AUTO_FREE char *path = project_owners_file(project, GRANTS_FILE);
    json_auto_t *stored = json_pack("{so}", "grants", grant_list_to_json(grants));
    return json_write_stored(path, GRANTS_VERSION, stored, error);
}
