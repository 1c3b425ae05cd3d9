#include "store/data_disk.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"

/* The folder's name is the format's version. */
#define FOLDER "disk1"
/* Outside the folder, which QEMU can write. */
#define CURRENT "disk1.current"
/* With no link, this is the top. */
#define FIRST "data.qcow2"

enum {
    QCOW2_MAGIC = 0x514649fb
};

struct qcow2_header {
    uint32_t magic, version;
    uint64_t parent_offset;
    uint32_t parent_length, cluster_bits;
    uint64_t size;
};

char *data_disk_folder(const struct project *project)
{
    return project_file(project, FOLDER);
}

char *data_disk_path(const struct project *project)
{
    AUTO_FREE char *link = project_file(project, CURRENT);
    AUTO_FREE char *folder = data_disk_folder(project);
    char name[PATH_MAX] = "";
    return path_join(folder, readlink(link, name, sizeof(name) - 1) > 0 ? path_name(name) : FIRST);
}

static uint64_t big_endian(uint64_t stored)
{
    return htonl(1) == 1 ? stored : __builtin_bswap64(stored);
}

static struct qcow2_header read_header(int fd)
{
    struct qcow2_header header;
    return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
                   ntohl(header.magic) == QCOW2_MAGIC
               ? header
               : (struct qcow2_header){0};
}

char *data_disk_parent(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *folder = path_parent(path);
    const struct qcow2_header header = read_header(fd);
    char name[PATH_MAX] = "";
    if (!header.parent_offset || pread(fd, name, MIN(ntohl(header.parent_length), sizeof(name) - 1),
                                       (off_t)big_endian(header.parent_offset)) <= 0)
        return NULL;
    return path_absolute(folder, name);
}

static uint64_t size_of(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return big_endian(read_header(fd).size);
}

bool data_disk_is_sound(const char *path)
{
    return size_of(path) != 0;
}

size_t data_disk_depth(const char *path)
{
    size_t depth = 1;
    for (char *below = data_disk_parent(path), *next; below; below = next) {
        next = ++depth < 1000 ? data_disk_parent(below) : NULL;
        free(below);
    }
    return depth;
}

uint64_t data_disk_size(const struct project *project)
{
    AUTO_FREE char *path = data_disk_path(project);
    return size_of(path);
}

void data_disk_list_foreign(const struct project *project, json_t *paths)
{
    AUTO_FREE char *top = project->disposable ? data_disk_path(project) : NULL;
    char *path = top ? data_disk_parent(top) : NULL;
    while (path && text_ends(path, ".qcow2") && !json_has_text(paths, path)) {
        json_array_append_new(paths, json_string(path));
        free(path);
        path = data_disk_parent(json_text_item(paths, json_array_size(paths) - 1));
    }
    free(path);
}

int data_disk_ensure(const struct project *project, const char *seed, struct error *error)
{
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *path = data_disk_path(project);
    if (file_exists(path))
        return 0;
    if (!text_equal(path_name(path), FIRST))
        return error_fail(error, "the data disk's top file, %s, is missing", path);
    return file_make_folders(folder, 0700, error) < 0 ? -1 : file_copy(seed, path, error);
}

int data_disk_stack(const struct project *project, const char *base, const struct task *task,
                    struct error *error)
{
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *path = text_format("%s/%s.qcow2", folder, digest_random(12).text);
    AUTO_FREE char *target = path_join(FOLDER, path_name(path));
    AUTO_FREE char *link = project_file(project, CURRENT);
    AUTO_FREE char *draft = text_format("%s.new", link);
    const uint64_t own_size = data_disk_size(project), base_size = size_of(base);
    AUTO_FREE char *size = text_format("%ju", (uintmax_t)MAX(own_size, base_size));
    /* A relative name lets the state folder move. */
    const char *parent = path_below(folder, base) ? path_name(base) : base;
    const struct program create = {.arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-u",
                                                                  "-f", "qcow2", "-F", "qcow2",
                                                                  "-b", parent, path, size)};
    if (!base_size)
        return error_fail(error, "%s is missing or damaged", base);
    if (file_make_folders(folder, 0700, error) < 0 || program_run(&create, task, error) < 0 ||
        file_commit(path, path, error) < 0)
        return -1;
    unlink(draft);
    return symlink(target, draft) < 0 ? error_errno(error, "cannot create %s", draft)
                                      : file_commit(draft, link, error);
}
