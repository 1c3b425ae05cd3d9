/*
 * Writes a set of edits into a repo, whole or not at all, and moves a baseline's manifest with
 * them. docs/review.md has the stored format. Every call blocks.
 *
 * Of a baseline's folder, the journal uses the file JOURNAL_MANIFEST, whose content it never
 * parses, and the names "manifest.next", "undo" and "undo.next". An undo brings the manifest before
 * the last apply back, so all that that one refers to must be kept.
 */
#pragma once

#include "common/buffer.h"
#include "common/digest.h"
#include "common/text_list.h"

#define AUTO_JOURNAL __attribute__((cleanup(journal_close_at)))
#define JOURNAL_MANIFEST "manifest"

enum journal_kind {
    JOURNAL_ABSENT,
    JOURNAL_FILE,
    JOURNAL_LINK,
    JOURNAL_FOLDER, /* not in an edit: folders are made, and emptied ones removed, as needed */
};

struct journal_version {
    enum journal_kind kind;
    bool executable;           /* of a file; a file that is replaced keeps its other permissions */
    struct digest_text digest; /* all 64 characters, of a file's bytes or of a link's target */
};

struct journal_edit {
    const char *path;              /* below the repo; any bytes */
    struct journal_version before; /* what must be there now; absent also if it is a folder */
    struct journal_version after;
    /* A file that no guest can write, with the new bytes or the link's target. */
    const char *source;
};

struct journal;

/*
 * Waits for the repo's turn, which it holds until it is closed, and then finishes or rolls back
 * what was broken off. So open it before reading the repo or the manifest. `folder` is the repo's
 * one journal, and is made if need be. `notices` gets, from every call, sentences that the user
 * must see; they are valid UTF-8. Gives NULL on failure.
 */
struct journal *journal_open(const char *repo, const char *folder, struct text_list *notices,
                             struct error *error);
void journal_close_at(struct journal **journal);

/*
 * The edits may come in any order, and a file may take the place of a folder or the reverse.
 * `manifest` is the manifest's new content. After a failure nothing has changed.
 */
int journal_apply(struct journal *journal, const char *baseline, const struct journal_edit *edits,
                  size_t count, const struct buffer *manifest, struct error *error);
/* Takes back that baseline's last apply, and lists the paths, escaped for a terminal. */
int journal_undo(struct journal *journal, const char *baseline, struct text_list *paths,
                 struct error *error);
