#include "review/journal/staging.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "model/share_rules.h"
#include "review/journal/entry.h"
#include "review/journal/failure.h"

#define IGNORE_FILE ".gitignore"

struct journal_slot journal_slot(size_t step)
{
    struct journal_slot slot;
    snprintf(slot.name, sizeof(slot.name), "%zu", step);
    return slot;
}

static char *folder_name(const struct journal_record *record)
{
    return text_format(SHARE_STAGING_PREFIX "%s", record->token);
}

int journal_staging_open(int repo, const struct journal_record *record, struct error *error)
{
    AUTO_FREE char *name = folder_name(record);
    if (mkdirat(repo, name, 0700) < 0 && errno != EEXIST)
        return error_errno(error, "cannot write to the repo");
    const int staging = system_open_beneath(repo, name, O_RDONLY | O_DIRECTORY);
    return staging < 0 ? journal_fail_errno(error, "open", name) : staging;
}

bool journal_staging_is_intact(int staging)
{
    return faccessat(staging, IGNORE_FILE, F_OK, 0) == 0;
}

static int hide_from_git(int staging, struct error *error)
{
    AUTO_CLOSE int fd = openat(staging, IGNORE_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || io_write(fd, "*\n", 2) < 0)
        return error_errno(error, "cannot write to the repo");
    return 0;
}

static int save(int repo, const struct journal_step *step, const char *copy, struct error *error)
{
    struct journal_entry found;
    AUTO_CLOSE int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || journal_entry_find(repo, step->path, fd, &found) < 0)
        return journal_fail_errno(error, "keep a copy of", step->path);
    if (!journal_entry_is(&found, &step->before))
        return journal_fail(error, step->path, "has just changed");
    return 0;
}

int journal_staging_fill(int repo, int staging, const struct journal_record *record,
                         const char *saved, struct error *error)
{
    if (hide_from_git(staging, error) < 0)
        return -1;
    for (size_t i = 0; i < record->count; i++) {
        const struct journal_step *step = &record->steps[i];
        if (journal_step_is_folder(step))
            continue;
        AUTO_FREE char *copy = text_format("%s/%zu", saved, i);
        if (step->before.kind != JOURNAL_ABSENT && save(repo, step, copy, error) < 0)
            return -1;
        if (step->after.kind != JOURNAL_ABSENT &&
            journal_entry_make(staging, journal_slot(i).name, &step->after, step->source) < 0)
            return journal_fail_errno(error, "write", step->path);
    }
    return 0;
}

static int keep(int repo, int staging, const struct journal_record *record, size_t index,
                struct text_list *notices, struct error *error)
{
    AUTO_FREE char *name = text_format("yard-kept-%s-%zu", record->token, index);
    AUTO_FREE char *path = escape_terminal(record->steps[index].path, ESCAPE_ONE_LINE);
    if (system_rename_to_free(staging, journal_slot(index).name, repo, name) < 0)
        return journal_fail_errno(error, "write", name);
    text_list_add_format(notices, "%s was edited while yard wrote it; its other version is in %s",
                         path, name);
    return 0;
}

static bool is_spare(int staging, const struct journal_step *step, size_t index,
                     enum journal_sweep sweep)
{
    struct journal_entry found;
    if (sweep == JOURNAL_SWEEP_ALL)
        return true;
    if (journal_entry_read(staging, journal_slot(index).name, -1, &found) < 0 || found.has_writer)
        return false;
    return !journal_entry_exists(&found) ||
           journal_entry_is(&found, sweep == JOURNAL_SWEEP_BEFORE ? &step->before : &step->after);
}

int journal_staging_sweep(int repo, const struct journal_record *record, enum journal_sweep sweep,
                          struct text_list *notices, struct error *error)
{
    AUTO_FREE char *name = folder_name(record);
    AUTO_CLOSE int staging = system_open_beneath(repo, name, O_RDONLY | O_DIRECTORY);
    if (staging < 0)
        return journal_entry_has_no_way() ? 0 : journal_fail_errno(error, "open", name);
    for (size_t i = 0; i < record->count; i++) {
        if (is_spare(staging, &record->steps[i], i, sweep))
            unlinkat(staging, journal_slot(i).name, 0);
        else if (keep(repo, staging, record, i, notices, error) < 0)
            return -1;
    }
    unlinkat(staging, IGNORE_FILE, 0);
    if (unlinkat(repo, name, AT_REMOVEDIR) < 0)
        text_list_add_format(notices, "yard could not remove its folder %s from the repo", name);
    return 0;
}
