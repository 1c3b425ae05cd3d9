/* The head of an HTTP request or response, or its trailers, in whichever version it came. */
#pragma once

#include <stdbool.h>

#include "common/text_list.h"

enum {
    HEAD_SIZE_LIMIT = 80 * 1024,
    HEAD_FIELD_LIMIT = 256,
};

struct field {
    char *name, *value;
    bool is_secret;
};

/* A zeroed struct is empty. Names are compared in any case. */
struct head {
    char *method, *target; /* of a request */
    unsigned status;       /* of a response */
    struct field *fields;
    size_t count, size;
};

/* Gives false if the field is malformed, or the head is past its limits. */
bool head_add(struct head *head, const char *name, size_t name_length, const char *value,
              size_t value_length);
/* Replaces all fields of that name. The texts are yard's own, or were checked. */
void head_set(struct head *head, const char *name, const char *value);
void head_remove(struct head *head, const char *name);
/* The first value, or "". */
const char *head_value(const struct head *head, const char *name);
size_t head_count(const struct head *head, const char *name);
/* Adds the comma-separated words of all such fields, in lower case and without parameters. */
void head_list_words(const struct head *head, const char *name, struct text_list *words);
/* Removes the fields that are about one connection only, and those that frame an HTTP/1 body. */
void head_remove_hop_fields(struct head *head);
void head_free(struct head *head);
