/*
 * yard-tar: the host's half of `yard cp`. It is a program of its own because libarchive takes
 * longer to load than most of yard's verbs take to run.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/copy/tree.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/progress/tar_size.h"
#include "common/text.h"

/* For `yard runs export`, which becomes this program. */
static int export(const char *path, const char *top, struct error *error)
{
    struct meter meter = {.task = &progress_task, .what = "Exporting the run"};
    progress_begin(meter.what);
    meter.total = tar_size(path);
    const int result = tree_pack(path, top, STDOUT_FILENO, &meter, error);
    progress_end();
    return result;
}

int main(int argc, char **argv)
{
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
        result = tree_pack(argv[2], argv[3], STDOUT_FILENO, NULL, &error);
    else if (argc == 3 && text_equal(argv[1], "unpack"))
        result = tree_unpack(STDIN_FILENO, argv[2], &error);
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
