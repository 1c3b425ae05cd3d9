/*
 * The file `pack` of a baseline's folder: the bytes of its text files, end to end, which a merge
 * needs. It only ever grows, so an earlier manifest stays valid. Every call blocks.
 */
#pragma once

#include <stdatomic.h>

#include "review/baseline/manifest.h"

#define AUTO_PACK __attribute__((cleanup(pack_close)))

struct pack {
    int fd;
    atomic_llong end;
};

/* Makes the folder and the file if they are missing. */
int pack_open(const char *baseline, struct pack *pack, struct error *error);
/* Makes the entry stand for the content, and keeps the bytes if they are text. On any thread. */
int pack_record(struct pack *pack, struct manifest_entry *entry, const struct content *content,
                struct error *error);
/* Gives false if the entry's bytes were not kept, or are damaged. */
bool pack_load(const struct pack *pack, const struct manifest_entry *entry,
               struct content *content);
/* Comes before the manifest is written. */
int pack_sync(const struct pack *pack, struct error *error);
void pack_close(struct pack *pack);
