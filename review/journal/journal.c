/*
 * The record of an apply is one file, whose name is the phase. So a phase ends with a rename,
 * which needs no room on the disk, and all that it wrote is synced before that.
 *
 *   staging   New versions and copies of the old are written. Nothing has moved.
 *   moving    The steps are taken. A failure or a crash takes them back.
 *   undone    They have been taken back. What was staged is deleted.
 *   done      They have all been taken. The manifest moves, and the old versions are deleted.
 *
 * `settle` leads from any phase to the end, both after a crash and in the ordinary course. An undo
 * is an apply of the reverse steps.
 */
#include "review/journal/journal.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "review/journal/moves.h"
#include "review/journal/plan.h"
#include "review/journal/staging.h"

#define NEXT_MANIFEST "manifest.next"
#define UNDO "undo"
#define NEXT_UNDO "undo.next"
#define UNDO_RECORD "record"

enum phase {
    PHASE_STAGING,
    PHASE_MOVING,
    PHASE_UNDONE,
    PHASE_DONE,
    PHASE_NONE,
};

static const char *const phase_names[] = {[PHASE_STAGING] = "staging",
                                          [PHASE_MOVING] = "moving",
                                          [PHASE_UNDONE] = "undone",
                                          [PHASE_DONE] = "done",
                                          [PHASE_NONE] = "draft"};

struct journal {
    int repo, lock;
    char *folder;
    struct text_list *notices;
};

static char *phase_file(const struct journal *journal, enum phase phase)
{
    return path_join(journal->folder, phase_names[phase]);
}

static enum phase find_phase(const struct journal *journal)
{
    for (enum phase phase = PHASE_STAGING; phase < PHASE_NONE; phase++) {
        AUTO_FREE char *path = phase_file(journal, phase);
        if (file_exists(path))
            return phase;
    }
    return PHASE_NONE;
}

static int enter_phase(const struct journal *journal, enum phase from, enum phase to,
                       struct error *error)
{
    AUTO_FREE char *old = phase_file(journal, from);
    AUTO_FREE char *new = phase_file(journal, to);
    return file_commit(old, new, error);
}

static int sync_repo(const struct journal *journal, struct error *error)
{
    return system_sync_file_system(journal->repo) < 0 ? error_errno(error, "cannot write the repo")
                                                      : 0;
}

static int write_file(const char *folder, const char *name, const struct buffer *content,
                      struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || io_write(fd, content->data, content->length) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

static int read_manifest(const char *folder, struct buffer *into, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, JOURNAL_MANIFEST);
    return file_read(path, GIB, into, error);
}

static int remove_below(const char *folder, const char *name, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    return file_remove_tree(path, error);
}

static int roll_back(const struct journal *journal, const struct journal_record *record,
                     struct error *error)
{
    AUTO_FREE char *saved = path_join(record->baseline, NEXT_UNDO);
    AUTO_CLOSE int staging = journal_staging_open(journal->repo, record, error);
    if (staging < 0)
        return -1;
    if (journal_moves_take_back(journal->repo, staging, record, saved, error) < 0)
        return -1;
    if (sync_repo(journal, error) < 0)
        return -1;
    return enter_phase(journal, PHASE_MOVING, PHASE_UNDONE, error);
}

static int move_baseline(const struct journal_record *record, struct error *error)
{
    AUTO_FREE char *manifest = path_join(record->baseline, JOURNAL_MANIFEST);
    AUTO_FREE char *next_manifest = path_join(record->baseline, NEXT_MANIFEST);
    AUTO_FREE char *undo = path_join(record->baseline, UNDO);
    AUTO_FREE char *next_undo = path_join(record->baseline, NEXT_UNDO);
    if (file_exists(next_manifest) && file_commit(next_manifest, manifest, error) < 0)
        return -1;
    if (!file_exists(next_undo))
        return 0;
    if (file_remove_tree(undo, error) < 0)
        return -1;
    return record->is_undo ? 0 : file_commit(next_undo, undo, error);
}

