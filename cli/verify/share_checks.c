#include "cli/verify/share_checks.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/verify/probe.h"
#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/protocol/session.h"
#include "common/text.h"
#include "model/path_pattern.h"

#define UNTESTED "this could not be tested: "
#define AUTO_BAIT __attribute__((cleanup(remove_bait)))

/* An empty file that is made on the host, for the guest to look for. */
struct bait {
    int folder; /* -1 if none was made */
    const char *name;
};

static struct bait lay_bait(const char *project, const char *relative)
{
    AUTO_FREE char *parent = path_parent(relative);
    AUTO_CLOSE int folder = file_open_beneath(project, parent, SYSTEM_PATH_ONLY | O_DIRECTORY);
    const char *name = path_name(relative);
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (struct bait){fd < 0 ? -1 : memory_take_fd(&folder), name};
}

static void remove_bait(struct bait *bait)
{
    if (bait->folder >= 0)
        unlinkat(bait->folder, bait->name, 0);
    memory_close_at(&bait->folder);
}

static bool root_sees(const char *probe, const char *path, const char *expected)
{
    return probe_sees(SESSION_AS_ROOT, probe, path, expected);
}

/* A path in the project that the pattern decides, or NULL. Caller frees. */
static char *example_of(const struct text_list *patterns, const char *pattern)
{
    AUTO_FREE char *example = path_pattern_example(pattern);
    AUTO_FREE char *inside = path_join(example, "yard-verify");
    const char *path = text_ends(pattern, "/") ? inside : example;
    return *pattern != '!' && path_patterns_match(patterns, path, false) ? text_copy(path) : NULL;
}

static void list_readonly(const json_t *posture, struct text_list *paths, const char **writable)
{
    size_t index;
    json_t *share;
    json_array_foreach (json_at(posture, "shares"), index, share) {
        const json_t *readonly = json_at(share, "readonly");
        if (json_flag(share, "writable"))
            *writable = json_text(share, "path");
        else
            text_list_add(paths, json_text(share, "path"));
        for (size_t i = 0; i < json_array_size(readonly); i++)
            text_list_add_format(paths, "%s/%s", json_text(share, "path"),
                                 json_text_item(readonly, i));
    }
    AUTO_TEXT_LIST struct text_list patterns = {0};
    text_list_add_json(&patterns, json_at(posture, "share.readonly"));
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_FREE char *example = example_of(&patterns, patterns.items[i]);
        if (example && path_pattern_is_special(patterns.items[i]))
            text_list_add_format(paths, "%s/%s", json_text(posture, "project.path"), example);
    }
}

static void check_readonly(json_t *results, const json_t *posture)
{
    const char *writable = "/tmp";
    AUTO_TEXT_LIST struct text_list paths = {0};
    list_readonly(posture, &paths, &writable);
    const bool control = root_sees("write", writable, "written");
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *name = text_format("read-only to guest root: %s", paths.items[i]);
        const char *problem = NULL;
        if (!root_sees("write", paths.items[i], "refused"))
            problem = "it can be written; `yard restart` protects it again";
        else if (!control)
            problem = UNTESTED "the VM cannot write even where it should";
        probe_conclude(results, name, problem);
    }
}

/* The probe must find a file that is not hidden. If all new ones are, it gets the folder itself. */
static bool finds_visible_file(const char *project, const struct text_list *patterns)
{
    AUTO_FREE char *name = text_format(".yard-verify.%s", digest_random(8).text);
    if (path_patterns_match(patterns, name, false))
        return root_sees("exists", project, "present");
    AUTO_BAIT struct bait bait = lay_bait(project, name);
    AUTO_FREE char *path = path_join(project, name);
    AUTO_FREE char *seen = probe_observe(SESSION_AS_ROOT, PROGRAM_ARGUMENTS("hidden", path));
    return text_starts(seen, "it can be found");
}

static void check_hidden(json_t *results, const json_t *posture)
{
    const char *project = json_text(posture, "project.path");
    AUTO_TEXT_LIST struct text_list patterns = {0};
    text_list_add_json(&patterns, json_at(posture, "share.hide"));
    const bool control = patterns.count && finds_visible_file(project, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_FREE char *example = example_of(&patterns, patterns.items[i]);
        if (!example)
            continue;
        AUTO_BAIT struct bait bait = lay_bait(project, example);
        AUTO_FREE char *path = path_join(project, example);
        AUTO_FREE char *name = text_format("hidden from guest root: %s", patterns.items[i]);
        AUTO_FREE char *seen = probe_observe(SESSION_AS_ROOT, PROGRAM_ARGUMENTS("hidden", path));
        const char *doubt = control ? NULL : UNTESTED "the VM does not find even other files";
        probe_conclude(results, name, text_equal(seen, "hidden") ? doubt : seen);
    }
}

static void check_guest_only(json_t *results, const json_t *posture)
{
    const json_t *folders = json_at(posture, "share.guestOnly");
    for (size_t i = 0; i < json_array_size(folders); i++) {
        AUTO_FREE char *path =
            path_join(json_text(posture, "project.path"), json_text_item(folders, i));
        AUTO_FREE char *name = text_format("kept from the host, even by guest root: %s", path);
        AUTO_FREE char *seen = probe_observe(SESSION_AS_ROOT, PROGRAM_ARGUMENTS("covered", path));
        probe_conclude(results, name, text_equal(seen, "covered") ? NULL : seen);
    }
}

static void check_git(json_t *results, const json_t *posture)
{
    if (!text_equal(json_text(posture, "share.git"), "guarded"))
        return;
    AUTO_FREE char *seen = probe_observe(
        SESSION_AS_ROOT, PROGRAM_ARGUMENTS("git", json_text(posture, "project.path")));
    probe_conclude(results, "guest root cannot make git on the host run a program",
                   text_equal(seen, "guarded") ? NULL : seen);
}

void share_checks_run(json_t *results, const json_t *posture)
{
    check_readonly(results, posture);
    /* A VM that an earlier yard started has neither the filter nor these probes. */
    if (!json_flag(posture, "filtered"))
        return;
    check_hidden(results, posture);
    check_guest_only(results, posture);
    check_git(results, posture);
}
