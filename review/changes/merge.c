#include "review/changes/merge.h"

#include <errno.h>
#include <git2.h>
#include <string.h>

#include "common/text.h"

/* A folder counts as nothing here, and so does a path with a file or link on its way. */
static int read_ours(int repo, struct change *change)
{
    struct content *ours = &change->ours;
    AUTO_CLOSE int fd = content_open(repo, change->path, ours);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -1;
    return ours->kind == CONTENT_FILE ? content_load_if_short(fd, ours) : 0;
}

static git_merge_file_input merge_input(const struct content *content)
{
    return (git_merge_file_input){
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = content->data, .size = content->size};
}

/* This and the next two give the reason for a conflict, or NULL. */
static const char *merge_lines(const struct pack *pack, struct change *change)
{
    AUTO_CONTENT struct content base = {0};
    if (!content_is_text(&change->ours) || !content_is_text(&change->theirs) ||
        !pack_load(pack, change->base, &base))
        return "you changed it too, and it is binary or too large to merge";
    const git_merge_file_input ancestor = merge_input(&base);
    const git_merge_file_input ours = merge_input(&change->ours);
    const git_merge_file_input theirs = merge_input(&change->theirs);
    git_merge_file_result result = {0};
    const bool is_clean =
        git_merge_file(&result, &ancestor, &ours, &theirs, NULL) == 0 && result.automergeable;
    if (is_clean)
        content_set_data(&change->merged, result.ptr, result.len);
    git_merge_file_result_free(&result);
    return is_clean ? NULL : "you changed the same lines";
}

static const char *merge_files(const struct pack *pack, struct change *change)
{
    const struct content base = manifest_content(change->base);
    const struct content *ours = &change->ours, *theirs = &change->theirs;
    struct content *merged = &change->merged;
    if (content_same_bytes(ours, &base) || content_same_bytes(ours, theirs)) {
        content_set_data(merged, theirs->data, theirs->size);
    } else if (content_same_bytes(theirs, &base) && ours->data) {
        content_set_data(merged, ours->data, ours->size);
    } else {
        const char *conflict = merge_lines(pack, change);
        if (conflict)
            return conflict;
    }
    merged->kind = CONTENT_FILE;
    const bool keeps_mode = content_is_executable(theirs) == content_is_executable(&base);
    merged->mode = keeps_mode ? ours->mode : theirs->mode;
    return NULL;
}

static const char *merge_change(const struct pack *pack, struct change *change)
{
    const struct content base = manifest_content(change->base);
    const struct content *ours = &change->ours, *theirs = &change->theirs;
    if (ours->kind == CONTENT_SPECIAL)
        return "you have something there that is neither a file nor a link";
    if (content_equal(ours, theirs) || content_equal(ours, &base))
        return NULL;
    if (!change->base)
        return "you made a different file of that name";
    if (change->base->kind == MANIFEST_UNKNOWN)
        return "you changed it during the run";
    if (!content_is_present(ours))
        return "you removed it";
    if (!content_is_present(theirs))
        return "you changed it, and it would be removed";
    if (base.kind == CONTENT_LINK || ours->kind == CONTENT_LINK || theirs->kind == CONTENT_LINK)
        return "you changed it too, and links cannot be merged";
    return merge_files(pack, change);
}

void merge_changes(int repo, const struct pack *pack, struct change_list *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (change->refused)
            continue;
        if (read_ours(repo, change) < 0) {
            change->conflict = text_format("your file cannot be read: %s", strerror(errno));
            continue;
        }
        const char *conflict = merge_change(pack, change);
        if (conflict)
            change->conflict = text_copy(conflict);
        else
            change->is_settled = content_equal(&change->ours, change_outcome(change));
    }
}
