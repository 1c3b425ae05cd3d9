#include "review/changes/writing.h"

#include <fcntl.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"

/* The tree's version becomes the base also where it was merged, or the repo had it already. */
static bool moves_baseline(const struct change *change)
{
    return change && change->is_chosen && !change->refused;
}

static int render_next_manifest(const struct manifest *manifest, struct pack *pack,
                                const struct change_list *changes, struct buffer *into,
                                struct error *error)
{
    AUTO_MANIFEST struct manifest next = {0};
    for (size_t i = 0; i < manifest->count; i++) {
        struct manifest_entry kept = manifest->entries[i];
        if (moves_baseline(change_list_find(changes, kept.path)))
            continue;
        struct manifest_entry *entry = manifest_add(&next, kept.path, kept.kind);
        kept.path = entry->path;
        *entry = kept;
    }
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!moves_baseline(change))
            continue;
        struct manifest_entry *entry = manifest_add(&next, change->path, MANIFEST_GONE);
        if (pack_record(pack, entry, &change->theirs, error) < 0)
            return -1;
    }
    manifest_render(&next, into);
    return pack_sync(pack, error);
}

static struct journal_version version_of(const struct content *content)
{
    if (!content_is_present(content))
        return (struct journal_version){.kind = JOURNAL_ABSENT};
    return (struct journal_version){
        .kind = content->kind == CONTENT_LINK ? JOURNAL_LINK : JOURNAL_FILE,
        .executable = content_is_executable(content),
        .digest = content->hash,
    };
}

static int write_source(const char *path, const struct content *content, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || io_write(fd, content->data, content->size) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

/* There is a source for each edit. */
static int prepare_edits(const char *folder, const struct change_list *changes,
                         struct journal_edit *edits, struct text_list *sources, struct error *error)
{
    if (file_remove_tree(folder, error) < 0 || file_make_folders(folder, 0700, error) < 0)
        return -1;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change->is_chosen || !change_is_writable(change))
            continue;
        const size_t place = sources->count;
        const struct content *outcome = change_outcome(change);
        text_list_add_format(sources, "%s/%zu", folder, place);
        edits[place] = (struct journal_edit){.path = change->path,
                                             .before = version_of(&change->ours),
                                             .after = version_of(outcome),
                                             .source = sources->items[place]};
        if (content_is_present(outcome) && write_source(edits[place].source, outcome, error) < 0)
            return -1;
    }
    return 0;
}

int writing_apply(struct journal *journal, const char *baseline, const struct manifest *manifest,
                  struct pack *pack, const struct change_list *changes, struct error *error)
{
    AUTO_FREE char *folder = path_join(baseline, "incoming");
    AUTO_FREE struct journal_edit *edits = memory_resize(NULL, changes->count + 1, sizeof(*edits));
    AUTO_TEXT_LIST struct text_list sources = {0};
    AUTO_BUFFER struct buffer next = {0};
    int result = prepare_edits(folder, changes, edits, &sources, error);
    if (result == 0)
        result = render_next_manifest(manifest, pack, changes, &next, error);
    if (result == 0)
        result = journal_apply(journal, baseline, edits, sources.count, &next, error);
    struct error ignored;
    file_remove_tree(folder, &ignored);
    return result;
}
