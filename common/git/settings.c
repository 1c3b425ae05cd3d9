#include "common/git/settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

#define BLANKS " \t\r"

/* Each setting has a copy of its section's name. */
enum {
    SECTION_LIMIT = 1024,
    SETTING_LIMIT = 50000
};

struct reader {
    const char *at; /* in a text with no NUL in it, whose lines end in a bare line feed */
    struct buffer section;
};

static bool is_blank(char c)
{
    return c && strchr(BLANKS, c);
}

static void read_word(struct reader *reader, const char *extra, struct buffer *word)
{
    for (; *reader->at; reader->at++) {
        const char c = (char)tolower((unsigned char)*reader->at);
        if (!isalnum((unsigned char)c) && !strchr(extra, c))
            return;
        buffer_add(word, &c, 1);
    }
}

static bool read_subsection(struct reader *reader)
{
    reader->at += strspn(reader->at, BLANKS);
    if (*reader->at != '"')
        return false;
    buffer_add_text(&reader->section, ".");
    for (reader->at++; *reader->at != '"'; reader->at++) {
        if (*reader->at == '\\')
            reader->at++;
        if (!*reader->at || *reader->at == '\n')
            return false;
        buffer_add(&reader->section, reader->at, 1);
    }
    reader->at++;
    return true;
}

static bool read_section(struct reader *reader)
{
    buffer_free(&reader->section);
    reader->at++;
    read_word(reader, "-.", &reader->section);
    if (is_blank(*reader->at) && !read_subsection(reader))
        return false;
    if (*reader->at != ']' || !reader->section.length)
        return false;
    reader->at++;
    return true;
}

/* The reader is at a backslash, and ends at the last character of the escape. */
static bool read_escape(struct reader *reader, struct buffer *value)
{
    static const char letters[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
    if (!reader->at[1])
        return true;
    reader->at++;
    const char *letter = strchr(letters, *reader->at);
    if (letter)
        buffer_add(value, &meanings[letter - letters], 1);
    return letter || *reader->at == '\n';
}

/* Gives NULL for a mistake. */
static char *read_value(struct reader *reader)
{
    AUTO_BUFFER struct buffer value = {0};
    size_t without_blanks = 0;
    bool quoted = false;
    for (; *reader->at && *reader->at != '\n'; reader->at++) {
        const char c = *reader->at;
        if (!quoted && (c == '#' || c == ';'))
            break;
        if (!quoted && is_blank(c)) {
            buffer_add(&value, &c, value.length ? 1 : 0);
            continue;
        }
        if (c == '"')
            quoted = !quoted;
        else if (c != '\\')
            buffer_add(&value, &c, 1);
        else if (!read_escape(reader, &value))
            return NULL;
        without_blanks = value.length;
    }
    return quoted ? NULL : text_slice(buffer_text(&value), without_blanks);
}

static bool read_setting(struct reader *reader, struct git_settings *settings)
{
    AUTO_BUFFER struct buffer key = {0};
    buffer_printf(&key, "%s.", buffer_text(&reader->section));
    read_word(reader, "-", &key);
    reader->at += strspn(reader->at, " \t");
    char *value = NULL;
    if (*reader->at == '=') {
        reader->at++;
        value = read_value(reader);
    } else if (!*reader->at || *reader->at == '\n') {
        value = text_copy("true");
    }
    if (!value)
        return false;
    settings->items = memory_resize(settings->items, settings->count + 1, sizeof(*settings->items));
    settings->items[settings->count++] = (struct git_setting){buffer_take(&key), value};
    return true;
}

static bool read_all(struct reader *reader, struct git_settings *settings)
{
    while (*(reader->at += strspn(reader->at, BLANKS "\n"))) {
        if (settings->count > SETTING_LIMIT)
            return false;
        if (*reader->at == '#' || *reader->at == ';') {
            reader->at += strcspn(reader->at, "\n");
        } else if (*reader->at == '[') {
            if (!read_section(reader) || reader->section.length > SECTION_LIMIT)
                return false;
        } else if (!isalpha((unsigned char)*reader->at) || !read_setting(reader, settings)) {
            return false;
        }
    }
    return true;
}

bool git_settings_parse(const char *text, size_t length, struct git_settings *settings)
{
    AUTO_FREE char *plain = memory_new(length + 1);
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\r' || i + 1 == length || text[i + 1] != '\n')
            plain[kept++] = text[i];
    struct reader reader = {.at = plain + text_bom_length(plain)};
    const bool is_valid = read_all(&reader, settings);
    buffer_free(&reader.section);
    return is_valid && strlen(plain) == kept;
}

const char *git_settings_find(const struct git_settings *settings, const char *key)
{
    for (size_t i = settings->count; i-- > 0;)
        if (text_equal(settings->items[i].key, key))
            return settings->items[i].value;
    return NULL;
}

void git_settings_free(struct git_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->items[i].key);
        free(settings->items[i].value);
    }
    free(settings->items);
    *settings = (struct git_settings){0};
}

bool git_key_names_program(const char *key)
{
    static const char *const patterns[] = {
        "core.fsmonitor", "core.editor",     "core.pager",   "core.askpass",
        "core.gitproxy",  "*command",        "*cmd",         "*.program",
        "*.helper",       "*.textconv",      "*.driver",     "*.clean",
        "*.smudge",       "*.process",       "*.uploadpack", "*.receivepack",
        "*tool.*.path",   "browser.*.path",  "pager.*",      "interactive.difffilter",
        "diff.external",  "sequence.editor", "*hook",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], key, FNM_CASEFOLD) == 0)
            return true;
    return false;
}
