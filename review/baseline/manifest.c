#include "review/baseline/manifest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"

#define MANIFEST_NAME "manifest"
#define FORMAT_NAME "yard-baseline "
#define FIRST_LINE FORMAT_NAME "1\n"
#define NO_HASH "-"

struct manifest_entry *manifest_add(struct manifest *manifest, const char *path,
                                    enum manifest_kind kind)
{
    if (manifest->count == manifest->capacity) {
        manifest->capacity = manifest->capacity * 2 + 64;
        manifest->entries =
            memory_resize(manifest->entries, manifest->capacity, sizeof(*manifest->entries));
    }
    struct manifest_entry *entry = &manifest->entries[manifest->count++];
    *entry = (struct manifest_entry){.path = text_copy(path), .kind = kind, .offset = -1};
    return entry;
}

void manifest_describe(struct manifest_entry *entry, const struct content *content)
{
    *entry = (struct manifest_entry){.path = entry->path, .kind = MANIFEST_GONE, .offset = -1};
    if (!content_is_present(content))
        return;
    entry->kind = content->kind == CONTENT_LINK ? MANIFEST_LINK : MANIFEST_FILE;
    entry->mode = content->mode;
    entry->size = content->size;
    entry->hash = content->hash;
}

struct content manifest_content(const struct manifest_entry *entry)
{
    if (!entry)
        return (struct content){0};
    return (struct content){
        .kind = entry->kind == MANIFEST_LINK ? CONTENT_LINK : CONTENT_FILE,
        .mode = entry->mode,
        .size = entry->size,
        .hash = entry->hash,
    };
}

/* The place of the first entry that does not come before the path. */
static size_t lower_bound(const struct manifest *manifest, const char *path)
{
    size_t low = 0, high = manifest->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(manifest->entries[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct manifest_entry *manifest_find(const struct manifest *manifest, const char *path)
{
    const size_t place = lower_bound(manifest, path);
    if (place == manifest->count || !text_equal(manifest->entries[place].path, path))
        return NULL;
    return &manifest->entries[place];
}

size_t manifest_below(const struct manifest *manifest, const char *folder, size_t *first)
{
    AUTO_FREE char *start = text_format("%s/", folder);
    AUTO_FREE char *end = text_format("%s%c", folder, '/' + 1);
    *first = lower_bound(manifest, start);
    return lower_bound(manifest, end) - *first;
}

static int compare_entries(const void *a, const void *b)
{
    const struct manifest_entry *one = a, *other = b;
    return strcmp(one->path, other->path);
}

void manifest_render(struct manifest *manifest, struct buffer *into)
{
    if (manifest->count)
        qsort(manifest->entries, manifest->count, sizeof(*manifest->entries), compare_entries);
    buffer_add_text(into, FIRST_LINE);
    for (size_t i = 0; i < manifest->count; i++) {
        const struct manifest_entry *entry = &manifest->entries[i];
        if (entry->kind == MANIFEST_GONE)
            continue;
        buffer_printf(into, "%c %o %zu %s %" PRId64 " %" PRIu64 " %" PRId64 " ", entry->kind,
                      entry->mode, entry->size, *entry->hash.text ? entry->hash.text : NO_HASH,
                      entry->offset, entry->inode, entry->changed);
        buffer_add(into, entry->path, strlen(entry->path) + 1);
    }
}

static bool parse_record(const char *record, struct manifest *manifest)
{
    struct manifest_entry read = {0};
    char kind;
    int length = 0;
    // NOLINTNEXTLINE(cert-err34-c): yard-review wrote these numbers
    sscanf(record, "%c %o %zu %64s %" SCNd64 " %" SCNu64 " %" SCNd64 "%n", &kind, &read.mode,
           &read.size, read.hash.text, &read.offset, &read.inode, &read.changed, &length);
    if (!length || record[length] != ' ' || !strchr("flug", kind))
        return false;
    const char *path = record + length + 1;
    if (manifest->count && strcmp(manifest->entries[manifest->count - 1].path, path) >= 0)
        return false;
    if (text_equal(read.hash.text, NO_HASH))
        *read.hash.text = '\0';
    struct manifest_entry *entry = manifest_add(manifest, path, (enum manifest_kind)kind);
    read.path = entry->path;
    read.kind = entry->kind;
    *entry = read;
    return true;
}

int manifest_read(const char *baseline, struct manifest *manifest, struct error *error)
{
    AUTO_FREE char *path = path_join(baseline, MANIFEST_NAME);
    AUTO_BUFFER struct buffer text = {0};
    if (file_read(path, 2 * GIB, &text, error) < 0)
        return -1;
    if (!text_starts(buffer_text(&text), FORMAT_NAME))
        return error_fail(error, "%s is damaged", path);
    if (!text_starts(text.data, FIRST_LINE))
        return error_fail(error, "%s was written by a newer version of yard", path);
    for (size_t at = strlen(FIRST_LINE); at < text.length;) {
        const char *record = text.data + at;
        at += strlen(record) + 1;
        if (at > text.length || !parse_record(record, manifest))
            return error_fail(error, "%s is damaged", path);
    }
    return 0;
}

int manifest_write(const char *baseline, struct manifest *manifest, struct error *error)
{
    AUTO_FREE char *path = path_join(baseline, MANIFEST_NAME);
    AUTO_BUFFER struct buffer text = {0};
    manifest_render(manifest, &text);
    return file_replace(path, text.data, text.length, error);
}

void manifest_free(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++)
        free(manifest->entries[i].path);
    free(manifest->entries);
    *manifest = (struct manifest){0};
}
