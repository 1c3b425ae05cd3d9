/* Lines for people to read later. Safe on any thread; foreign text is escaped. */
#pragma once

#include "common/memory.h"

/* To standard error, with the time. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/*
 * A capped file: past 1 MiB it becomes PATH.1 and starts again. It is opened by the first write
 * and stays open. What is written while its folder is missing is dropped.
 */
struct log_file;

struct log_file *log_file_new(const char *path);
/* Writes a line with the time. */
void log_file_line(struct log_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes bytes as they are. */
void log_file_append(struct log_file *file, const void *data, size_t length);
/* Gives up the descriptor until the next write. */
void log_file_close(struct log_file *file);
/* Accepts NULL. */
void log_file_free(struct log_file *file);
