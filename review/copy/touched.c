/* copy_touched of copy.h. */
#include <string.h>

#include "common/text.h"
#include "review/baseline/pack.h"
#include "review/copy/copy.h"
#include "review/copy/survey.h"

struct recording {
    int repo;
    int64_t since;
    /* As sets: the touched paths, and the folders that lead to them. */
    json_t *touched, *ways;
    struct manifest *files;
    struct pack *pack;
};

static void add_touched(const struct recording *recording, const char *path)
{
    json_object_set_new_nocheck(recording->touched, path, json_true());
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = text_slice(path, (size_t)(slash - path));
        json_object_set_new_nocheck(recording->ways, folder, json_true());
    }
}

static bool is_touched(const struct recording *recording, const char *path)
{
    AUTO_FREE char *folder = text_copy(path);
    while (!json_object_get(recording->touched, folder)) {
        char *slash = strrchr(folder, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

static int record(const struct recording *recording, const char *path, struct error *error)
{
    AUTO_CONTENT struct content content = {0};
    AUTO_CLOSE int fd = content_open(recording->repo, path, &content);
    struct manifest_entry *entry = manifest_add(recording->files, path, MANIFEST_UNKNOWN);
    if (!content_is_present(&content))
        return 0;
    const int result = content.kind == CONTENT_FILE ? content_load_if_short(fd, &content) : 0;
    struct stat after;
    if (result < 0 || fstat(fd, &after) < 0)
        return error_errno(error, "cannot read %s", path);
    if (content_change_time(&after) > recording->since)
        return 0;
    return pack_record(recording->pack, entry, &content, error);
}

static enum walk_step visit(void *context, const struct walk_entry *entry, struct error *error)
{
    const struct recording *recording = context;
    const bool touched = is_touched(recording, entry->path);
    if (S_ISDIR(entry->facts.st_mode))
        return touched || json_object_get(recording->ways, entry->path) ? WALK_ENTER : WALK_NEXT;
    return touched && record(recording, entry->path, error) < 0 ? WALK_FAIL : WALK_NEXT;
}

json_t *copy_touched(const struct review_request *request, struct error *error)
{
    if (!request->since) {
        error_record(error, ERROR_USAGE, "`since` must be the time at which the run began");
        return NULL;
    }
    AUTO_CLOSE int repo = review_request_open(request->repo, "repo", error);
    AUTO_PACK struct pack pack = {.fd = -1};
    if (repo < 0 || pack_open(request->baseline, &pack, error) < 0)
        return NULL;
    AUTO_MANIFEST struct manifest files = {0};
    json_auto_t *touched = json_object();
    json_auto_t *ways = json_object();
    struct recording recording = {repo, request->since, touched, ways, &files, &pack};
    for (size_t i = 0; i < request->touched.count; i++)
        add_touched(&recording, request->touched.items[i]);
    const struct survey_visitor visitor = {.found = visit, .context = &recording};
    if (survey_repo(repo, &request->hide, &visitor, error) < 0 || pack_sync(&pack, error) < 0)
        return NULL;
    if (manifest_write(request->baseline, &files, error) < 0)
        return NULL;
    return json_pack("{sI}", "files", (json_int_t)files.count);
}
