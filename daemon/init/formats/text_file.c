#include "daemon/init/formats/text_file.h"

#include <sys/stat.h>

#include "common/os/io.h"
#include "common/text.h"
#include "common/units.h"

static size_t mark_length(const char *text)
{
    const bool is_utf16 = text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff");
    return is_utf16 ? 2 : text_bom_length(text);
}

static int check(int fd, size_t limit, struct error *error)
{
    struct stat facts;
    if (fstat(fd, &facts) < 0 || !S_ISREG(facts.st_mode))
        return error_fail(error, "it is not a regular file");
    if ((uint64_t)facts.st_size > limit)
        return error_fail(error, "it is larger than %s", units_size(limit).text);
    return 0;
}

char *text_file_read(int fd, size_t limit, struct error *error)
{
    AUTO_BUFFER struct buffer raw = {0};
    if (check(fd, limit, error) < 0)
        return NULL;
    if (io_read_all(fd, limit, &raw, NULL, TASK_FOREVER, error) < 0)
        return NULL;
    char *text = memory_new(raw.length + 1), *end = text;
    for (size_t i = mark_length(buffer_text(&raw)); i < raw.length; i++)
        if (raw.data[i] != '\0' && raw.data[i] != '\r')
            *end++ = raw.data[i];
    return text;
}
