/* Not JSON, since a path can have any bytes. Each field ends with a NUL. */
#include "review/journal/record.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/text.h"
#include "common/units.h"

#define MAGIC "yard-journal"

enum {
    VERSION = 1
};

static const char *const kind_names[] = {[JOURNAL_ABSENT] = "absent",
                                         [JOURNAL_FILE] = "file",
                                         [JOURNAL_LINK] = "link",
                                         [JOURNAL_FOLDER] = "folder"};

struct journal_step *journal_record_add(struct journal_record *record, const char *path)
{
    const size_t count = record->count++;
    if ((count & (count - 1)) == 0)
        record->steps = memory_resize(record->steps, count * 2 + 1, sizeof(*record->steps));
    record->steps[count] = (struct journal_step){.path = text_copy(path)};
    return &record->steps[count];
}

bool journal_step_is_folder(const struct journal_step *step)
{
    return step->before.kind == JOURNAL_FOLDER || step->after.kind == JOURNAL_FOLDER;
}

void journal_record_free(struct journal_record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        free(record->steps[i].path);
        free(record->steps[i].source);
    }
    free(record->steps);
    free(record->baseline);
    free(record->token);
    *record = (struct journal_record){0};
}

static void put_text(struct buffer *into, const char *text)
{
    buffer_add(into, text, strlen(text) + 1);
}

static void put_number(struct buffer *into, size_t number)
{
    AUTO_FREE char *text = text_format("%zu", number);
    put_text(into, text);
}

static void put_state(struct buffer *into, const struct journal_state *state)
{
    put_text(into, kind_names[state->kind]);
    put_number(into, state->mode);
    put_text(into, state->digest.text);
}

void journal_record_put(const struct journal_record *record, struct buffer *into)
{
    put_text(into, MAGIC);
    put_number(into, VERSION);
    put_text(into, record->is_undo ? "undo" : "apply");
    put_text(into, record->baseline);
    put_text(into, record->token);
    put_number(into, record->count);
    for (size_t i = 0; i < record->count; i++) {
        put_text(into, record->steps[i].path);
        put_state(into, &record->steps[i].before);
        put_state(into, &record->steps[i].after);
    }
}

struct reader {
    const char *at, *end;
    bool is_damaged;
};

static const char *take_text(struct reader *reader)
{
    const char *text = reader->at;
    const char *last = memchr(text, '\0', (size_t)(reader->end - text));
    if (!last) {
        reader->is_damaged = true;
        return "";
    }
    reader->at = last + 1;
    return text;
}

static size_t take_number(struct reader *reader, uint64_t maximum)
{
    uint64_t number = 0;
    if (!text_to_number(take_text(reader), maximum, &number))
        reader->is_damaged = true;
    return number;
}

static enum journal_kind take_kind(struct reader *reader)
{
    const char *name = take_text(reader);
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        if (text_equal(name, kind_names[i]))
            return (enum journal_kind)i;
    reader->is_damaged = true;
    return JOURNAL_ABSENT;
}

static void take_state(struct reader *reader, struct journal_state *state)
{
    state->kind = take_kind(reader);
    state->mode = (mode_t)take_number(reader, 0777);
    text_store(state->digest.text, sizeof(state->digest.text), take_text(reader));
}

int journal_record_read(const char *path, struct journal_record *record, struct error *error)
{
    AUTO_BUFFER struct buffer stored = {0};
    if (file_read(path, GIB, &stored, error) < 0)
        return -1;
    struct reader reader = {buffer_text(&stored), buffer_text(&stored) + stored.length, false};
    const bool is_journal = text_equal(take_text(&reader), MAGIC);
    const size_t version = take_number(&reader, UINT32_MAX);
    if (!is_journal || version == 0)
        return error_fail(error, "%s is damaged: it has no version", path);
    if (version > VERSION)
        return error_fail(error, "%s was written by a newer yard (format %zu)", path, version);

    record->is_undo = text_equal(take_text(&reader), "undo");
    record->baseline = text_copy(take_text(&reader));
    record->token = text_copy(take_text(&reader));
    const size_t count = take_number(&reader, UINT32_MAX);
    while (record->count < count && !reader.is_damaged) {
        struct journal_step *step = journal_record_add(record, take_text(&reader));
        take_state(&reader, &step->before);
        take_state(&reader, &step->after);
    }
    return reader.is_damaged ? error_fail(error, "%s is damaged", path) : 0;
}
