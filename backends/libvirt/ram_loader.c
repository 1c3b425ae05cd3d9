#include "backends/libvirt/ram_loader.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "backends/libvirt/process_view.h"
#include "backends/libvirt/sparse.h"
#include "backends/libvirt/warm.h"
#include "common/os/path.h"
#include "common/units.h"

#define PIECE (16 * MIB)

enum {
    LOOK_US = 1000
};

struct ram_loader {
    const char *run_folder;
    char *path;
    uint64_t bytes;
    atomic_uint_least64_t next; /* where the first piece begins that nobody has taken */
    atomic_int problem;         /* an errno */
    pthread_t thread;
    bool has_thread;
};

static bool has_work(struct ram_loader *loader)
{
    return loader->next < loader->bytes;
}

static void give_up(struct ram_loader *loader, int problem)
{
    loader->problem = problem;
    loader->next = loader->bytes;
}

/* Each thread has descriptors of its own, since the copy moves their offsets. */
static void copy_pieces(struct ram_loader *loader, int ram)
{
    AUTO_CLOSE int saved = open(loader->path, O_RDONLY | O_CLOEXEC);
    if (saved < 0)
        give_up(loader, errno);
    for (uint64_t start; (start = atomic_fetch_add(&loader->next, PIECE)) < loader->bytes;) {
        const uint64_t end = MIN(start + PIECE, loader->bytes);
        if (sparse_copy(saved, ram, (off_t)start, (off_t)end, false) < 0)
            give_up(loader, errno ? errno : EIO);
    }
}

static void *copy_early(void *context)
{
    struct ram_loader *loader = context;
    while (has_work(loader)) {
        AUTO_CLOSE int ram = process_view_open_ram(loader->run_folder, O_WRONLY);
        if (ram >= 0)
            copy_pieces(loader, ram);
        else
            usleep(LOOK_US);
    }
    return NULL;
}

struct ram_loader *ram_loader_begin(const struct backend_spec *spec)
{
    if (!spec->boot->template)
        return NULL;
    struct ram_loader *loader = memory_new(sizeof(*loader));
    loader->run_folder = spec->vm.run_folder;
    loader->path = path_join(spec->boot->template, WARM_RAM_FILE);
    loader->bytes = spec->plan->memory;
    loader->has_thread = pthread_create(&loader->thread, NULL, copy_early, loader) == 0;
    return loader;
}

static void join(struct ram_loader *loader)
{
    if (loader->has_thread)
        pthread_join(loader->thread, NULL);
    loader->has_thread = false;
}

int ram_loader_finish(struct ram_loader *loader, const struct task *task, struct error *error)
{
    AUTO_CLOSE int ram = process_view_open_ram(loader->run_folder, O_WRONLY);
    if (ram < 0)
        return error_errno(error, "cannot open the VM's memory");
    copy_pieces(loader, ram);
    join(loader);
    errno = loader->problem;
    if (errno)
        return error_errno(error, "cannot load %s", loader->path);
    task_report(task, TASK_TRACE, "host: copying the rest of the RAM");
    return 0;
}

void ram_loader_free_at(struct ram_loader **loader)
{
    if (!*loader)
        return;
    give_up(*loader, ECANCELED);
    join(*loader);
    free((*loader)->path);
    free(*loader);
}
