#include "review/changes/actions.h"

#include "common/text.h"
#include "review/changes/choice.h"
#include "review/changes/guard.h"
#include "review/changes/merge.h"
#include "review/changes/obstacles.h"
#include "review/changes/renames.h"
#include "review/changes/report.h"
#include "review/changes/scan.h"
#include "review/changes/writing.h"
#include "review/git/commits.h"

#define AUTO_COMPARISON __attribute__((cleanup(comparison_free)))

struct comparison {
    struct journal *journal;
    struct manifest baseline;
    struct pack pack;
    struct change_list changes;
    struct digest_text digest_of_all, digest_of_chosen;
    bool has_unfetched_commits;
};

static void comparison_free(struct comparison *comparison)
{
    change_list_free(&comparison->changes);
    pack_close(&comparison->pack);
    manifest_free(&comparison->baseline);
    journal_close_at(&comparison->journal);
}

static struct journal *open_journal(const struct review_request *request, struct error *error)
{
    if (*request->repo == '/' && *request->journal == '/')
        return journal_open(request->repo, request->journal, request->notices, error);
    error_record(error, ERROR_USAGE, "`repo` and `journal` must be absolute paths of folders");
    return NULL;
}

static bool has_unfetched_commits(int tree, int repo, const struct manifest *baseline)
{
    if (commits_are_unfetched(tree, repo, ".git"))
        return true;
    for (size_t i = 0; i < baseline->count; i++) {
        const struct manifest_entry *entry = &baseline->entries[i];
        const bool is_nested = entry->kind == MANIFEST_GIT && !text_equal(entry->path, ".git");
        if (is_nested && commits_are_unfetched(tree, repo, entry->path))
            return true;
    }
    return false;
}

static int compare(const struct review_request *request, struct comparison *comparison,
                   struct error *error)
{
    struct change_list *changes = &comparison->changes;
    AUTO_CLOSE int repo = review_request_open(request->repo, "repo", error);
    if (repo < 0)
        return -1;
    AUTO_CLOSE int tree = review_request_open(request->tree, "tree", error);
    if (tree < 0)
        return -1;
    comparison->journal = open_journal(request, error);
    if (!comparison->journal)
        return -1;
    if (manifest_read(request->baseline, &comparison->baseline, error) < 0)
        return -1;
    if (pack_open(request->baseline, &comparison->pack, error) < 0)
        return -1;
    if (scan_tree(tree, repo, &comparison->baseline, changes, error) < 0)
        return -1;
    guard_changes(request, changes);
    merge_changes(repo, &comparison->pack, changes);
    obstacles_mark(repo, changes);
    renames_find(changes);
    choice_mark_all(changes);
    comparison->digest_of_all = report_digest(changes);
    if (choice_mark(request, changes, error) < 0)
        return -1;
    comparison->digest_of_chosen = report_digest(changes);
    comparison->has_unfetched_commits = has_unfetched_commits(tree, repo, &comparison->baseline);
    return 0;
}

static json_t *describe(const struct review_request *request, const struct comparison *comparison)
{
    return json_pack("{ss so sb}", "digest", comparison->digest_of_chosen.text, "changes",
                     report_changes(&comparison->changes, request->wants_patches),
                     "unfetched_commits", comparison->has_unfetched_commits);
}

json_t *actions_diff(const struct review_request *request, struct error *error)
{
    AUTO_COMPARISON struct comparison comparison = {.pack.fd = -1};
    return compare(request, &comparison, error) < 0 ? NULL : describe(request, &comparison);
}

/* Who has seen all the changes may apply some of them. */
static int check_digest(const char *seen, const struct comparison *comparison, struct error *error)
{
    if (!*seen || text_equal(seen, comparison->digest_of_chosen.text) ||
        text_equal(seen, comparison->digest_of_all.text))
        return 0;
    error_record(error, ERROR_FAILED,
                 "nothing was applied, because the changes are no longer those with that digest");
    return error_hint(error, "Look at the diff again.");
}

static void leave_out_refused(struct change_list *changes, struct text_list *notices)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (change->is_chosen && change->refused) {
            change->is_chosen = false;
            count++;
        }
    }
    if (count)
        text_list_add_format(notices, "%zu refused change%s left out; the diff says why", count,
                             count == 1 ? " was" : "s were");
}

json_t *actions_apply(const struct review_request *request, struct error *error)
{
    AUTO_COMPARISON struct comparison comparison = {.pack.fd = -1};
    if (compare(request, &comparison, error) < 0)
        return NULL;
    if (check_digest(request->digest, &comparison, error) < 0)
        return NULL;
    if (choice_check_exact(request, &comparison.changes, error) < 0)
        return NULL;
    if (choice_check_writable(request, &comparison.changes, error) < 0)
        return NULL;
    if (writing_apply(comparison.journal, request->baseline, &comparison.baseline, &comparison.pack,
                      &comparison.changes, error) < 0)
        return NULL;
    leave_out_refused(&comparison.changes, request->notices);
    return describe(request, &comparison);
}

json_t *actions_undo(const struct review_request *request, struct error *error)
{
    AUTO_CLOSE int baseline = review_request_open(request->baseline, "baseline", error);
    if (baseline < 0)
        return NULL;
    AUTO_JOURNAL struct journal *journal = open_journal(request, error);
    AUTO_TEXT_LIST struct text_list paths = {0};
    if (!journal || journal_undo(journal, request->baseline, &paths, error) < 0)
        return NULL;
    return json_pack("{so}", "paths", text_list_to_json(&paths));
}

json_t *actions_recover(const struct review_request *request, struct error *error)
{
    AUTO_JOURNAL struct journal *journal = open_journal(request, error);
    return journal ? json_object() : NULL;
}
