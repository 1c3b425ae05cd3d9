#include "review/journal/entry.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    DIGEST_LENGTH = 64
};

int journal_entry_open_parent(int repo, const char *path)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = slash ? text_slice(path, (size_t)(slash - path)) : text_copy(".");
    return system_open_beneath(repo, parent, O_RDONLY | O_DIRECTORY);
}

bool journal_entry_has_no_way(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

static struct digest_text digest_of(const char *data, size_t length)
{
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, data, length);
    return digest_finish(&digest, DIGEST_LENGTH);
}

static int copy_and_digest(int from, int to, struct digest_text *result)
{
    struct digest digest;
    char block[65536];
    ssize_t count;
    digest_start(&digest);
    while ((count = read(from, block, sizeof(block))) > 0) {
        digest_add(&digest, block, (size_t)count);
        if (to >= 0 && io_write(to, block, (size_t)count) < 0)
            return -1;
    }
    *result = digest_finish(&digest, DIGEST_LENGTH);
    return count < 0 ? -1 : 0;
}

static int read_link(int folder, const char *name, int copy, struct journal_entry *entry)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(folder, name, target, sizeof(target));
    if (length < 0)
        return -1;
    entry->state.kind = JOURNAL_LINK;
    entry->state.digest = digest_of(target, (size_t)length);
    return copy < 0 ? 0 : io_write(copy, target, (size_t)length);
}

static int read_file(int folder, const char *name, int copy, struct journal_entry *entry)
{
    struct stat facts;
    AUTO_CLOSE int fd = system_open_beneath(folder, name, O_RDONLY);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return -1;
    entry->is_special = !S_ISREG(facts.st_mode);
    if (entry->is_special)
        return 0;
    /* First, so that a writer cannot finish between the reading and this question. */
    entry->has_writer = system_has_writer(fd);
    entry->state.kind = JOURNAL_FILE;
    entry->state.mode = facts.st_mode & 0777;
    return copy_and_digest(fd, copy, &entry->state.digest);
}

int journal_entry_read(int folder, const char *name, int copy, struct journal_entry *entry)
{
    struct stat facts;
    *entry = (struct journal_entry){0};
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISLNK(facts.st_mode))
        return read_link(folder, name, copy, entry);
    if (S_ISREG(facts.st_mode))
        return read_file(folder, name, copy, entry);
    entry->is_special = !S_ISDIR(facts.st_mode);
    if (!entry->is_special)
        entry->state = (struct journal_state){.kind = JOURNAL_FOLDER, .mode = facts.st_mode & 0777};
    return 0;
}

int journal_entry_find(int repo, const char *path, int copy, struct journal_entry *entry)
{
    *entry = (struct journal_entry){0};
    AUTO_CLOSE int parent = journal_entry_open_parent(repo, path);
    if (parent < 0)
        return journal_entry_has_no_way() ? 0 : -1;
    return journal_entry_read(parent, path_name(path), copy, entry);
}

bool journal_entry_is(const struct journal_entry *entry, const struct journal_state *state)
{
    if (entry->is_special || entry->state.kind != state->kind)
        return false;
    if (state->kind == JOURNAL_FILE && (entry->state.mode ^ state->mode) & S_IXUSR)
        return false;
    return text_equal(entry->state.digest.text, state->digest.text);
}

bool journal_entry_exists(const struct journal_entry *entry)
{
    return entry->is_special || entry->state.kind != JOURNAL_ABSENT;
}

static int check_digest(const struct digest_text *found, const struct journal_state *state)
{
    if (text_equal(found->text, state->digest.text))
        return 0;
    errno = EBADMSG;
    return -1;
}

static int make_link(int folder, const char *name, const struct journal_state *state, int source)
{
    char target[PATH_MAX] = "";
    if (read(source, target, sizeof(target) - 1) < 0)
        return -1;
    const struct digest_text found = digest_of(target, strlen(target));
    if (check_digest(&found, state) < 0)
        return -1;
    return symlinkat(target, folder, name);
}

static int make_file(int folder, const char *name, const struct journal_state *state, int source)
{
    struct digest_text found;
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || copy_and_digest(source, fd, &found) < 0)
        return -1;
    if (check_digest(&found, state) < 0)
        return -1;
    return fchmod(fd, state->mode);
}

int journal_entry_make(int folder, const char *name, const struct journal_state *state,
                       const char *source)
{
    AUTO_CLOSE int fd = open(source, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (state->kind == JOURNAL_LINK)
        return make_link(folder, name, state, fd);
    return make_file(folder, name, state, fd);
}
