/* Results go to stdout and all else to stderr. Foreign text is escaped on the way. */
#pragma once

#include "common/json.h"

void output_error(const struct error *error);
void output_notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* A line of progress. On a terminal, a detail replaces the one before it. */
void output_step(const char *format, ...) PRINTF_LIKE(1, 2);
void output_detail(const char *text);
/* Whether stderr is a terminal on which a line can be replaced. */
bool output_can_redraw(void);
/* For cli/progress/. Any thread may call it. */
void output_progress(const char *text, bool in_place);
void output_end_progress(void);
/* For a helper of yard's: each message must clear the line that yard may be showing. */
void output_expect_progress(void);
/* Writes a command's own output, which progress then never shares a line with. As io_write. */
int output_foreign(int fd, const char *data, size_t length);

void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* A label and a value, lined up with the others. */
void output_field(const char *label, const char *format, ...) PRINTF_LIKE(2, 3);
/* `rows` is an array of arrays of strings. */
void output_table(const json_t *rows);
/* Gives 0, for a verb to return. */
int output_json(const json_t *value);
/* The same on one line, for output that keeps coming. */
void output_json_line(const json_t *value);
/* An array's strings or numbers with commas between, or `none`. Caller frees. */
char *output_join(const json_t *list, const char *none);

/* Notices for the latest refusals among an egress log's entries. */
void output_refusals(const json_t *entries);

bool output_can_ask(void);
bool output_ask(const char *question);
/* Before deleting `what`: passes if `forced`, or on a yes at the terminal. */
int output_confirm_loss(const char *what, bool forced, struct error *error);
