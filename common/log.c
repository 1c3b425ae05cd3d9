#include "common/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/text.h"
#include "common/units.h"

struct log_file {
    pthread_mutex_t lock;
    char *path;
    int fd; /* -1 while it is closed */
};

PRINTF_LIKE(1, 0) static char *compose(const char *format, va_list arguments)
{
    AUTO_FREE char *text = text_vformat(format, arguments);
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_KEEP_LINES);
    return text_format("%s %s\n", clock_stamp().text, text_trim(safe));
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = compose(format, arguments);
    va_end(arguments);
    io_write(STDERR_FILENO, line, strlen(line));
}

struct log_file *log_file_new(const char *path)
{
    struct log_file *file = memory_new(sizeof(*file));
    pthread_mutex_init(&file->lock, NULL);
    file->path = text_copy(path);
    file->fd = -1;
    return file;
}

static void close_locked(struct log_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

static bool is_removed(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink == 0;
}

static void append_locked(struct log_file *file, const void *data, size_t length)
{
    if (file->fd >= 0 && is_removed(file->fd))
        close_locked(file);
    if (file->fd < 0)
        file->fd = open(file->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file->fd < 0 || io_write(file->fd, data, length) < 0)
        return;
    if (lseek(file->fd, 0, SEEK_CUR) <= (off_t)MIB)
        return;
    AUTO_FREE char *older = text_format("%s.1", file->path);
    rename(file->path, older);
    close_locked(file);
}

void log_file_append(struct log_file *file, const void *data, size_t length)
{
    pthread_mutex_lock(&file->lock);
    append_locked(file, data, length);
    pthread_mutex_unlock(&file->lock);
}

void log_file_line(struct log_file *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = compose(format, arguments);
    va_end(arguments);
    log_file_append(file, line, strlen(line));
}

void log_file_close(struct log_file *file)
{
    pthread_mutex_lock(&file->lock);
    close_locked(file);
    pthread_mutex_unlock(&file->lock);
}

void log_file_free(struct log_file *file)
{
    if (!file)
        return;
    close_locked(file);
    pthread_mutex_destroy(&file->lock);
    free(file->path);
    free(file);
}