static int clean_up(const struct journal *journal, const struct journal_record *record,
                    enum phase phase, struct error *error)
{
    static const enum journal_sweep sweeps[] = {[PHASE_STAGING] = JOURNAL_SWEEP_ALL,
                                                [PHASE_UNDONE] = JOURNAL_SWEEP_AFTER,
                                                [PHASE_DONE] = JOURNAL_SWEEP_BEFORE};
    if (journal_staging_sweep(journal->repo, record, sweeps[phase], journal->notices, error) < 0)
        return -1;
    if (remove_below(record->baseline, NEXT_MANIFEST, error) < 0)
        return -1;
    if (remove_below(record->baseline, NEXT_UNDO, error) < 0)
        return -1;
    if (sync_repo(journal, error) < 0)
        return -1;
    return remove_below(journal->folder, phase_names[phase], error);
}

static int settle(const struct journal *journal, const struct journal_record *record,
                  enum phase phase, struct error *error)
{
    if (phase == PHASE_NONE)
        return remove_below(journal->folder, phase_names[phase], error);
    if (phase == PHASE_MOVING) {
        if (roll_back(journal, record, error) < 0)
            return -1;
        phase = PHASE_UNDONE;
    }
    if (phase == PHASE_DONE && move_baseline(record, error) < 0)
        return -1;
    return clean_up(journal, record, phase, error);
}

static int recover(const struct journal *journal, struct error *error)
{
    const enum phase phase = find_phase(journal);
    if (phase == PHASE_NONE)
        return settle(journal, NULL, phase, error);
    AUTO_FREE char *path = phase_file(journal, phase);
    AUTO_RECORD struct journal_record record = {0};
    if (journal_record_read(path, &record, error) < 0 || settle(journal, &record, phase, error) < 0)
        return error_wrap(error, "an earlier apply or undo was broken off, and cannot be settled");
    text_list_add_format(journal->notices, "an %s was broken off, and has now been %s",
                         record.is_undo ? "undo" : "apply",
                         phase == PHASE_DONE ? "finished" : "rolled back");
    return 0;
}

static int acquire(struct journal *journal, const char *repo, struct error *error)
{
    AUTO_FREE char *lock = path_join(journal->folder, "lock");
    journal->repo = open(repo, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->repo < 0)
        return error_errno(error, "cannot open %s", repo);
    if (file_make_folders(journal->folder, 0700, error) < 0)
        return -1;
    journal->lock = file_lock(lock, NULL, NULL, error);
    return journal->lock < 0 ? -1 : 0;
}

struct journal *journal_open(const char *repo, const char *folder, struct text_list *notices,
                             struct error *error)
{
    struct journal *journal = memory_new(sizeof(*journal));
    *journal = (struct journal){-1, -1, text_copy(folder), notices};
    if (acquire(journal, repo, error) < 0 || recover(journal, error) < 0)
        journal_close_at(&journal);
    return journal;
}

void journal_close_at(struct journal **journal)
{
    if (!*journal)
        return;
    memory_close_at(&(*journal)->repo);
    memory_close_at(&(*journal)->lock);
    free((*journal)->folder);
    free(*journal);
    *journal = NULL;
}

/* Writes all that the baseline will need, so that its move takes only renames. */
static int stage_baseline(const struct journal_record *record, const struct buffer *stored,
                          const struct buffer *manifest, struct error *error)
{
    AUTO_FREE char *saved = path_join(record->baseline, NEXT_UNDO);
    AUTO_BUFFER struct buffer old_manifest = {0};
    if (read_manifest(record->baseline, &old_manifest, error) < 0)
        return -1;
    if (file_remove_tree(saved, error) < 0 || file_make_folders(saved, 0700, error) < 0)
        return -1;
    if (write_file(saved, JOURNAL_MANIFEST, &old_manifest, error) < 0)
        return -1;
    if (write_file(saved, UNDO_RECORD, stored, error) < 0)
        return -1;
    return write_file(record->baseline, NEXT_MANIFEST, manifest, error);
}

static int sync_baseline(const struct journal_record *record, struct error *error)
{
    AUTO_CLOSE int fd = open(record->baseline, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || system_sync_file_system(fd) < 0)
        return error_errno(error, "cannot write %s", record->baseline);
    return 0;
}

