#include "config/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"

enum {
    SIZE_LIMIT = 128 * 1024
};

/* YAML begins with ASCII, so a zero byte gives UTF-16 away even without its mark. */
static const char *guess_encoding(const struct buffer *raw)
{
    if (raw->length < 2)
        return "UTF-8";
    if (text_starts(raw->data, "\xff\xfe") || (raw->data[0] && !raw->data[1]))
        return "UTF-16LE";
    return text_starts(raw->data, "\xfe\xff") || (!raw->data[0] && raw->data[1]) ? "UTF-16BE"
                                                                                 : "UTF-8";
}

static int decode(const struct buffer *raw, struct config_source *source, struct error *error)
{
    const char *encoding = guess_encoding(raw);
    size_t unread = raw->length, room = raw->length * 2;
    AUTO_FREE char *decoded = memory_new(room + 1);
    char *from = raw->data, *to = decoded;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_errno(error, "cannot read %s as %s", source->path, encoding);
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);

    AUTO_BUFFER struct buffer text = {0};
    size_t line = 1;
    const char *at = decoded + text_bom_length(decoded);
    for (; *at; at++) {
        if (at[0] == '\r' && at[1] == '\n')
            continue;
        buffer_add(&text, *at == '\r' ? "\n" : at, 1);
        line += *at == '\r' || *at == '\n';
    }
    if (unread || at != to)
        return error_set(error, ERROR_CONFIG, "%s:%zu: this is not %s text; save the file as UTF-8",
                         source->path, line, encoding);
    source->text = buffer_take(&text);
    return 0;
}

static int read_opened(int opened, struct config_source *source, struct error *error)
{
    AUTO_CLOSE int fd = opened;
    AUTO_BUFFER struct buffer raw = {0};
    struct stat facts;
    if (fd < 0 && errno == ENOENT)
        return 0;
    if (fd < 0 && errno == ELOOP)
        return error_set(error, ERROR_CONFIG,
                         "%s is a symbolic link, and yard follows none in a shared folder",
                         source->path);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_set(error, ERROR_CONFIG, "cannot read %s: %s", source->path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return error_set(error, ERROR_CONFIG, "%s is not a regular file", source->path);
    if (io_read_all(fd, SIZE_LIMIT, &raw, NULL, TASK_FOREVER, error) < 0)
        return error_set(error, ERROR_CONFIG, "%s: %s", source->path, error->message);
    return decode(&raw, source, error);
}

int source_read_project(const char *folder, struct config_source *source, struct error *error)
{
    AUTO_FREE char *usual = path_join(folder, "yard.yaml");
    AUTO_FREE char *other = path_join(folder, "yard.yml");
    *source = (struct config_source){.path = text_copy(file_exists(other) ? other : usual)};
    if (file_exists(usual) && file_exists(other))
        return error_set(error, ERROR_CONFIG, "%s has both yard.yaml and yard.yml; remove one",
                         folder);
    return read_opened(file_open_beneath(folder, path_name(source->path), O_RDONLY), source, error);
}

int source_read_file(const char *path, struct config_source *source, struct error *error)
{
    *source = (struct config_source){.path = text_copy(path)};
    return read_opened(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), source, error);
}

int source_read_named(const char *project, const char *location, struct config_source *source,
                      struct error *error)
{
    *source = (struct config_source){.path = source_locate(project, location, NULL)};
    const char *inside = path_below(project, source->path);
    const int fd = inside ? file_open_beneath(project, inside, O_RDONLY)
                          : open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (read_opened(fd, source, error) < 0)
        return -1;
    return source->text ? 0 : error_set(error, ERROR_CONFIG, "%s does not exist", source->path);
}

bool source_is_file(const char *location)
{
    return *location && !strstr(location, "://") && !text_starts(location, "template:");
}

char *source_locate(const char *folder, const char *location, const struct task *task)
{
    AUTO_FREE char *home = places_home(task);
    const char *in_home = path_below("~", location);
    return path_absolute(in_home ? home : folder, in_home ? in_home : location);
}

void source_free(struct config_source *source)
{
    free(source->path);
    free(source->text);
    *source = (struct config_source){0};
}
