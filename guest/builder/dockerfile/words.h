/* The words of an instruction, with their quotes and variables. The caller frees each result. */
#pragma once

#include "common/text_list.h"

#define WORDS_SPACE " \t\r\f\v"

/* `open` is the quote that is open, or NUL. Says whether the character opened or closed one. */
bool words_follow_quote(char character, char *open);
/* Takes the next word as it is written, and the space after it. NULL at the end. */
char *words_next(const char **rest);
char *words_unquote(const char *word);
/* Unquotes, and fills in variables. NULL if one of them, or the way it is used, is unknown. */
char *words_expand(const char *word, const json_t *variables);
/* Adds the items of a list with commas between them. */
void words_split(const char *text, struct text_list *items);
/* As Go reads a boolean, but by its first letter. "" is false. */
bool words_is_true(const char *text);
char *words_lower_case(const char *text);
