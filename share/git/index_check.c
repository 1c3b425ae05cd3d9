/*
 * Git checks a path when it enters the index, and not when it reads the index back. So with a
 * forged one, `git restore .` would write a hook, or a file outside the checkout.
 */
#include <arpa/inet.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "common/text.h"
#include "share/git/checks.h"
#include "share/host/fold.h"

#define DAMAGED "it is no valid index"
#define LEADS_AWAY "it names a file outside the checkout, or in a git folder"

enum {
    HEADER_SIZE = 12,
    STAT_SIZE = 40,
    FLAG_EXTENDED = 0x4000,
    LENGTH_MASK = 0xfff,
    COMPRESSED_VERSION = 4,
};

struct reader {
    const char *at, *end;
    uint32_t version;
    size_t hash_size;
    char name[PATH_MAX];
    size_t name_length;
};

static bool leads_away(const char *path)
{
    if (*path == '/')
        return true;
    AUTO_FREE char *folded = fold_path(path);
    AUTO_FREE char *framed = text_format("/%s/", folded);
    return strstr(framed, "/../") || strstr(framed, "/.git/") || strstr(framed, "/git~1/");
}

static uint32_t number_at(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof(number));
    return ntohl(number);
}

/* Version 4 says how much of the name before to leave off. */
static bool read_shortening(struct reader *reader)
{
    size_t dropped = 0;
    while (reader->at < reader->end && dropped <= PATH_MAX) {
        const uint8_t byte = (uint8_t)*reader->at++;
        dropped = (dropped << 7) + (byte & 0x7f);
        if (byte & 0x80) {
            dropped++;
            continue;
        }
        if (dropped > reader->name_length)
            return false;
        reader->name_length -= dropped;
        return true;
    }
    return false;
}

static bool read_name(struct reader *reader)
{
    if (reader->version != COMPRESSED_VERSION)
        reader->name_length = 0;
    else if (!read_shortening(reader))
        return false;
    const size_t room = (size_t)(reader->end - reader->at);
    const size_t added = strnlen(reader->at, room);
    if (added == room || reader->name_length + added >= sizeof(reader->name))
        return false;
    memcpy(reader->name + reader->name_length, reader->at, added + 1);
    reader->name_length += added;
    reader->at += added + 1;
    return true;
}

static bool read_entry(struct reader *reader)
{
    const char *start = reader->at;
    const size_t before_flags = STAT_SIZE + reader->hash_size;
    if ((size_t)(reader->end - start) < before_flags + sizeof(uint32_t))
        return false;
    const uint32_t flags = number_at(start + before_flags) >> 16;
    reader->at += before_flags + (flags & FLAG_EXTENDED ? 4 : 2);
    if (!read_name(reader))
        return false;
    /* Git goes by the stated length, so that must be the true one. */
    if ((flags & LENGTH_MASK) != reader->name_length)
        return false;
    const ptrdiff_t padding = reader->version == COMPRESSED_VERSION ? 0 : -(reader->at - start) & 7;
    if (padding > reader->end - reader->at)
        return false;
    reader->at += padding;
    return true;
}

/* With this pair of extensions, git's threads read entries from wherever a table says. */
static bool has_offset_table(const struct reader *reader, const struct buffer *index)
{
    const size_t longest_ending = 12 + 2 * reader->hash_size;
    const char *ending =
        index->length > longest_ending ? reader->end - longest_ending : index->data;
    return memmem(ending, (size_t)(reader->end - ending), "EOIE", 4) &&
           memmem(index->data, index->length, "IEOT", 4);
}

const char *git_check_index(const struct git_edit *edit)
{
    const struct buffer *index = edit->after;
    if (!index->length)
        return NULL;
    if (index->length < HEADER_SIZE || memcmp(index->data, "DIRC", 4) != 0)
        return DAMAGED;
    struct reader reader = {.at = index->data + HEADER_SIZE,
                            .end = index->data + index->length,
                            .version = number_at(index->data + 4),
                            .hash_size = git_hash_size(edit->folder)};
    if (!reader.hash_size || reader.version < 2 || reader.version > COMPRESSED_VERSION)
        return DAMAGED;
    for (uint32_t left = number_at(index->data + 8); left > 0; left--) {
        if (!read_entry(&reader))
            return DAMAGED;
        if (leads_away(reader.name))
            return LEADS_AWAY;
    }
    return has_offset_table(&reader, index) ? "it was written for index.threads" : NULL;
}
