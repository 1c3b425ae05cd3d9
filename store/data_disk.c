#include "store/data_disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/text.h"
#include "store/qcow2.h"

/* The folder's name is the format's version. */
#define FOLDER "disk1"
/* The link to the top file. Without it, FIRST is the top. */
#define CURRENT FOLDER ".current"
#define FIRST "data.qcow2"
/* For a run that starts on a snapshot, the link to that snapshot's file. */
#define BASE FOLDER ".base"
/* qemu-img opens its output by name, so in FOLDER a VM could put a link in that name's place. */
#define DRAFTS FOLDER ".drafts"

enum {
    CHAIN_LIMIT = 1000,
    /* Between two steps, a copy can be cancelled. */
    COPY_STEP = 256 * 1024 * 1024,
};

char *data_disk_folder(const struct project *project)
{
    return project_file(project, FOLDER);
}

/* Gives "" if there is no such link. */
static char *read_link(const struct project *project, const char *name)
{
    AUTO_FREE char *link = project_file(project, name);
    char target[PATH_MAX];
    const ssize_t length = readlink(link, target, sizeof(target));
    return text_slice(target, length > 0 ? (size_t)length : 0);
}

static int write_link(const struct project *project, const char *name, const char *target,
                      struct error *error)
{
    AUTO_FREE char *link = project_file(project, name);
    AUTO_FREE char *draft = text_format("%s.new", link);
    AUTO_FREE char *folder = path_parent(link);
    unlink(draft);
    if (symlink(target, draft) < 0)
        return error_errno(error, "cannot create %s", draft);
    /* file_commit would open the link's target, which a VM can replace. */
    if (rename(draft, link) < 0)
        return error_errno(error, "cannot write %s", link);
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) < 0)
        return error_errno(error, "cannot write %s", link);
    return 0;
}

char *data_disk_path(const struct project *project)
{
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *target = read_link(project, CURRENT);
    return path_join(folder, *target ? path_name(target) : FIRST);
}

/* No slash leads out of the folder, and no colon makes QEMU take the name for a protocol. */
bool data_disk_is_file_name(const char *name)
{
    return text_is_plain(name, "-_.") && text_ends(name, ".qcow2");
}

uint64_t data_disk_size(const struct project *project)
{
    AUTO_FREE char *path = data_disk_path(project);
    struct qcow2_header header;
    struct error ignored;
    return qcow2_read_header(path, &header, &ignored) < 0 ? 0 : header.size;
}

/* `base` is the one file outside its own folder that a header may name, or "". */
static int walk(const char *top, const char *base, struct text_list *chain, struct error *error)
{
    text_list_add(chain, top);
    for (;;) {
        const char *path = chain->items[chain->count - 1];
        struct qcow2_header header;
        if (qcow2_read_header(path, &header, error) < 0)
            return -1;
        const char *name = header.backing_name;
        if (!*name)
            return 0;
        if (!data_disk_is_file_name(name) && !text_equal(name, base)) {
            AUTO_FREE char *shown = escape_terminal(name, ESCAPE_ONE_LINE);
            return error_fail(error,
                              "%s has the backing file \"%s\", which is no part of the data disk",
                              path, shown);
        }
        AUTO_FREE char *folder = path_parent(path);
        AUTO_FREE char *below = text_equal(name, base) ? text_copy(base) : path_join(folder, name);
        if (text_list_has(chain, below) || chain->count == CHAIN_LIMIT)
            return error_fail(error, "the backing files of %s form a loop, or are too many", top);
        text_list_add(chain, below);
    }
}

int data_disk_chain_from(const char *path, struct text_list *chain, struct error *error)
{
    return walk(path, "", chain, error);
}

int data_disk_chain(const struct project *project, struct text_list *chain, struct error *error)
{
    AUTO_FREE char *top = data_disk_path(project);
    AUTO_FREE char *base = read_link(project, BASE);
    if (walk(top, base, chain, error) == 0)
        return 0;
    text_list_free(chain);
    return error_hint(error, "go back to a snapshot with `yard snapshot restore NAME`, or give up "
                             "the VM's data with `yard rm`");
}

size_t data_disk_depth(const char *path)
{
    AUTO_TEXT_LIST struct text_list chain = {0};
    struct error ignored;
    data_disk_chain_from(path, &chain, &ignored);
    return chain.count;
}

/* A path for a new file where no VM can reach it, or NULL. Drafts that a crash left are deleted. */
static char *begin_draft(const struct project *project, struct error *error)
{
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *drafts = project_file(project, DRAFTS);
    if (file_make_folders(folder, 0700, error) < 0)
        return NULL;
    if (file_remove_tree(drafts, error) < 0)
        return NULL;
    if (file_make_folders(drafts, 0700, error) < 0)
        return NULL;
    return path_join(drafts, digest_random(12).text);
}

/* Moves the draft to `path` if `result`, that of writing it, is good. */
static int end_draft(const char *draft, const char *path, int result, struct error *error)
{
    AUTO_FREE char *drafts = path_parent(draft);
    struct error ignored;
    if (result == 0)
        result = file_commit(draft, path, error);
    file_remove_tree(drafts, &ignored);
    return result;
}

static int plant_seed(const struct project *project, const char *seed, const char *path,
                      struct error *error)
{
    struct qcow2_header header;
    if (qcow2_read_header(seed, &header, error) < 0)
        return -1;
    if (*header.backing_name)
        return error_fail(error, "%s should be an empty data disk, but has a backing file", seed);
    AUTO_FREE char *draft = begin_draft(project, error);
    if (!draft)
        return -1;
    const int result = file_copy(seed, draft, error);
    return end_draft(draft, path, result, error);
}

