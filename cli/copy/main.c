/*
 * yard-tar: the host's half of `yard cp`, and what unpacks, exports and verifies runs. It is a
 * program of its own because libarchive takes longer to load than most of yard's verbs take to run.
 */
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

int main(int argc, char **argv)
{
    if (argc >= 4 && text_equal(argv[1], "verify"))
        return verify(argv + 2);
    struct error error;
    int result = -1;
    const bool exports = argc == 4 && text_equal(argv[1], "export");
    if (!exports)
        output_expect_progress();
    /* yardd names a file, where `yard cp` has a pipe. */
    if (argc == 4 && text_equal(argv[1], "unpack") && freopen(argv[3], "r", stdin))
        argc--;
    if (exports)
        result = export(argv[2], argv[3], &error);
    else if (argc == 4 && text_equal(argv[1], "pack"))
        result = tree_pack(&(struct tree_source){.path = argv[2], .top = argv[3]}, STDOUT_FILENO,
                           NULL, &error);
    else if (argc == 3 && text_equal(argv[1], "unpack"))
        result = tree_unpack(STDIN_FILENO, argv[2], &error);
    else if (argc == 5 && text_equal(argv[1], "changes"))
        result = run_changes_unpack(argv[2], argv[3], argv[4], &error);
    else
        error_fail(&error,
                   "yard-tar is a helper that yard starts by itself; to copy files, run `yard cp`");
    /* tar pads its output, and the sender must not be cut off before it has finished. */
    char padding[16384];
    for (int i = 0;
         result == 0 && argc == 3 && i < 64 && read(STDIN_FILENO, padding, sizeof(padding)) > 0;
         i++)
        continue;
    if (result < 0)
        output_error(&error);
    return result < 0;
}
