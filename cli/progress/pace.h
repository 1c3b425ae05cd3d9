/* When a wait's progress is shown, and in which words. Pure; all times are in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pace {
    bool in_place; /* on a terminal, as opposed to a line each time */
    int64_t began;
    int64_t due; /* when the next line is */
    bool shown;
    char stage[512];
    char detail[512]; /* the stage's latest line of output */
};

struct pace pace_begin(bool in_place, int64_t now);
/* A stage is its name, and may go on with a colon and how far it has got. */
void pace_set_stage(struct pace *pace, const char *stage, int64_t now);
void pace_set_detail(struct pace *pace, const char *detail);
/* The line to show now, or NULL. Caller frees. */
char *pace_take_line(struct pace *pace, int64_t now);
