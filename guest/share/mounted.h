/*
 * The places in the shares that a mount shows or covers, in any container. The kernel drops or
 * deadens such a mount when it believes that its place was deleted.
 */
#pragma once

#include "common/text_list.h"

/* Adds them, each from the top of the file server's file system, as "/0/src". Blocks. */
void mounted_list(struct text_list *places);
/* Adds those of one /proc/PID/mountinfo, which this changes. */
void mounted_read_table(char *table, struct text_list *places);
/* Whether one of them is that path, given without the first slash, or lies below it. */
bool mounted_at_or_below(const struct text_list *places, const char *path);
