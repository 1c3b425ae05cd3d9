/* One change of one path, as the journal takes it. */
#pragma once

#include <stdbool.h>

#include "common/digest.h"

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
