/*
 * A check before a write would leave a gap in which an edit is overwritten. So a step first moves
 * the old version into its slot, where nobody opens it any more, and checks it there.
 */
#include "review/journal/moves.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/os/path.h"
#include "common/os/system.h"
#include "review/journal/entry.h"
#include "review/journal/failure.h"
#include "review/journal/staging.h"

/* The two places of a step. */
struct move {
    const struct journal_step *step;
    int parent, staging;
    const char *name;
    struct journal_slot slot;
};

static bool is_taken(void)
{
    return errno == EEXIST || errno == ENOTEMPTY;
}

/* A folder that has content stays, and one that exists will do. */
static int set_folder(const struct move *move, const struct journal_state *state)
{
    if (state->kind == JOURNAL_FOLDER)
        return mkdirat(move->parent, move->name, state->mode) < 0 && !is_taken() ? -1 : 0;
    unlinkat(move->parent, move->name, AT_REMOVEDIR);
    return 0;
}

static int swap(const struct move *move, const struct journal_state *from,
                const struct journal_state *to)
{
    if (from->kind == JOURNAL_ABSENT)
        return system_rename_to_free(move->staging, move->slot.name, move->parent, move->name);
    if (to->kind == JOURNAL_ABSENT)
        return system_rename_to_free(move->parent, move->name, move->staging, move->slot.name);
    return system_exchange(move->staging, move->slot.name, move->parent, move->name);
}

static int fail_to_write(const char *path, struct error *error)
{
    if (is_taken())
        return journal_fail(error, path, "is taken by a new file, or by a folder with content");
    if (journal_entry_has_no_way())
        return journal_fail(error, path, "has just changed");
    if (errno == EINVAL)
        return journal_fail(error, path, "cannot be put in place in one step on this file system");
    return journal_fail_errno(error, "write", path);
}

static int take(const struct move *move, struct error *error)
{
    const struct journal_step *step = move->step;
    struct journal_entry displaced;
    if (journal_step_is_folder(step))
        return set_folder(move, &step->after) < 0 ? fail_to_write(step->path, error) : 0;
    if (swap(move, &step->before, &step->after) < 0)
        return fail_to_write(step->path, error);
    if (journal_entry_read(move->staging, move->slot.name, -1, &displaced) < 0)
        return journal_fail_errno(error, "read", step->path);
    if (displaced.has_writer)
        return journal_fail(error, step->path, "is open for writing in another program");
    if (!journal_entry_is(&displaced, &step->before))
        return journal_fail(error, step->path, "has just changed");
    return 0;
}

int journal_moves_take(int repo, int staging, const struct journal_record *record,
                       struct error *error)
{
    for (size_t i = 0; i < record->count; i++) {
        const struct journal_step *step = &record->steps[i];
        AUTO_CLOSE int parent = journal_entry_open_parent(repo, step->path);
        if (parent < 0)
            return fail_to_write(step->path, error);
        const struct move move = {step, parent, staging, path_name(step->path), journal_slot(i)};
        if (take(&move, error) < 0)
            return -1;
    }
    return 0;
}

/* For when the staging folder was deleted after a crash. */
static int refill(const struct move *move, const char *saved)
{
    static const char draft[] = "draft";
    AUTO_FREE char *copy = path_join(saved, move->slot.name);
    unlinkat(move->staging, draft, 0);
    if (journal_entry_make(move->staging, draft, &move->step->before, copy) < 0)
        return -1;
    return renameat(move->staging, draft, move->staging, move->slot.name);
}

static int take_back(const struct move *move, const char *saved)
{
    const struct journal_step *step = move->step;
    struct journal_entry placed;
    struct journal_entry held;
    if (journal_step_is_folder(step))
        return set_folder(move, &step->before);
    /* What cannot be read is not the new version. */
    if (journal_entry_read(move->parent, move->name, -1, &placed) < 0)
        return errno == EACCES ? 0 : -1;
    if (!journal_entry_is(&placed, &step->after))
        return 0;
    if (journal_entry_read(move->staging, move->slot.name, -1, &held) < 0 && errno != EACCES)
        return -1;
    const bool is_held = journal_entry_exists(&held);
    if (is_held && journal_entry_is(&held, &step->after))
        return 0;
    if (!is_held && step->before.kind != JOURNAL_ABSENT) {
        /* Then it was not this step that removed the file. */
        if (journal_staging_is_intact(move->staging))
            return 0;
        if (refill(move, saved) < 0)
            return -1;
    }
    return swap(move, &step->after, &step->before);
}

int journal_moves_take_back(int repo, int staging, const struct journal_record *record,
                            const char *saved, struct error *error)
{
    for (size_t i = record->count; i-- > 0;) {
        const struct journal_step *step = &record->steps[i];
        AUTO_CLOSE int parent = journal_entry_open_parent(repo, step->path);
        const struct move move = {step, parent, staging, path_name(step->path), journal_slot(i)};
        if (parent >= 0 && take_back(&move, saved) == 0)
            continue;
        /* The place has changed, or never existed. The sweep keeps what is in the slot. */
        if (!is_taken() && !journal_entry_has_no_way() && errno != ENAMETOOLONG)
            return journal_fail_errno(error, "restore", step->path);
    }
    return 0;
}
