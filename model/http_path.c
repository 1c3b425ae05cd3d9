#include "model/http_path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/text.h"

enum reading {
    READING_SLASHES_KEPT, /* %2F is part of a name, as in a package's "@scope%2Fname" */
    READING_DECODED,
    READING_EAGER, /* decoded until nothing changes; ";" ends a name, and "?" and "#" the path */
    READING_COUNT,
};

enum {
    DECODING_LIMIT = 4
};

static bool is_escape(const char *at)
{
    return at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
}

/* An encoded NUL becomes another control character, so that the text goes on. */
static char *decode(const char *text, bool keeps_slashes)
{
    struct buffer decoded = {0};
    for (const char *at = text; *at; at++) {
        if (!is_escape(at)) {
            buffer_add(&decoded, at, 1);
            continue;
        }
        const char digits[] = {at[1], at[2], '\0'};
        const char byte = (char)strtol(digits, NULL, 16);
        if (keeps_slashes && (byte == '/' || byte == '%'))
            buffer_printf(&decoded, "%%%02X", byte);
        else
            buffer_add(&decoded, byte ? &byte : "\x01", 1);
        at += 2;
    }
    return buffer_take(&decoded);
}

char *http_path_decode(const char *text)
{
    char *decoded = text_copy(text);
    for (size_t i = 0; i < DECODING_LIMIT; i++) {
        AUTO_FREE char *before = decoded;
        decoded = decode(before, false);
    }
    return decoded;
}

static char *without_parameters(const char *path)
{
    struct buffer plain = {0};
    const char *end = path + strcspn(path, "?#");
    for (const char *at = path; at < end; at += strcspn(at, "/")) {
        const size_t length = 1 + strcspn(at + 1, "/;?#");
        buffer_add(&plain, at, length);
        at += length;
    }
    return buffer_take(&plain);
}

static char *read_as(const char *text, enum reading reading)
{
    if (reading != READING_EAGER)
        return decode(text, reading == READING_SLASHES_KEPT);
    AUTO_FREE char *decoded = http_path_decode(text);
    return without_parameters(decoded);
}

/* Some servers drop a name's last dots and spaces, or what follows a semicolon. */
static bool has_dotted_or_empty_name(const char *path)
{
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        const char *name = slash + 1;
        if (*name && strspn(name, ". ") >= strcspn(name, "/;?#"))
            return true;
    }
    return false;
}

/* Unicode's compatibility forms turn these into dots and slashes. */
static bool has_look_alike(const char *path)
{
    static const char *const signs[] = {"\u2024", "\u2025", "\u2026", "\u2044", "\u2215",
                                        "\ufe30", "\ufe52", "\ufe68", "\uff0e", "\uff0f",
                                        "\uff3c", "\\",     "%u",     "%U"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(path, signs[i]))
            return true;
    return false;
}

const char *http_path_problem(const char *path)
{
    if (path[0] != '/')
        return "it does not start with a slash";
    if (strlen(path) > HTTP_PATH_LIMIT)
        return "it is longer than 8192 bytes";
    for (const char *at = strchr(path, '%'); at; at = strchr(at + 1, '%'))
        if (!is_escape(at))
            return "it has a % that two hex digits do not follow";
    AUTO_FREE char *decoded = http_path_decode(path);
    AUTO_FREE char *once_more = decode(decoded, false);
    if (!text_equal(decoded, once_more))
        return "it is encoded too many times";
    AUTO_FREE char *printable = escape_terminal(decoded, ESCAPE_ONE_LINE);
    if (has_look_alike(decoded))
        return "it has a backslash, or something else that could be read as a slash or a dot";
    if (!text_equal(decoded, printable))
        return "it has a control character, or is not UTF-8";
    if (has_dotted_or_empty_name(decoded))
        return "it has a part that is empty, \".\" or \"..\"";
    return NULL;
}

const char *http_path_pattern_problem(const char *pattern)
{
    if (strlen(pattern) > HTTP_PATTERN_LIMIT)
        return "it is longer than 512 bytes";
    if (strpbrk(pattern, "?#"))
        return "rules do not look at what follows a \"?\" or a \"#\"";
    if (strcasestr(pattern, "%2A"))
        return "an encoded * cannot be told from a wildcard";
    return http_path_problem(pattern);
}

/* `reached[n]` says whether the pattern so far can stand for the path's first n bytes. */
static bool glob(const char *pattern, const char *path)
{
    const size_t length = strlen(path);
    AUTO_FREE bool *reached = memory_new((length + 1) * sizeof(bool));
    reached[0] = true;
    while (*pattern) {
        const size_t stars = strspn(pattern, "*");
        if (stars) {
            for (size_t n = 1; n <= length; n++)
                reached[n] |= reached[n - 1] && (stars > 1 || path[n - 1] != '/');
        } else {
            for (size_t n = length; n > 0; n--)
                reached[n] = reached[n - 1] && path[n - 1] == *pattern;
            reached[0] = false;
        }
        pattern += stars ? stars : 1;
    }
    return reached[length];
}

bool http_path_matches(const char *pattern, const char *path)
{
    if (text_equal(pattern, HTTP_ANY_PATH))
        return true;
    if (http_path_problem(path))
        return false;
    for (enum reading reading = 0; reading < READING_COUNT; reading++) {
        AUTO_FREE char *read_pattern = read_as(pattern, reading);
        AUTO_FREE char *read_path = read_as(path, reading);
        if (!glob(read_pattern, read_path))
            return false;
    }
    return true;
}
