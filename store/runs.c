#include "store/runs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/log.h"
#include "common/os/file.h"
#include "common/signing/run_files.h"
#include "common/signing/run_record.h"
#include "common/text.h"
#include "store/audit.h"
#include "store/home.h"
#include "store/news.h"

enum {
    KEPT = 50,
    KEPT_SECONDS = 30 * 86400
};

char *runs_file(const char *id, const char *name)
{
    return text_format("%s/%s%s%s", home_runs(), id, *name ? "/" : "", name);
}

int runs_read(const char *id, json_t **record, struct error *error)
{
    static const char *const required[] = {"project.path", "started", "outcome"};
    *record = NULL;
    if (strlen(id) > NAME_MAX || !text_is_plain(id, "-_"))
        return 0;
    AUTO_FREE char *path = runs_file(id, RUN_RECORD_FILE);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, RUN_RECORD_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return 0;
    if (!text_equal(json_text(stored, "id"), id))
        return error_fail(error, "%s is damaged: it does not have the id of its folder", path);
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!*json_text(stored, required[i]))
            return error_fail(error, "%s is damaged: it has no %s", path, required[i]);
    *record = json_incref(stored);
    return 0;
}

static struct project project_of(const json_t *record)
{
    struct project project = {0};
    project_from_json(json_at(record, "project"), &project);
    return project;
}

static void tell_news(const json_t *record)
{
    const struct project project = project_of(record);
    news_tell(NEWS_RUNS, &project);
}

int runs_write(const char *id, json_t *record, struct error *error)
{
    json_auto_t *before = NULL;
    if (runs_read(id, &before, error) < 0)
        return -1;
    AUTO_FREE char *path = runs_file(id, RUN_RECORD_FILE);
    if (json_write_stored(path, RUN_RECORD_VERSION, record, error) < 0)
        return -1;
    tell_news(record);
    return 0;
}

static void drop_signature(json_t *record)
{
    json_object_del(record, "signer");
    json_object_del(record, "signature");
}

/* With no key the record is still worth keeping, and `yard runs verify` calls it unsigned. */
static void sign(json_t *record)
{
    struct signature_key key;
    struct error error;
    json_object_set_new(record, "version", json_integer(RUN_RECORD_VERSION));
    drop_signature(record);
    if (audit_signing_key(&key, &error) < 0)
        log_line("run %s is not signed: %s", json_text(record, "id"), error.message);
    else
        run_record_sign(record, &key);
}

static void add_digests(json_t *record)
{
    AUTO_FREE char *folder = runs_file(json_text(record, "id"), "");
    AUTO_RUN_FILES struct run_files files = {0};
    struct error error;
    if (run_files_add_folder(&files, folder, &error) < 0)
        log_line("the files in %s are not signed: %s", folder, error.message);
    else
        json_object_set_new(record, "digests", run_files_digests(&files));
}

/* Owns `details`. */
static void tell_audit_log(const json_t *record, const char *event, json_t *details)
{
    const struct project project = project_of(record);
    json_object_set_new(details, "digest", json_string(run_record_digest(record).text));
    audit_record(&project, event, details);
}

int runs_begin(json_t *record, struct error *error)
{
    const char *id = json_text(record, "id");
    sign(record);
    if (runs_write(id, record, error) < 0)
        return -1;
    tell_audit_log(record, "run-begin",
                   json_pack("{ss sO*}", "run", id, "command", json_at(record, "command")));
    return 0;
}

/* The entry comes first. After a crash between the two, the run is ended again, as abandoned. */
static int write_end(json_t *record, struct error *error)
{
    const char *id = json_text(record, "id");
    tell_audit_log(record, "run-end",
                   json_pack("{ss ss sO*}", "run", id, "outcome", json_text(record, "outcome"),
                             "status", json_at(record, "status")));
    return runs_write(id, record, error);
}

int runs_end(json_t *record, struct error *error)
{
    add_digests(record);
    sign(record);
    return write_end(record, error);
}

struct listing {
    const char *path;
    json_t *records;
    struct text_list *problems;
};

