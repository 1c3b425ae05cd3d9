/*
 * Puts placeholders in place of secrets' values in a stream of bytes, however that is cut up. Each
 * replacement is exactly as long as what it replaces, so every length around it stays true.
 *
 * The end of a piece may be the start of a value, and is then held back. What is held does not
 * depend on the value's letters: a guest that can make a server repeat its guesses would learn the
 * value from the delays, a letter at a time. So any unfinished word is held.
 */
#pragma once

#include "common/buffer.h"
#include "common/text_list.h"

/* A zeroed struct replaces nothing. */
struct redactor {
    struct text_list needles, masks; /* in pairs, the longest first */
    bool in_word[256];
    struct buffer held;
};

/* Also covers the value in base64, in a URL and in a JSON string. */
void redactor_add_secret(struct redactor *redactor, const char *value, const char *placeholder);
/* Covers exactly that text. The mask is cut or filled up to its length. */
void redactor_add(struct redactor *redactor, const char *needle, const char *mask);
bool redactor_is_idle(const struct redactor *redactor);

void redactor_feed(struct redactor *redactor, const char *data, size_t length,
                   struct buffer *output);
/* The stream or the message has ended, so what was held goes out. */
void redactor_flush(struct redactor *redactor, struct buffer *output);
/* For bytes that are whole, and no part of the stream. */
void redactor_apply(const struct redactor *redactor, char *data, size_t length);
void redactor_free(struct redactor *redactor);
