#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

char *text_slice(const char *text, size_t length)
{
    char *copy = memory_new(length + 1);
    memcpy(copy, text, length);
    return copy;
}

char *text_copy(const char *text)
{
    return text_slice(text, strlen(text));
}

char *text_copy_optional(const char *text)
{
    return text ? text_copy(text) : NULL;
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    const int saved = errno;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    errno = saved;
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_store(char *field, size_t size, const char *text)
{
    const size_t length = strnlen(text, size - 1);
    memmove(field, text, length);
    field[length] = '\0';
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_equal_optional(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_is_plain(const char *text, const char *extra)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(extra, *at))
            return false;
    return *text != '\0';
}

bool text_to_number(const char *text, uint64_t maximum, uint64_t *number)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return errno == 0 && *number <= maximum;
}

size_t text_bom_length(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return text_starts(text, mark) ? strlen(mark) : 0;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

size_t text_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 40
    };
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            const size_t shifted = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(shifted, cost[i - 1][j - 1] + (same ? 0 : 1));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *text_nearer(const char *typed, const char *candidate, const char *so_far)
{
    return text_distance(typed, candidate) < text_distance(typed, so_far) ? candidate : so_far;
}
