#include "review/copy/transfer.h"

#include <errno.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"

enum {
    THREAD_LIMIT = 8,
    /* Threads that work far apart in the list seldom wait for the same folder. */
    BATCH_SIZE = 256,
};

struct work {
    const struct transfer *transfer;
    struct manifest *files;
    atomic_size_t next;
    atomic_bool has_failed;
    struct error *error; /* for the first thread that fails */
};

static int send_bytes(int input, int output, size_t size)
{
    while (size) {
        const ssize_t count = sendfile(output, input, NULL, size);
        if (count <= 0)
            return (int)count;
        size -= (size_t)count;
    }
    return 0;
}

static int write_bytes(int input, int output, bool needs_hash, struct content *content)
{
    if (needs_hash && content->size <= CONTENT_TEXT_LIMIT)
        return content_load(input, content) < 0 ? -1
                                                : io_write(output, content->data, content->size);
    /* Some file systems can share the blocks until either file is written. */
    if (ioctl(output, FICLONE, input) == 0)
        return needs_hash ? content_stream(input, -1, content) : 0;
    return needs_hash ? content_stream(input, output, content)
                      : send_bytes(input, output, content->size);
}

/* Each leaves errno set when it fails. Git trusts a file whose time is the one in its index. */
static int write_file(const struct transfer *transfer, const char *path, int input,
                      struct content *content, struct stat *written)
{
    const struct timespec times[] = {content->facts.st_atim, content->facts.st_mtim};
    AUTO_CLOSE int output =
        openat(transfer->to, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, content->mode);
    if (output < 0 || write_bytes(input, output, transfer->pack, content) < 0)
        return -1;
    return futimens(output, times) < 0 ? -1 : fstat(output, written);
}

static int write_link(const struct transfer *transfer, const char *path,
                      const struct content *content, struct stat *written)
{
    const struct timespec times[] = {content->facts.st_atim, content->facts.st_mtim};
    if (symlinkat(content->data, transfer->to, path) < 0)
        return -1;
    if (utimensat(transfer->to, path, times, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    return fstatat(transfer->to, path, written, AT_SYMLINK_NOFOLLOW);
}

static int transfer_one(const struct transfer *transfer, struct manifest_entry *entry,
                        struct error *error)
{
    if (entry->kind == MANIFEST_GIT)
        return 0;
    AUTO_CONTENT struct content content = {0};
    AUTO_CLOSE int input = content_open(transfer->from, entry->path, &content);
    if (input < 0 && errno != ENOENT)
        return error_errno(error, "cannot read %s", entry->path);
    if (!content_is_present(&content)) {
        entry->kind = MANIFEST_GONE;
        return 0;
    }
    struct stat written;
    const int result = content.kind == CONTENT_LINK
                           ? write_link(transfer, entry->path, &content, &written)
                           : write_file(transfer, entry->path, input, &content, &written);
    if (result < 0)
        return error_errno(error, "cannot copy %s", entry->path);
    if (!transfer->pack)
        return 0;
    if (pack_record(transfer->pack, entry, &content, error) < 0)
        return -1;
    entry->inode = written.st_ino;
    entry->changed = content_change_time(&written);
    return 0;
}

static void *take_batches(void *context)
{
    struct work *work = context;
    const size_t count = work->files->count;
    struct error error;
    while (!work->has_failed) {
        const size_t first = atomic_fetch_add(&work->next, BATCH_SIZE);
        if (first >= count)
            break;
        for (size_t i = first; i < first + BATCH_SIZE && i < count; i++) {
            if (transfer_one(work->transfer, &work->files->entries[i], &error) == 0)
                continue;
            if (!atomic_exchange(&work->has_failed, true))
                *work->error = error;
            break;
        }
    }
    return NULL;
}

int transfer_files(const struct transfer *transfer, struct manifest *files, struct error *error)
{
    struct work work = {.transfer = transfer, .files = files, .error = error};
    const size_t cpus = system_cpus();
    pthread_t threads[THREAD_LIMIT - 1];
    size_t started = 0;
    while (started < COUNT_OF(threads) && started + 1 < cpus &&
           (started + 1) * BATCH_SIZE < files->count &&
           pthread_create(&threads[started], NULL, take_batches, &work) == 0)
        started++;
    take_batches(&work);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return work.has_failed ? -1 : 0;
}
