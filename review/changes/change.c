#include "review/changes/change.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

const struct content *change_outcome(const struct change *change)
{
    return change->merged.kind == CONTENT_NONE ? &change->theirs : &change->merged;
}

bool change_is_removal(const struct change *change)
{
    return change->theirs.kind == CONTENT_NONE;
}

bool change_is_reported(const struct change *change)
{
    const bool is_old_name = change->other_end && change_is_removal(change);
    return change->is_chosen && !change->is_settled && !is_old_name;
}

bool change_is_writable(const struct change *change)
{
    return !change->conflict && !change->refused && !change->is_settled;
}

struct change *change_list_add(struct change_list *list, const char *path,
                               const struct manifest_entry *base)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 16;
        list->items = memory_resize(list->items, list->capacity, sizeof(*list->items));
    }
    struct change *change = &list->items[list->count++];
    *change = (struct change){.path = text_copy(path), .base = base};
    return change;
}

static int compare_changes(const void *a, const void *b)
{
    const struct change *one = a, *other = b;
    return strcmp(one->path, other->path);
}

void change_list_sort(struct change_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare_changes);
}

/* The place of the first change that does not come before the path. */
static size_t lower_bound(const struct change_list *list, const char *path)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(list->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct change *change_list_find(const struct change_list *list, const char *path)
{
    const size_t place = lower_bound(list, path);
    if (place == list->count || !text_equal(list->items[place].path, path))
        return NULL;
    return &list->items[place];
}

size_t change_list_below(const struct change_list *list, const char *folder, size_t *first)
{
    AUTO_FREE char *start = text_format("%s/", folder);
    AUTO_FREE char *end = text_format("%s%c", folder, '/' + 1);
    *first = lower_bound(list, start);
    return lower_bound(list, end) - *first;
}

void change_list_free(struct change_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct change *change = &list->items[i];
        free(change->path);
        free(change->conflict);
        free(change->refused);
        content_free(&change->theirs);
        content_free(&change->ours);
        content_free(&change->merged);
    }
    free(list->items);
    *list = (struct change_list){0};
}
