#include "guest/share/mounted.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"

/* The first fields of a line. */
struct mount {
    const char *id, *parent_id, *source, *place;
    bool is_share;
};

/* The kernel writes a space as \040. */
static const char *unescape(char *field)
{
    char *to = field;
    for (const char *from = field; *from; to++) {
        if (*from != '\\' || strspn(from + 1, "01234567") < 3) {
            *to = *from++;
            continue;
        }
        *to = (char)strtol((char[]){from[1], from[2], from[3], '\0'}, NULL, 8);
        from += 4;
    }
    *to = '\0';
    return field;
}

static bool read_line(char *line, struct mount *mount)
{
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line)
        return false;
    *mount = (struct mount){.id = fields[0],
                            .parent_id = fields[1],
                            .source = unescape(fields[3]),
                            .place = unescape(fields[4]),
                            .is_share = strstr(line, " - virtiofs ") != NULL};
    return true;
}

static void add_places(const struct mount *share, const struct mount *mounts, size_t count,
                       struct text_list *places)
{
    text_list_add_once(places, share->source);
    for (size_t i = 0; i < count; i++) {
        const char *inside = path_below(share->place, mounts[i].place);
        if (!inside || !text_equal(mounts[i].parent_id, share->id))
            continue;
        AUTO_FREE char *covered = path_join(share->source, inside);
        text_list_add_once(places, covered);
    }
}

void mounted_read_table(char *table, struct text_list *places)
{
    AUTO_FREE struct mount *mounts = NULL;
    size_t count = 0;
    for (char *line; (line = strsep(&table, "\n"));) {
        mounts = memory_resize(mounts, count + 1, sizeof(*mounts));
        count += read_line(line, &mounts[count]);
    }
    for (size_t i = 0; i < count; i++)
        if (mounts[i].is_share)
            add_places(&mounts[i], mounts, count, places);
}

struct search {
    struct text_list namespaces;
    struct text_list *places;
};

static int add_process(void *context, const char *folder, const char *pid)
{
    struct search *search = context;
    char namespace[64] = "";
    AUTO_FREE char *link = text_format("%s/%s/ns/mnt", folder, pid);
    if (!isdigit((unsigned char)*pid) || readlink(link, namespace, sizeof(namespace) - 1) < 0 ||
        text_list_has(&search->namespaces, namespace))
        return 0;
    AUTO_FREE char *path = text_format("%s/%s/mountinfo", folder, pid);
    AUTO_FREE char *table = file_text(path);
    if (*table)
        text_list_add(&search->namespaces, namespace);
    mounted_read_table(table, search->places);
    return 0;
}

void mounted_list(struct text_list *places)
{
    struct search search = {.places = places};
    file_each("/proc", add_process, &search);
    text_list_free(&search.namespaces);
}

bool mounted_at_or_below(const struct text_list *places, const char *path)
{
    for (size_t i = 0; i < places->count; i++)
        if (*places->items[i] && path_below(path, places->items[i] + 1))
            return true;
    return false;
}
