#include "daemon/review/run_capture.h"

#include <fcntl.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/signing/run_files.h"
#include "common/text.h"
#include "daemon/channel/guest_command.h"
#include "daemon/review/review.h"
#include "daemon/review/subject.h"
#include "model/run_limits.h"
#include "store/runs.h"

/* Beside the files, the stream has their names, headers and padding. */
#define STREAM_LIMIT (RUN_CHANGES_BYTE_LIMIT + 128 * MIB)

enum {
    FETCH_MS = 300000,
    NS_PER_MS = 1000000
};

static int fetch(const struct run_capture *capture, const char *archive, struct error *error)
{
    AUTO_FREE char *script_path = places_template("run/send-changes.sh");
    AUTO_BUFFER struct buffer script = {0};
    if (file_read(script_path, MIB, &script, error) < 0)
        return -1;
    AUTO_CLOSE int fd = open(archive, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot write %s", archive);
    AUTO_FREE char *user = text_format("%d", GUEST_UID);
    AUTO_FREE char *most_bytes = text_format("%ju", (uintmax_t)RUN_CHANGES_BYTE_LIMIT);
    AUTO_FREE char *most_paths = text_format("%d", RUN_CHANGES_PATH_LIMIT);
    struct meter meter = {.task = capture->task, .what = "Fetching the run's changes"};
    meter_set(&meter, 0);
    const struct guest_command send = {
        .arguments = PROGRAM_ARGUMENTS("/bin/bash", "-c", buffer_text(&script), "send-changes",
                                       capture->plan->project.path, user, most_bytes, most_paths),
        .as_root = true,
        .timeout_ms = FETCH_MS,
        .output_fd = fd,
        .output_limit = STREAM_LIMIT,
        .output_meter = &meter};
    return guest_run(capture->guest, &send, error);
}

/* Gives the paths that the run wrote or removed, or NULL. */
static json_t *unpack(const struct run_capture *capture, const char *archive, const char *tree,
                      struct error *error)
{
    AUTO_FREE char *helper = places_program("yard-tar");
    AUTO_FREE char *list = project_file(capture->run, "changes.json");
    const struct program program = {.arguments =
                                        PROGRAM_ARGUMENTS(helper, "changes", archive, tree, list)};
    if (program_run(&program, NULL, error) < 0)
        return NULL;
    json_error_t problem;
    json_t *paths = json_load_file(list, 0, &problem);
    if (!paths)
        error_fail(error, "cannot read %s: %s", list, problem.text);
    return paths;
}

static int record_baseline(const struct run_capture *capture, const char *folder, json_t *paths,
                           struct error *error)
{
    json_t *request = subject_fields(capture->plan, folder, capture->task);
    json_object_set_new(request, "since", json_integer(capture->started * NS_PER_MS));
    json_object_set(request, "touched", paths);
    json_auto_t *result = review_run("baseline", request, capture->task, error);
    return result ? 0 : -1;
}

static int keep(const struct run_capture *capture, const char *folder, size_t *path_count,
                struct error *error)
{
    const struct plan *plan = capture->plan;
    const struct share *share = share_list_find(&plan->shares, plan->project.path);
    if (project_is_workspace(&plan->project))
        return error_fail(error, "it ran on a workspace's files, and not on the project's");
    if (!plan->overlay)
        return error_fail(error, "it had --write, so it changed the project's folder itself");
    if (!share || !share->overlay)
        return error_fail(error, "it could not write to the project's folder");
    AUTO_FREE char *archive = project_file(capture->run, "changes.tar");
    AUTO_FREE char *tree = path_join(folder, WORKSPACE_TREE);
    AUTO_FREE char *baseline = path_join(folder, WORKSPACE_BASELINE);
    if (fetch(capture, archive, error) < 0)
        return -1;
    if (file_make_folders(tree, 0700, error) < 0 || file_make_folders(baseline, 0700, error) < 0)
        return -1;
    json_auto_t *paths = unpack(capture, archive, tree, error);
    if (!paths)
        return -1;
    *path_count = json_array_size(paths);
    return record_baseline(capture, folder, paths, error);
}

/* Where a failure quotes the script or yard-tar, the quote is the cause. */
static const char *cause_of(const struct error *error)
{
    const char *quote = strstr(error->message, ":\n");
    const char *cause = quote ? quote + strlen(":\n") : error->message;
    return text_starts(cause, "yard: ") ? cause + strlen("yard: ") : cause;
}

json_t *run_capture_changes(const struct run_capture *capture)
{
    AUTO_FREE char *folder = runs_file(capture->run->id, RUN_CHANGES_FOLDER);
    struct error error, ignored;
    size_t path_count = 0;
    if (keep(capture, folder, &path_count, &error) == 0)
        return json_pack("{sb sI}", "kept", true, "paths", (json_int_t)path_count);
    file_remove_tree(folder, &ignored);
    return json_pack("{sb so}", "kept", false, "reason", json_printable(cause_of(&error)));
}
