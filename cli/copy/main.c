/*
 * yard-tar: the host's half of `yard cp`, and what unpacks, exports and verifies runs. It is a
 * program of its own because libarchive takes longer to load than most of yard's verbs take to run.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/copy/run_changes.h"
#include "cli/copy/run_check.h"
#include "cli/copy/tree.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/progress/tar_size.h"
#include "cli/verbs.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/signing/run_files.h"
#include "common/text.h"

/* For `yard runs export`, which becomes this program. */
static int export(const char *path, const char *top, struct error *error)
{
    struct meter meter = {.task = &progress_task, .what = "Exporting the run"};
    progress_begin(meter.what);
    AUTO_FREE char *changes = path_join(path, RUN_CHANGES_FOLDER);
    const struct tree_source source = {.path = path, .top = top, .left_out = changes};
    meter.total = tar_size(path) - (file_exists(changes) ? tar_size(changes) : 0);
    const int result = tree_pack(&source, STDOUT_FILENO, &meter, error);
    progress_end();
    return result;
}

/* For `yard runs verify`, likewise. `arguments` are "text" or "json", a path, and a key or NULL. */
static int verify(char **arguments)
{
    struct error error;
    int status = run_check(arguments[1], arguments[2], text_equal(arguments[0], "json"), &error);
    if (status >= 0 && fflush(stdout) != 0)
        status = error_errno(&error, "cannot write the output");
    if (status >= 0)
        return status;
    output_error(&error);
    return error.code == ERROR_USAGE ? EXIT_USAGE : 1;
}

/* tar pads its output, and the sender must not be cut off before it has finished. */
static void skip_padding(int fd)
{
    enum {
        MOST_READS = 64
    };
    char padding[16384];
    for (int i = 0; i < MOST_READS; i++)
        if (read(fd, padding, sizeof(padding)) <= 0)
            return;
}

/* For `yard cp`, which has a pipe. */
static int unpack_input(const char *target, struct error *error)
{
    if (tree_unpack(STDIN_FILENO, target, error) < 0)
        return -1;
    skip_padding(STDIN_FILENO);
    return 0;
}

/* For yardd, which has a run's results in a file. */
static int unpack_file(const char *target, const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot read %s", path);
    return tree_unpack(fd, target, error);
}

static int run(int argc, char **argv, struct error *error)
{
    if (argc == 4 && text_equal(argv[1], "export"))
        return export(argv[2], argv[3], error);
    output_expect_progress();
    if (argc == 4 && text_equal(argv[1], "pack")) {
        const struct tree_source source = {.path = argv[2], .top = argv[3]};
        return tree_pack(&source, STDOUT_FILENO, NULL, error);
    }
    if (argc == 3 && text_equal(argv[1], "unpack"))
        return unpack_input(argv[2], error);
    if (argc == 4 && text_equal(argv[1], "unpack"))
        return unpack_file(argv[2], argv[3], error);
    if (argc == 5 && text_equal(argv[1], "changes"))
        return run_changes_unpack(argv[2], argv[3], argv[4], error);
    return error_fail(
        error, "yard-tar is a helper that yard starts by itself; to copy files, run `yard cp`");
}

int main(int argc, char **argv)
{
    if (argc >= 4 && text_equal(argv[1], "verify"))
        return verify(argv + 2);
    struct error error;
    if (run(argc, argv, &error) >= 0)
        return 0;
    output_error(&error);
    return 1;
}
