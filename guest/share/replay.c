#include "guest/share/replay.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/protocol/replay.h"
#include "guest/share/covers.h"
#include "guest/share/mounted.h"

struct replay {
    int top;
    const char *project;
    bool knows_mounts; /* they are read at most once in a batch */
    struct text_list mounts;
};

/* A call that left the shares would not be pretended, so this follows no link. */
static int open_folder_of(const struct replay *replay, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    return system_open_beneath(replay->top, folder, O_PATH | O_DIRECTORY);
}

/* Before it makes a name, the kernel always asks for it anew. The server says that it is there. */
static void look_up_anew(int folder, const char *name)
{
    mknodat(folder, name, S_IFREG, 0);
}

/* Setting only the time of change raises IN_MODIFY, and setting both IN_ATTRIB. */
static void touch(int folder, const char *name, bool only_mtime)
{
    const struct timespec times[] = {{.tv_nsec = only_mtime ? UTIME_OMIT : UTIME_NOW},
                                     {.tv_nsec = UTIME_NOW}};
    utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW);
}

/* Closing a pipe would mean something to its reader. */
static void close_after_writing(int folder, const char *name)
{
    struct statx facts;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, STATX_TYPE, &facts) < 0 ||
        !S_ISREG(facts.stx_mode))
        return;
    AUTO_CLOSE int fd = system_open_beneath(folder, name, O_WRONLY);
}

static void pretend(const struct replay *replay, const struct replay_record *record)
{
    setfsgid(REPLAY_FIRST_GROUP + record->number);
    const char *name = path_name(record->path);
    AUTO_CLOSE int folder = open_folder_of(replay, record->path);
    if (record->kind == REPLAY_CREATE && record->is_folder) {
        mkdirat(folder, name, 0);
    } else if (record->kind == REPLAY_CREATE) {
        mknodat(folder, name, S_IFREG, 0);
    } else if (record->kind == REPLAY_DELETE) {
        look_up_anew(folder, name);
        unlinkat(folder, name, record->is_folder ? AT_REMOVEDIR : 0);
    } else if (record->kind == REPLAY_MOVE) {
        AUTO_CLOSE int target_folder = open_folder_of(replay, record->target);
        look_up_anew(folder, name);
        renameat(folder, name, target_folder, path_name(record->target));
    } else if (record->kind == REPLAY_CLOSE) {
        close_after_writing(folder, name);
    } else {
        touch(folder, name, record->kind == REPLAY_MODIFY);
    }
    setfsgid(REPLAY_PLAIN_GROUP);
}

static void refresh(const struct replay *replay, const char *path)
{
    struct statx facts;
    AUTO_CLOSE int folder = open_folder_of(replay, path);
    statx(folder, path_name(path), AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_SIZE, &facts);
}

/* A call that would harm a mount is left out. The refresh gives that mount the new file. */
static bool spares_mount(struct replay *replay, const struct replay_record *record)
{
    if (!record->may_be_mounted)
        return false;
    if (!replay->knows_mounts)
        mounted_list(&replay->mounts);
    replay->knows_mounts = true;
    const bool path_is_mounted = mounted_at_or_below(&replay->mounts, record->path);
    const bool target_is_mounted =
        *record->target && mounted_at_or_below(&replay->mounts, record->target);
    if (path_is_mounted)
        refresh(replay, record->path);
    if (target_is_mounted)
        refresh(replay, record->target);
    return path_is_mounted || target_is_mounted;
}

static void obey(struct replay *replay, const struct replay_record *record)
{
    struct error error;
    if (record->kind == REPLAY_COVER) {
        if (cover_mount(replay->project, record->path, COVER_OF_WORKTREE, &error) < 0)
            log_line("yard-agent: %s", error.message);
    } else if (record->kind == REPLAY_UNCOVER) {
        cover_unmount(record->path);
    } else if (record->kind == REPLAY_REFRESH) {
        refresh(replay, record->path);
    } else if (!spares_mount(replay, record)) {
        pretend(replay, record);
    }
}

/* Gives false if the stream has ended. */
static bool obey_batch(struct replay *replay, int stream, struct buffer *input)
{
    for (;;) {
        const size_t length = strlen(buffer_text(input));
        if (length == input->length) {
            char block[16384];
            const ssize_t count = read(stream, block, sizeof(block));
            if (count <= 0)
                return false;
            buffer_add(input, block, (size_t)count);
            continue;
        }
        struct replay_record record;
        const bool is_valid = replay_parse(input->data, &record);
        const bool is_last = is_valid && record.kind == REPLAY_END;
        if (is_valid && !is_last)
            obey(replay, &record);
        buffer_drop(input, length + 1);
        if (is_last)
            return true;
    }
}

void replay_run(int stream, int top, const char *project)
{
    struct replay replay = {.top = top, .project = project};
    AUTO_BUFFER struct buffer input = {0};
    setfsgid(REPLAY_PLAIN_GROUP);
    while (write(stream, "", 1) == 1 && obey_batch(&replay, stream, &input)) {
        text_list_free(&replay.mounts);
        replay.knows_mounts = false;
    }
    text_list_free(&replay.mounts);
}