static int add_record(void *context, const char *folder, const char *id)
{
    (void)folder;
    const struct listing *listing = context;
    struct error problem;
    json_auto_t *record = NULL;
    if (runs_read(id, &record, &problem) < 0 && listing->problems)
        text_list_add(listing->problems, problem.message);
    if (!record)
        return 0;
    if (listing->path && !text_equal(json_text(record, "project.path"), listing->path))
        return 0;
    size_t position = json_array_size(listing->records);
    while (position && strcmp(json_text(json_array_get(listing->records, position - 1), "started"),
                              json_text(record, "started")) > 0)
        position--;
    return json_array_insert(listing->records, position, record);
}

json_t *runs_list(const char *path, struct text_list *problems)
{
    struct listing listing = {path, json_array(), problems};
    file_each(home_runs(), add_record, &listing);
    return listing.records;
}

char *runs_changes_folder(const json_t *record, struct error *error)
{
    const char *id = json_text(record, "id");
    if (text_equal(json_text(record, "outcome"), "running"))
        error_fail(error, "run %s is still under way, and its changes are kept when it ends", id);
    else if (!json_at(record, "changes"))
        error_fail(error, "run %s was made by an earlier yard, which did not keep changes", id);
    else if (!json_flag(record, "changes.kept"))
        error_fail(error, "the changes of run %s were not kept: %s", id,
                   json_text(record, "changes.reason"));
    else
        return runs_file(id, RUN_CHANGES_FOLDER);
    return NULL;
}

int runs_remove(const char *id, struct error *error)
{
    AUTO_FREE char *folder = runs_file(id, "");
    json_auto_t *record = NULL;
    struct error ignored;
    runs_read(id, &record, &ignored);
    const int result = file_remove_tree(folder, error);
    /* A removal that fails halfway may still have taken the record. */
    if (record)
        tell_news(record);
    return result;
}

bool runs_is_of(const json_t *record, const struct project *project)
{
    return text_equal(json_text(record, "project.path"), project->path) &&
           text_equal(json_text(record, "project.workspace"), project->workspace);
}

void runs_prune(const struct project *project)
{
    json_auto_t *records = runs_list(NULL, NULL);
    size_t newer = 0;
    for (size_t i = json_array_size(records); i-- > 0;) {
        const json_t *record = json_array_get(records, i);
        AUTO_FREE char *file = runs_file(json_text(record, "id"), RUN_RECORD_FILE);
        struct stat facts;
        struct error ignored;
        const bool surplus = runs_is_of(record, project) && ++newer > KEPT;
        const bool old = stat(file, &facts) == 0 && time(NULL) - facts.st_mtime > KEPT_SECONDS;
        if ((surplus || old) && !text_equal(json_text(record, "outcome"), "running"))
            runs_remove(json_text(record, "id"), &ignored);
    }
}

static int remove_if_unrecorded(void *context, const char *folder, const char *id)
{
    (void)context, (void)folder;
    struct error ignored;
    AUTO_FREE char *record = runs_file(id, RUN_RECORD_FILE);
    struct stat facts;
    if (lstat(record, &facts) < 0 && errno == ENOENT)
        runs_remove(id, &ignored);
    return 0;
}

static bool has_own_signature(const json_t *record)
{
    struct signature_key key;
    struct error ignored;
    return run_record_holds(record) && audit_signing_key(&key, &ignored) == 0 &&
           text_equal(json_text(record, "signer"), key.public);
}

/* The record has lain on the disk, so it is signed only if it still is as the run began it. */
static void abandon(json_t *record)
{
    struct error ignored;
    const bool genuine = has_own_signature(record);
    json_object_set_new(record, "outcome", json_string("abandoned"));
    drop_signature(record);
    if (genuine)
        runs_end(record, &ignored);
    else
        write_end(record, &ignored);
}

void runs_close_abandoned(void)
{
    file_each(home_runs(), remove_if_unrecorded, NULL);
    json_auto_t *records = runs_list(NULL, NULL);
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (!text_equal(json_text(record, "outcome"), "running"))
            continue;
        struct error ignored;
        AUTO_FREE char *scratch = runs_file(json_text(record, "id"), "vm");
        AUTO_FREE char *changes = runs_file(json_text(record, "id"), RUN_CHANGES_FOLDER);
        file_remove_tree(scratch, &ignored);
        file_remove_tree(changes, &ignored);
        abandon(record);
    }
}
