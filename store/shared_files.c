#include "store/shared_files.h"

#include <sys/stat.h>

#include "store/project.h"

#define RECORD "shared-files.json"

enum {
    RECORD_VERSION = 1
};

/* The file server holds the old one mounted, so no new one gets its number. */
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
        json_object_set_new(files, shares->items[i].path,
                            identity_of(share_source(&shares->items[i])));
    AUTO_FREE char *path = project_file(project, RECORD);
    json_auto_t *earlier = NULL;
    struct error ignored;
    json_read_stored(path, RECORD_VERSION, &earlier, &ignored);
    /* Writing it would make every start wait for the disk. */
    if (json_equal(json_at(earlier, "files"), files))
        return 0;
    json_auto_t *record = json_pack("{sO}", "files", files);
    return json_write_stored(path, RECORD_VERSION, record, error);
}

static bool is_replaced(const struct project *project, const struct share *share)
{
    AUTO_FREE char *path = project_file(project, RECORD);
    json_auto_t *record = NULL;
    struct error ignored;
    json_read_stored(path, RECORD_VERSION, &record, &ignored);
    const json_t *noted = json_object_get(json_at(record, "files"), share->path);
    json_auto_t *present = identity_of(share_source(share));
    return noted && !json_equal(noted, present);
}

#define FOLDER_IS_GONE                                                                             \
    "%s was moved, deleted or made anew on the host, and the VM still has the old folder"

void shared_files_warn(const struct project *project, const struct share *share,
                       struct text_list *warnings)
{
    if (!is_replaced(project, share))
        return;
    if (share->is_file)
        text_list_add_format(warnings,
                             "%s was replaced or deleted on the host, and the VM still has the "
                             "old file until `yard restart`",
                             share->path);
    else
        text_list_add_format(warnings, FOLDER_IS_GONE ", which it cannot change; run `yard up`",
                             share->path);
}

int shared_files_check_folders(const struct project *project, const struct share_list *shares,
                               struct error *error)
{
    for (size_t i = 0; i < shares->count; i++) {
        if (shares->items[i].is_file || !is_replaced(project, &shares->items[i]))
            continue;
        error_fail(error, FOLDER_IS_GONE, shares->items[i].path);
        return error_hint(error, "run `yard up`, which starts the VM again on the new one");
    }
    return 0;
}

void shared_files_warn_all(const struct project *project, const struct share_list *shares,
                           struct text_list *warnings)
{
    for (size_t i = 0; i < shares->count; i++)
        shared_files_warn(project, &shares->items[i], warnings);
}
