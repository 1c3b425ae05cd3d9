/* The lines in which two texts differ. It touches no file. */
#pragma once

#include "review/files/content.h"

struct patch {
    size_t added_lines, removed_lines;
    /* Unified hunks, with all that a terminal would obey spelled out, and a CR too. */
    struct buffer text;
    bool is_cut;
};

/* The text takes at most `limit` bytes; the counts are whole. Caller frees the text. */
struct patch patch_between(const struct content *before, const struct content *after, size_t limit);
