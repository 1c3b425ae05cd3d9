#include "store/shared_files.h"

#include <sys/stat.h>

#include "common/text.h"
#include "store/project.h"

#define RECORD "shared-files.json"

enum {
    RECORD_VERSION = 1
};

/* The file server holds the old file open, so no new one gets its number. */
static json_t *identity_of(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) < 0)
        return json_null();
    return json_sprintf("%ju:%ju", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino);
}

int shared_files_note(const struct project *project, const struct share_list *shares,
                      struct error *error)
{
    json_auto_t *files = json_object();
    for (size_t i = 0; i < shares->count; i++)
        if (shares->items[i].is_file)
            json_object_set_new(files, shares->items[i].path, identity_of(shares->items[i].path));
    if (json_object_size(files) == 0)
        return 0;
    AUTO_FREE char *path = project_file(project, RECORD);
    json_auto_t *record = json_pack("{sO}", "files", files);
    return json_write_stored(path, RECORD_VERSION, record, error);
}

void shared_files_warn(const struct project *project, const struct share *share,
                       struct text_list *warnings)
{
    if (!share->is_file)
        return;
    AUTO_FREE char *path = project_file(project, RECORD);
    json_auto_t *record = NULL;
    struct error ignored;
    json_read_stored(path, RECORD_VERSION, &record, &ignored);
    const json_t *noted = json_object_get(json_at(record, "files"), share->path);
    json_auto_t *present = identity_of(share->path);
    if (noted && !json_equal(noted, present))
        text_list_add_format(warnings,
                             "%s was replaced or deleted on the host, and the VM still has the "
                             "old file until `yard restart`",
                             share->path);
}

void shared_files_warn_all(const struct project *project, const struct share_list *shares,
                           struct text_list *warnings)
{
    for (size_t i = 0; i < shares->count; i++)
        shared_files_warn(project, &shares->items[i], warnings);
}