bool data_disk_is_new(const struct project *project)
{
    AUTO_FREE char *path = data_disk_path(project);
    return text_equal(path_name(path), FIRST) && !file_exists(path);
}

int data_disk_ensure(const struct project *project, const char *seed, struct error *error)
{
    AUTO_FREE char *path = data_disk_path(project);
    if (data_disk_is_new(project))
        return plant_seed(project, seed, path, error);
    AUTO_TEXT_LIST struct text_list chain = {0};
    return data_disk_chain(project, &chain, error);
}

/* A VM can put a link or a pipe in the place of `from`. */
static int copy_file(const char *from, const char *to, const struct task *task, struct error *error)
{
    struct stat facts;
    AUTO_CLOSE int source = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (source < 0 || fstat(source, &facts) < 0)
        return error_errno(error, "cannot read %s", from);
    if (!S_ISREG(facts.st_mode))
        return error_fail(error, "%s is not a plain file", from);
    AUTO_CLOSE int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (target < 0)
        return error_errno(error, "cannot create %s", to);
    for (ssize_t count; (count = system_copy_part(source, target, COPY_STEP)) != 0;) {
        if (count < 0)
            return error_errno(error, "cannot copy %s", from);
        if (task_sleep(task, 0, error) < 0)
            return -1;
    }
    return fsync(target) < 0 ? error_errno(error, "cannot write %s", to) : 0;
}

/* The headers name their neighbours, so the files keep their names. */
int data_disk_copy(const char *top, const char *records, const struct task *task,
                   struct error *error)
{
    AUTO_TEXT_LIST struct text_list chain = {0};
    AUTO_FREE char *folder = path_join(records, FOLDER);
    if (data_disk_chain_from(top, &chain, error) < 0)
        return -1;
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    for (size_t i = 0; i < chain.count; i++) {
        AUTO_FREE char *copy = path_join(folder, path_name(chain.items[i]));
        if (copy_file(chain.items[i], copy, task, error) < 0)
            return -1;
    }
    AUTO_FREE char *link = path_join(records, CURRENT);
    AUTO_FREE char *target = path_join(FOLDER, path_name(top));
    return symlink(target, link) < 0 ? error_errno(error, "cannot create %s", link) : 0;
}

/* With -u, qemu-img writes the backing file's name and does not open it. */
static int create_overlay(const struct project *project, const char *path, const char *backing_name,
                          uint64_t bytes, const struct task *task, struct error *error)
{
    AUTO_FREE char *size = text_format("%ju", (uintmax_t)bytes);
    AUTO_FREE char *draft = begin_draft(project, error);
    if (!draft)
        return -1;
    const struct program create = {.arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-u",
                                                                  "-f", "qcow2", "-F", "qcow2",
                                                                  "-b", backing_name, draft, size)};
    const int result = program_run(&create, task, error);
    return end_draft(draft, path, result, error);
}

int data_disk_stack(const struct project *project, const char *base, const struct task *task,
                    struct error *error)
{
    AUTO_TEXT_LIST struct text_list chain = {0};
    struct qcow2_header header;
    if (data_disk_chain_from(base, &chain, error) < 0)
        return -1;
    if (qcow2_read_header(base, &header, error) < 0)
        return -1;
    const uint64_t own_size = data_disk_size(project);
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *path = text_format("%s/%s.qcow2", folder, digest_random(12).text);
    const bool foreign = !path_below(folder, base);
    /* A relative name lets the state folder move. */
    const char *backing_name = foreign ? base : path_name(base);
    if (create_overlay(project, path, backing_name, MAX(own_size, header.size), task, error) < 0)
        return -1;
    if (foreign && write_link(project, BASE, base, error) < 0)
        return -1;
    AUTO_FREE char *target = path_join(FOLDER, path_name(path));
    return write_link(project, CURRENT, target, error);
}

/* With -p, qemu-img prints lines such as "    (12.50/100%)". It gives no count of bytes. */
static void report_folding(const struct task *task, const char *line)
{
    const char *figure = strchr(line, '(');
    if (figure && text_ends(line, "/100%)"))
        task_report(task, TASK_PROGRESS, DATA_DISK_FOLDING ": %ld%%", strtol(figure + 1, NULL, 10));
}

/* qemu-img follows the headers itself, but they have been checked, and no VM runs to change one. */
int data_disk_fold(const struct project *project, const char *upper, const struct task *task,
                   struct error *error)
{
    AUTO_TEXT_LIST struct text_list chain = {0};
    if (data_disk_chain_from(upper, &chain, error) < 0)
        return -1;
    if (chain.count > 2) {
        const char *backing_name = path_name(chain.items[2]);
        const struct program rebase = {
            .arguments = PROGRAM_ARGUMENTS("qemu-img", "rebase", "-p", "-t", "writeback", "-f",
                                           "qcow2", "-F", "qcow2", "-b", backing_name, upper),
            .line = report_folding,
            .redraws = true};
        return program_run(&rebase, task, error);
    }
    /* A rebase onto nothing would read the whole virtual size. */
    AUTO_FREE char *draft = begin_draft(project, error);
    if (!draft)
        return -1;
    const struct program convert = {.arguments =
                                        PROGRAM_ARGUMENTS("qemu-img", "convert", "-p", "-f",
                                                          "qcow2", "-O", "qcow2", upper, draft),
                                    .line = report_folding,
                                    .redraws = true};
    const int result = program_run(&convert, task, error);
    return end_draft(draft, upper, result, error);
}
