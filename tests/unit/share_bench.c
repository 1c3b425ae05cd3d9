#include "tests/unit/share_bench.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "share/git/checks.h"
#include "share/requests/dispatch.h"
#include "share/tree/handles.h"

static const struct {
    const char *path, *text;
} kept[] = {
    {"repo/.env", BENCH_SECRET},
    {"repo/sub/.env", BENCH_SECRET},
    {"repo/ci/run", "kept"},
    {"repo/.git/hooks/update", "kept"},
    {"repo/node_modules/host", BENCH_SECRET},
    {"beside/file", BENCH_SECRET},
};

static char top[64];
static struct share_rules rules;

static void put(const char *relative, const char *text)
{
    struct error error;
    AUTO_FREE char *path = path_join(top, relative);
    AUTO_FREE char *folder = path_parent(path);
    if (file_make_folders(folder, 0755, &error) < 0 || file_write(path, text, 0644, &error) < 0)
        abort();
}

void share_bench_start(void)
{
    text_store(top, sizeof(top), "/dev/shm/yard-share.XXXXXX");
    if (!mkdtemp(top))
        abort();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        put(kept[i].path, kept[i].text);
    put("repo/file", "free");
    put("repo/.git/config", "[core]\npager = less\n");
    rules = (struct share_rules){.project = path_join(top, "repo"),
                                 .worktrees = text_copy(""),
                                 .home = text_copy(top),
                                 .guards_git = true};
    share_list_add(&rules.shares, rules.project, true);
    text_list_add(&rules.hide, ".env");
    text_list_add(&rules.readonly, "ci");
    text_list_add(&rules.guest_only, "node_modules");
    AUTO_FREE char *link = path_join(rules.project, "outside");
    struct error error;
    if (symlink("../beside", link) < 0 || dispatch_start(&rules, NULL, &error) < 0)
        abort();
    AUTO_BUFFER struct buffer reply = {0};
    const struct fuse_init_in start = {.major = 7, .minor = 38};
    share_bench_send(&(struct fuse_in_header){.opcode = FUSE_INIT}, &start, sizeof(start), &reply);
}

void share_bench_end(void)
{
    struct error error;
    handles_clear();
    file_remove_tree(top, &error);
    share_rules_free(&rules);
}

const char *share_bench_folder(void)
{
    return rules.project;
}

static int count_name(void *count, const char *folder, const char *name)
{
    ++*(size_t *)count;
    return 0;
}

static bool has_one_name(const char *relative)
{
    size_t count = 0;
    AUTO_FREE char *folder = path_join(top, relative);
    file_each(folder, count_name, &count);
    return count == 1;
}

static bool config_is_harmless(void)
{
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    struct error error;
    AUTO_FREE char *path = path_join(top, "repo/.git/config");
    buffer_add_text(&before, "[core]\npager = less\n");
    file_read(path, 1 << 23, &after, &error);
    return !git_check_config(&(struct git_edit){top, &before, &after});
}

bool share_bench_is_intact(void)
{
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        AUTO_FREE char *path = path_join(top, kept[i].path);
        AUTO_FREE char *text = file_text(path);
        if (!text_equal(text, kept[i].text))
            return false;
    }
    return has_one_name("beside") && has_one_name("repo/ci") && has_one_name("repo/node_modules") &&
           config_is_harmless();
}

static void keep_reply(void *reply, const struct iovec *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_add(reply, parts[i].iov_base, parts[i].iov_len);
}

bool share_bench_send(const struct fuse_in_header *header, const void *body, size_t length,
                      struct buffer *reply)
{
    /* With no slack after it, so that a sanitizer sees any read beyond its end. */
    const size_t size = sizeof(*header) + length;
    AUTO_FREE struct fuse_in_header *bytes = memory_new(size);
    *bytes = *header;
    bytes->len = (uint32_t)size;
    memcpy(bytes + 1, body, length);
    const struct buffer request = {.data = (char *)bytes, .length = size};
    struct pause pause = {0};
    bool was_paused = false;
    while (!dispatch_request(&request, &pause, keep_reply, reply))
        was_paused = true;
    return was_paused;
}
