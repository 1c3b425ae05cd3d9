/* Usage: watch-events FOLDER. Prints "ready", and then the events in it and in each new folder. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

static const struct {
    uint32_t mask;
    const char *name;
} kinds[] = {
    {IN_CREATE, "create"}, {IN_MODIFY, "modify"},   {IN_CLOSE_WRITE, "close"},
    {IN_ATTRIB, "attrib"}, {IN_MOVED_FROM, "from"}, {IN_MOVED_TO, "to"},
    {IN_DELETE, "delete"},
};

enum {
    HEARD = IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE | IN_DELETE,
    WATCH_LIMIT = 4096
};

/* Each is empty, or ends in a slash. */
static char *folders[WATCH_LIMIT];

static void watch(int fd, const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s/", folder, name) < 0)
        exit(1);
    const int number = inotify_add_watch(fd, path, HEARD);
    if (number < 0 || number >= WATCH_LIMIT) {
        free(path);
        return;
    }
    free(folders[number]);
    folders[number] = path;
}

static void print(int fd, const struct inotify_event *event)
{
    static uint32_t last_cookie;
    const char *folder = folders[event->wd];
    if (event->mask & IN_ISDIR && event->mask & (IN_CREATE | IN_MOVED_TO))
        watch(fd, folder, event->name);
    const int is_pair = event->mask & IN_MOVED_TO && event->cookie == last_cookie;
    last_cookie = event->cookie;
    for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
        if (event->mask & kinds[i].mask)
            printf("%s%s %s%s%s\n", is_pair ? "moved " : "", kinds[i].name, folder, event->name,
                   event->mask & IN_ISDIR ? "/" : "");
}

int main(int argc, char **argv)
{
    const int fd = inotify_init();
    if (argc != 2 || chdir(argv[1]) < 0 || inotify_add_watch(fd, ".", HEARD) != 1)
        return 1;
    folders[1] = calloc(1, 1);
    puts("ready");
    fflush(stdout);
    char block[4096] __attribute__((aligned(8)));
    for (ssize_t count; (count = read(fd, block, sizeof(block))) > 0; fflush(stdout)) {
        for (const char *at = block; at < block + count;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            if (event->len)
                print(fd, event);
            at += sizeof(*event) + event->len;
        }
    }
    return 1;
}
