#include "guest/builder/solve/workspace.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"

#define CACHE_MOUNTS "buildah-cache-"

static char *disk_root, *memory_root, *podman_temporary;

/* A context or an output may have folders that even their owner cannot change. */
static int remove_entry(void *context, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat facts;
    if (unlink(path) == 0 || lstat(path, &facts) < 0 || !S_ISDIR(facts.st_mode))
        return 0;
    chmod(path, 0700);
    file_each(path, remove_entry, context);
    rmdir(path);
    return 0;
}

static int remove_unless_cache(void *context, const char *folder, const char *name)
{
    return text_starts(name, CACHE_MOUNTS) ? 0 : remove_entry(context, folder, name);
}

int workspace_prepare(struct error *error)
{
    const char *home = getenv("HOME");
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    if (!home || !runtime)
        return error_fail(error, "HOME and XDG_RUNTIME_DIR must be set");
    disk_root = path_join(home, ".cache/yard-builder/builds");
    podman_temporary = path_join(home, ".cache/yard-builder/tmp");
    memory_root = path_join(runtime, "yard-builder");
    file_each(disk_root, remove_entry, NULL);
    file_each(memory_root, remove_entry, NULL);
    file_each(podman_temporary, remove_unless_cache, NULL);
    /* Cache mounts live there, and are to last as the images do. */
    setenv("TMPDIR", podman_temporary, 1);
    return 0;
}

int workspace_open(struct workspace *workspace, struct error *error)
{
    const struct digest_text name = digest_random(12);
    *workspace = (struct workspace){.folder = path_join(disk_root, name.text),
                                    .private = path_join(memory_root, name.text)};
    if (file_make_folders(podman_temporary, 0700, error) < 0)
        return -1;
    if (file_make_folders(workspace->folder, 0700, error) < 0)
        return -1;
    return file_make_folders(workspace->private, 0700, error);
}

char *workspace_path(struct workspace *workspace, const char *folder)
{
    return text_format("%s/%u", folder, ++workspace->names);
}

char *workspace_find_inside(const char *folder, const char *name)
{
    AUTO_FREE char *top = realpath(folder, NULL);
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *real = realpath(path, NULL);
    return top && real && path_below(top, real) ? text_copy(real) : NULL;
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace->folder)
        return;
    remove_entry(NULL, memory_root, path_name(workspace->private));
    remove_entry(NULL, disk_root, path_name(workspace->folder));
    free(workspace->folder);
    free(workspace->private);
    *workspace = (struct workspace){0};
}

char *workspace_cache_mounts(void)
{
    return text_format("%s/" CACHE_MOUNTS "%u", podman_temporary, getuid());
}