static int advance(const struct journal *journal, const struct journal_record *record,
                   const struct buffer *manifest, struct error *error)
{
    AUTO_FREE char *saved = path_join(record->baseline, NEXT_UNDO);
    AUTO_BUFFER struct buffer stored = {0};
    journal_record_put(record, &stored);
    if (write_file(journal->folder, phase_names[PHASE_NONE], &stored, error) < 0)
        return -1;
    if (enter_phase(journal, PHASE_NONE, PHASE_STAGING, error) < 0)
        return -1;

    if (stage_baseline(record, &stored, manifest, error) < 0)
        return -1;
    AUTO_CLOSE int staging = journal_staging_open(journal->repo, record, error);
    if (staging < 0 || journal_staging_fill(journal->repo, staging, record, saved, error) < 0)
        return -1;
    if (sync_baseline(record, error) < 0 || sync_repo(journal, error) < 0)
        return -1;
    if (enter_phase(journal, PHASE_STAGING, PHASE_MOVING, error) < 0)
        return -1;

    if (journal_moves_take(journal->repo, staging, record, error) < 0)
        return -1;
    if (sync_repo(journal, error) < 0)
        return -1;
    return enter_phase(journal, PHASE_MOVING, PHASE_DONE, error);
}

static int fail_unchanged(struct error *error)
{
    return error_hint(error, "nothing in the repo was changed");
}

static int carry_out(const struct journal *journal, const struct journal_record *record,
                     const struct buffer *manifest, struct error *error)
{
    /* The phase that it reached says how it went. */
    advance(journal, record, manifest, error);
    const enum phase phase = find_phase(journal);
    struct error late;
    if (settle(journal, record, phase, &late) == 0)
        return phase == PHASE_DONE ? 0 : fail_unchanged(error);
    if (phase != PHASE_DONE)
        return error_hint(error, "the next diff or apply rolls it back; for now, %s", late.message);
    text_list_add_format(journal->notices, "the next diff or apply cleans up; for now, %s",
                         late.message);
    return 0;
}

static struct journal_record record_new(const char *baseline)
{
    return (struct journal_record){.baseline = text_copy(baseline),
                                   .token = text_copy(digest_random(8).text)};
}

int journal_apply(struct journal *journal, const char *baseline, const struct journal_edit *edits,
                  size_t count, const struct buffer *manifest, struct error *error)
{
    /* The last apply that wrote something remains the one to undo. */
    if (count == 0) {
        AUTO_FREE char *path = path_join(baseline, JOURNAL_MANIFEST);
        return file_replace(path, manifest->data, manifest->length, error);
    }
    AUTO_RECORD struct journal_record record = record_new(baseline);
    if (journal_plan_apply(journal->repo, edits, count, &record, error) < 0)
        return fail_unchanged(error);
    return carry_out(journal, &record, manifest, error);
}

int journal_undo(struct journal *journal, const char *baseline, struct text_list *paths,
                 struct error *error)
{
    AUTO_FREE char *saved = path_join(baseline, UNDO);
    AUTO_FREE char *path = path_join(saved, UNDO_RECORD);
    AUTO_RECORD struct journal_record applied = {0};
    AUTO_BUFFER struct buffer manifest = {0};
    if (!file_exists(path))
        return error_fail(error, "there is no apply to undo");
    if (journal_record_read(path, &applied, error) < 0)
        return -1;
    if (read_manifest(saved, &manifest, error) < 0)
        return -1;

    AUTO_RECORD struct journal_record record = record_new(baseline);
    record.is_undo = true;
    if (journal_plan_undo(journal->repo, &applied, saved, &record, error) < 0)
        return fail_unchanged(error);
    if (carry_out(journal, &record, &manifest, error) < 0)
        return -1;
    for (size_t i = 0; i < record.count; i++) {
        AUTO_FREE char *shown = escape_terminal(record.steps[i].path, ESCAPE_ONE_LINE);
        if (!journal_step_is_folder(&record.steps[i]))
            text_list_add(paths, shown);
    }
    return 0;
}
