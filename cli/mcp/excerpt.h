/* The beginning and the end of an output of any length. */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

struct excerpt {
    size_t head_limit, tail_limit;
    struct buffer head, tail;
    uint64_t total; /* bytes, including those that were cut */
};

void excerpt_add(struct excerpt *excerpt, const char *data, size_t length);
uint64_t excerpt_cut_bytes(const struct excerpt *excerpt);
/* A string that marks the cut, and spells out control characters and bytes that are not UTF-8. */
json_t *excerpt_to_json(const struct excerpt *excerpt);
/* The last line that has any text, as it came. The caller frees it. */
char *excerpt_last_line(const struct excerpt *excerpt);
void excerpt_free(struct excerpt *excerpt);
