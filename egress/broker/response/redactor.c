#include "egress/broker/response/redactor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "egress/broker/base64.h"

#define WORD_SIGNS "-_.+/=~%\\"
#define UNRESERVED_SIGNS "-_.~"

enum {
    RUN_LEAST = 12
};

static char *fit(const char *mask, size_t length)
{
    char *fitted = memory_new(length + 1);
    const size_t kept = strnlen(mask, length);
    memcpy(fitted, mask, kept);
    memset(fitted + kept, 'x', length - kept);
    return fitted;
}

static void swap_with_previous(struct text_list *list, size_t index)
{
    char *item = list->items[index];
    list->items[index] = list->items[index - 1];
    list->items[index - 1] = item;
}

void redactor_add(struct redactor *redactor, const char *needle, const char *mask)
{
    if (!*needle || text_list_has(&redactor->needles, needle))
        return;
    for (int byte = 1; byte < 256 && !redactor->needles.count; byte++)
        redactor->in_word[byte] = isalnum(byte) || strchr(WORD_SIGNS, byte);
    for (const char *at = needle; *at; at++)
        redactor->in_word[(unsigned char)*at] = true;

    AUTO_FREE char *fitted = fit(mask, strlen(needle));
    text_list_add(&redactor->needles, needle);
    text_list_add(&redactor->masks, fitted);
    size_t index = redactor->needles.count - 1;
    for (; index > 0 && strlen(redactor->needles.items[index - 1]) < strlen(needle); index--) {
        swap_with_previous(&redactor->needles, index);
        swap_with_previous(&redactor->masks, index);
    }
}

/* The letters of base64 that follow from the text alone, when `offset` bytes come before it. */
static char *base64_inside(const char *text, size_t offset)
{
    AUTO_FREE char *shifted = text_format("%*s%s", (int)offset, "", text);
    AUTO_FREE char *encoded = base64_of_text(shifted);
    const size_t first = (offset * 8 + 5) / 6;
    const size_t end = strlen(shifted) * 8 / 6;
    return text_slice(encoded + first, end - first);
}

static void to_url_alphabet(char *encoded)
{
    for (char *at = encoded; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
}

static void add_base64(struct redactor *redactor, const char *value, const char *placeholder)
{
    for (size_t offset = 0; offset < 3; offset++) {
        AUTO_FREE char *needle = base64_inside(value, offset);
        AUTO_FREE char *mask = base64_inside(placeholder, offset);
        redactor_add(redactor, needle, mask);
        to_url_alphabet(needle);
        to_url_alphabet(mask);
        redactor_add(redactor, needle, mask);
    }
}

enum spelling {
    SPELLING_URL,
    SPELLING_URL_IN_LOWER_CASE,
    SPELLING_JSON,
    SPELLING_JSON_WITH_SLASHES,
    SPELLING_JSON_FOR_HTML,
    SPELLING_COUNT,
};

static char *spell(const char *value, enum spelling spelling)
{
    const bool in_url = spelling <= SPELLING_URL_IN_LOWER_CASE;
    const char *escaped = spelling == SPELLING_JSON_WITH_SLASHES ? "\"\\/" : "\"\\";
    struct buffer text = {0};
    for (const char *at = value; *at; at++) {
        if (in_url && !isalnum((unsigned char)*at) && !strchr(UNRESERVED_SIGNS, *at))
            buffer_printf(&text, spelling == SPELLING_URL ? "%%%02X" : "%%%02x", *at);
        else if (!in_url && strchr(escaped, *at))
            buffer_printf(&text, "\\%c", *at);
        else if (spelling == SPELLING_JSON_FOR_HTML && strchr("<>&", *at))
            buffer_printf(&text, "\\u%04x", *at);
        else
            buffer_add(&text, at, 1);
    }
    return buffer_take(&text);
}

static bool is_unreserved(char sign)
{
    return sign && (isalnum((unsigned char)sign) || strchr(UNRESERVED_SIGNS, sign));
}

/* Encoders differ in which other signs they escape, and how. They all leave what lies between. */
static void add_runs(struct redactor *redactor, const char *value, const char *mask)
{
    for (size_t start = 0, end = 0; start < strlen(value); start = ++end) {
        while (is_unreserved(value[end]))
            end++;
        AUTO_FREE char *run = text_slice(value + start, end - start);
        if (end - start >= RUN_LEAST)
            redactor_add(redactor, run, mask + start);
    }
}

void redactor_add_secret(struct redactor *redactor, const char *value, const char *placeholder)
{
    AUTO_FREE char *mask = fit(placeholder, strlen(value));
    redactor_add(redactor, value, mask);
    add_base64(redactor, value, mask);
    add_runs(redactor, value, mask);
    for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
        AUTO_FREE char *needle = spell(value, spelling);
        redactor_add(redactor, needle, mask);
    }
}

bool redactor_is_idle(const struct redactor *redactor)
{
    return redactor->needles.count == 0;
}

size_t redactor_reach(const struct redactor *redactor)
{
    return strlen(redactor->needles.items[0]);
}

/* Replaces the needles that begin within the first `settled` bytes. */
static void replace(const struct redactor *redactor, char *data, size_t length, size_t settled)
{
    for (size_t i = 0; i < redactor->needles.count; i++) {
        const char *needle = redactor->needles.items[i];
        const size_t size = strlen(needle);
        for (size_t from = 0; from < settled;) {
            char *found = memmem(data + from, length - from, needle, size);
            if (!found || found >= data + settled)
                break;
            memcpy(found, redactor->masks.items[i], size);
            from = (size_t)(found - data) + size;
        }
    }
}

static size_t unfinished_length(const struct redactor *redactor, const struct buffer *text)
{
    const size_t most = MIN(text->length, redactor_reach(redactor) - 1);
    size_t length = 0;
    while (length < most && redactor->in_word[(unsigned char)text->data[text->length - 1 - length]])
        length++;
    return length;
}

static void release(struct redactor *redactor, size_t length, struct buffer *output)
{
    struct buffer *held = &redactor->held;
    replace(redactor, held->data, held->length, length);
    buffer_add(output, held->data, length);
    buffer_drop(held, length);
}

void redactor_feed(struct redactor *redactor, const char *data, size_t length,
                   struct buffer *output)
{
    if (redactor_is_idle(redactor)) {
        buffer_add(output, data, length);
        return;
    }
    struct buffer *held = &redactor->held;
    buffer_add(held, data, length);
    release(redactor, held->length - unfinished_length(redactor, held), output);
}

void redactor_flush(struct redactor *redactor, struct buffer *output)
{
    release(redactor, redactor->held.length, output);
}

void redactor_apply(const struct redactor *redactor, char *data, size_t length)
{
    replace(redactor, data, length, length);
}

void redactor_free(struct redactor *redactor)
{
    text_list_free(&redactor->needles);
    text_list_free(&redactor->masks);
    buffer_free(&redactor->held);
    *redactor = (struct redactor){0};
}
