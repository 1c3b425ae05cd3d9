#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/escape.h"
#include "common/os/io.h"
#include "common/text.h"

enum {
    POLL_MS = 200,
    LINE_LIMIT = 16384
};

struct source {
    const char *name;
    int fd;
    struct buffer pending;
};

static void print_line(const struct source *source, const char *line, bool json)
{
    AUTO_FREE char *safe = escape_terminal(line, ESCAPE_ONE_LINE);
    json_auto_t *entry = json_pack("{ss ss}", "source", source->name, "text", safe);
    AUTO_FREE char *text =
        json ? json_dumps(entry, JSON_COMPACT) : text_format("%-8s%s", source->name, safe);
    puts(text);
}

static void print_new(struct source *source, bool json)
{
    struct error ignored;
    struct buffer *pending = &source->pending;
    while (source->fd >= 0 && io_read_some(source->fd, pending, NULL, 0, &ignored) > 0) {
        const char *end;
        while ((end = memchr(buffer_text(pending), '\n', pending->length)) ||
               pending->length > LINE_LIMIT) {
            const size_t length = end ? (size_t)(end - pending->data) + 1 : pending->length;
            AUTO_FREE char *line = text_trim(text_slice(pending->data, length));
            print_line(source, line, json);
            buffer_drop(pending, length);
        }
    }
}

/* A full log is renamed, and a new one begun. */
static void catch_up(struct source *source, const char *folder, bool json)
{
    AUTO_FREE char *path = text_format("%s/%s.log", folder, source->name);
    struct stat opened, named;
    print_new(source, json);
    if (stat(path, &named) < 0 ||
        (fstat(source->fd, &opened) == 0 && opened.st_ino == named.st_ino))
        return;
    memory_close_at(&source->fd);
    source->fd = open(path, O_RDONLY | O_CLOEXEC);
    print_new(source, json);
}

static int run_logs(const struct invocation *invocation, struct error *error)
{
    json_auto_t *found = yardd_call("locate", NULL, error);
    if (!found)
        return -1;
    struct source sources[] = {{"console", -1, {0}}, {"yard", -1, {0}}};
    do {
        for (size_t i = 0; i < COUNT_OF(sources) && *json_text(found, "folder"); i++)
            catch_up(&sources[i], json_text(found, "folder"), invocation->json);
        fflush(stdout);
    } while (json_flag(invocation->options, "follow") && task_sleep(NULL, POLL_MS, error) == 0);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        memory_close_at(&sources[i].fd);
        buffer_free(&sources[i].pending);
    }
    return 0;
}

static const struct verb_option logs_options[] = {
    {"follow", 'f', NULL, "Keep printing new lines"},
    {0},
};

const struct verb verb_logs = {
    .name = "logs",
    .function = run_logs,
    .summary = "Show yard's log of this project, and the VM's console",
    .description =
        "Look here when the VM does not start. For a container's output, use `docker logs`.",
    .flags = VERB_REPORTS,
    .options = logs_options,
};
