/* The page's files, from templates/ui. They are read once, so no request ever names a file. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#define AUTO_ASSETS __attribute__((cleanup(assets_free)))

struct asset {
    char *path; /* in the page's address, such as /main.js */
    const char *type;
    struct buffer content;
};

struct assets {
    struct asset *items;
    size_t count;
};

/* Blocks. */
int assets_load(struct assets *assets, struct error *error);
/* NULL if there is none. */
const struct asset *assets_find(const struct assets *assets, const char *path);
void assets_free(struct assets *assets);
