/* The refs that a workspace offers, as git on the host is to see them. */
#pragma once

#include "common/text_list.h"

/* Git follows whatever it sees under refs/tags/. Here a tag comes only to one who names it. */
#define REFS_TAGS "refs/workspace-tags/"

struct refs {
    struct text_list lines; /* "ID NAME", for HEAD, the branches and the tags */
    struct text_list ids;   /* those of all refs, offered or not */
};

/* Reads the list with which upload-pack begins. Blocks. */
int refs_read(int fd, struct refs *refs, struct error *error);
/* Whether the objects are named by SHA-256, and not by SHA-1. */
bool refs_use_sha256(const struct refs *refs);
void refs_free(struct refs *refs);
