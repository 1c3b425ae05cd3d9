/* The journal, on a tmpfs in a namespace of the test's own. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "review/journal/journal.h"
#include "tests/unit/stepper.h"
#include "tests/unit/suites.h"

#define MINE "the user's edit"

/* "PATH", and its content before and after: NULL for none, "->TARGET" or "#!" for what it is. */
struct change {
    const char *path, *before, *after;
};

static const struct change changes[] = {
    {"edited", "old", "new"},           {"new/deep/added", NULL, "added"},
    {"emptied/gone", "gone", NULL},     {"script", "plain", "#!script"},
    {"link", "was a file", "->edited"}, {"to-folder", "->nowhere", NULL},
    {"to-folder/inner", NULL, "inner"}, {"to-file/inner", "leaves", NULL},
    {"to-file", NULL, "arrives"},       {"odd \xff\n\033", NULL, ""},
};

static const char *const old_tree = "edited 640 old; emptied/ 750; emptied/gone 644 gone; "
                                    "link 644 was a file; script 644 plain; to-file/ 755; "
                                    "to-file/inner 644 leaves; to-folder -> nowhere; "
                                    "manifest 1";
static const char *const new_tree = "edited 640 new; link -> edited; new/ 755; new/deep/ 755; "
                                    "new/deep/added 644 added; odd \xff\n\033 644 ; "
                                    "script 755 #!script; to-file 644 arrives; to-folder/ 755; "
                                    "to-folder/inner 644 inner; manifest 2";

static struct error error;
static struct text_list notices;

static void put(const char *path, const char *content)
{
    AUTO_FREE char *parent = path_parent(path);
    ck_assert_int_eq(file_make_folders(parent, 0755, &error), 0);
    if (text_starts(content, "->"))
        ck_assert_int_eq(symlink(content + 2, path), 0);
    else
        ck_assert_int_eq(file_write(path, content, 0644, &error), 0);
}

static int describe_entry(void *context, const char *folder, const char *name)
{
    struct buffer *text = context;
    AUTO_FREE char *path = path_join(folder, name);
    const char *shown = strchr(path, '/') + 1;
    struct stat facts;
    char target[100] = "";
    ck_assert_int_eq(lstat(path, &facts), 0);
    if (readlink(path, target, sizeof(target) - 1) > 0) {
        buffer_printf(text, "%s -> %s; ", shown, target);
    } else if (S_ISDIR(facts.st_mode)) {
        buffer_printf(text, "%s/ %o; ", shown, facts.st_mode & 0777);
        file_each(path, describe_entry, text);
    } else {
        AUTO_FREE char *content = file_text(path);
        buffer_printf(text, "%s %o %s; ", shown, facts.st_mode & 0777, content);
    }
    return 0;
}

/* The repo and the manifest. It lasts until the next call. */
static const char *tree(void)
{
    static struct buffer text;
    AUTO_FREE char *manifest = file_text("home/baseline/manifest");
    buffer_free(&text);
    file_each("repo", describe_entry, &text);
    buffer_printf(&text, "manifest %s", manifest);
    return buffer_text(&text);
}

/* Over the last one, since an unmount is slow. */
static void mount_fresh(const char *folder)
{
    mkdir(folder, 0755);
    ck_assert_int_eq(mount("none", folder, "tmpfs", 0, ""), 0);
}

/* The repo and yard's own folders are on different file systems. */
static void reset(void)
{
    mount_fresh("repo");
    mount_fresh("home");
    put("home/baseline/manifest", "1");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        AUTO_FREE char *path = path_join("repo", changes[i].path);
        if (changes[i].before)
            put(path, changes[i].before);
    }
    ck_assert_int_eq(chmod("repo/edited", 0640), 0);
    ck_assert_int_eq(chmod("repo/emptied", 0750), 0);
    text_list_free(&notices);
}

static void set_up(void)
{
    AUTO_FREE char *user = text_format("0 %d 1", getuid());
    AUTO_FREE char *group = text_format("0 %d 1", getgid());
    ck_assert_int_eq(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
    ck_assert_int_eq(file_write("/proc/self/setgroups", "deny", 0, &error), 0);
    ck_assert_int_eq(file_write("/proc/self/uid_map", user, 0, &error), 0);
    ck_assert_int_eq(file_write("/proc/self/gid_map", group, 0, &error), 0);
    ck_assert_int_eq(mount("none", "/mnt", "tmpfs", 0, ""), 0);
    ck_assert_int_eq(chdir("/mnt"), 0);
    umask(022);
    reset();
}

static struct journal_version version_of(const char *content)
{
    if (!content)
        return (struct journal_version){.kind = JOURNAL_ABSENT};
    const bool is_link = text_starts(content, "->");
    const char *bytes = is_link ? content + 2 : content;
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, bytes, strlen(bytes));
    return (struct journal_version){.kind = is_link ? JOURNAL_LINK : JOURNAL_FILE,
                                    .executable = text_starts(content, "#!"),
                                    .digest = digest_finish(&digest, 64)};
}

static struct journal_edit edits[COUNT_OF(changes)];
static size_t edit_count;

static void prepare(const struct change *list, size_t count)
{
    static char sources[COUNT_OF(changes)][32];
    edit_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *after = list[i].after;
        snprintf(sources[i], sizeof(sources[i]), "sources/%zu", i);
        if (after)
            put(sources[i], text_starts(after, "->") ? after + 2 : after);
        edits[i] = (struct journal_edit){list[i].path, version_of(list[i].before),
                                         version_of(after), sources[i]};
    }
}

static int apply(void)
{
    const struct buffer manifest = {.data = "2", .length = 1};
    AUTO_JOURNAL struct journal *journal = journal_open("repo", "home/journal", &notices, &error);
    if (!journal)
        return -1;
    return journal_apply(journal, "home/baseline", edits, edit_count, &manifest, &error);
}

static int undo(void)
{
    AUTO_TEXT_LIST struct text_list paths = {0};
    AUTO_JOURNAL struct journal *journal = journal_open("repo", "home/journal", &notices, &error);
    return journal ? journal_undo(journal, "home/baseline", &paths, &error) : -1;
}

static int recover(void)
{
    AUTO_JOURNAL struct journal *journal = journal_open("repo", "home/journal", &notices, &error);
    return journal ? 0 : -1;
}

#define assert_works(call) ck_assert_msg((call) == 0, "%s", error.message)

static void prepare_all(void)
{
    reset();
    prepare(changes, COUNT_OF(changes));
}

/* Kills an apply when it has taken all its steps but the last. */
static void break_off(void)
{
    static int step;
    for (;; step++) {
        prepare_all();
        ck_assert(stepper_kill_at(apply, step));
        if (strstr(tree(), "to-file 644 arrives"))
            return;
    }
}

START_TEST(every_kind_of_edit_is_applied_and_undone)
{
    prepare_all();
    ck_assert_str_eq(tree(), old_tree);
    assert_works(apply());
    ck_assert_str_eq(tree(), new_tree);
    assert_works(undo());
    ck_assert_str_eq(tree(), old_tree);
    ck_assert_int_eq(notices.count, 0);
    ck_assert_int_eq(undo(), -1);
    ck_assert_str_eq(error.message, "there is no apply to undo");
}
END_TEST

START_TEST(an_apply_that_is_killed_at_any_step_is_whole_or_nothing)
{
    int rolled_back = 0;
    int finished = 0;
    for (int step = 0; prepare_all(), stepper_kill_at(apply, step); step++) {
        assert_works(recover());
        ck_assert(!file_exists("home/journal/draft"));
        if (text_equal(tree(), new_tree)) {
            finished++;
            assert_works(undo());
        } else {
            rolled_back++;
        }
        ck_assert_msg(text_equal(tree(), old_tree), "at step %d: %s", step, tree());
    }
    ck_assert_int_gt(rolled_back, COUNT_OF(changes));
    ck_assert_int_gt(finished, COUNT_OF(changes));
}
END_TEST

START_TEST(an_undo_that_is_killed_at_any_step_is_whole_or_nothing)
{
    int step = 0;
    for (;; step++) {
        prepare_all();
        assert_works(apply());
        if (!stepper_kill_at(undo, step))
            break;
        assert_works(recover());
        if (text_equal(tree(), new_tree))
            assert_works(undo());
        ck_assert_msg(text_equal(tree(), old_tree), "at step %d: %s", step, tree());
        ck_assert(!file_exists("home/baseline/undo"));
    }
    ck_assert_int_gt(step, COUNT_OF(changes));
}
END_TEST

START_TEST(a_recovery_that_is_killed_at_any_step_can_be_repeated)
{
    int step = 0;
    for (; break_off(), stepper_kill_at(recover, step); step++) {
        assert_works(recover());
        ck_assert_msg(text_equal(tree(), old_tree), "at step %d: %s", step, tree());
    }
    ck_assert_int_gt(step, COUNT_OF(changes));
}
END_TEST

static int remove_staging(void *context, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return text_starts(name, ".yard-apply-") ? file_remove_tree(path, context) : 0;
}

START_TEST(recovery_does_without_the_staging_folder)
{
    break_off();
    assert_has(tree(), ".yard-apply-");
    assert_works(file_each("repo", remove_staging, &error));
    assert_works(recover());
    ck_assert_str_eq(tree(), old_tree);
    ck_assert_str_eq(notices.items[0], "an apply was broken off, and has now been rolled back");
}
END_TEST

START_TEST(an_edit_after_a_crash_stays_and_the_old_version_is_kept)
{
    break_off();
    put("repo/edited", MINE);
    assert_works(recover());
    assert_has(tree(), "edited 640 " MINE);
    assert_has(strstr(tree(), "yard-kept-"), " 640 old;");
    assert_has(notices.items[0], "edited was edited while yard wrote it");
}
END_TEST

static void write_in_place(const char *path)
{
    put(path, MINE);
}

static void save_by_rename(const char *path)
{
    AUTO_FREE char *draft = text_format("%s~", path);
    put(draft, MINE);
    ck_assert_int_eq(rename(draft, path), 0);
}

static const struct {
    const char *path;
    void (*edit)(const char *path);
} races[] = {
    {"repo/edited", write_in_place},
    {"repo/edited", save_by_rename},
    {"repo/emptied/gone", write_in_place},
    {"repo/new/deep/added", save_by_rename},
};

START_TEST(an_edit_at_any_step_of_an_apply_stays)
{
    int refused = 0;
    pid_t child;
    for (int step = 0; prepare_all(), (child = stepper_hold_at(apply, step)); step++) {
        races[_i].edit(races[_i].path);
        const bool is_applied = stepper_release(child);
        AUTO_FREE char *content = file_text(races[_i].path);
        ck_assert_msg(text_equal(content, MINE), "at step %d: %s", step, tree());
        assert_has(tree(), is_applied ? "inner 644 inner" : "to-folder -> nowhere");
        assert_has(tree(), is_applied ? "manifest 2" : "manifest 1");
        ck_assert_ptr_null(strstr(tree(), ".yard-apply-"));
        refused += !is_applied;
    }
    ck_assert_int_gt(refused, COUNT_OF(changes));
}
END_TEST

START_TEST(a_file_that_the_user_removes_at_any_step_stays_removed)
{
    pid_t child;
    int step = 0;
    for (; prepare_all(), (child = stepper_hold_at(apply, step)); step++) {
        const bool is_removed = unlink("repo/emptied/gone") == 0;
        stepper_release(child);
        ck_assert_msg(!is_removed || !file_exists("repo/emptied/gone"), "at step %d", step);
    }
    ck_assert_int_gt(step, COUNT_OF(changes));
}
END_TEST

START_TEST(a_name_that_the_file_system_refuses_is_rolled_back)
{
    AUTO_FREE char *path = text_format("new/%0300d", 0);
    const struct change list[] = {changes[0], {path, NULL, "x"}};
    prepare(list, COUNT_OF(list));
    ck_assert_int_eq(apply(), -1);
    assert_has(error.message, "File name too long");
    ck_assert_str_eq(tree(), old_tree);
}
END_TEST

START_TEST(a_folder_that_becomes_a_link_at_any_step_is_not_followed)
{
    static const struct change inside[] = {{"emptied/gone", "gone", "new"},
                                           {"emptied/sub/added", NULL, "added"}};
    put("outside/gone", "gone");
    prepare(inside, COUNT_OF(inside));
    int refused = 0;
    pid_t child;
    for (int step = 0; reset(), (child = stepper_hold_at(apply, step)); step++) {
        ck_assert_int_eq(rename("repo/emptied", "repo/aside"), 0);
        put("repo/emptied", "->../outside");
        refused += !stepper_release(child);
        AUTO_BUFFER struct buffer outside = {0};
        file_each("outside", describe_entry, &outside);
        ck_assert_str_eq(buffer_text(&outside), "gone 644 gone; ");
    }
    ck_assert_int_gt(refused, 0);
}
END_TEST

START_TEST(a_file_that_is_open_for_writing_stops_the_apply)
{
    prepare_all();
    AUTO_CLOSE int fd = open("repo/script", O_WRONLY);
    ck_assert_int_eq(apply(), -1);
    ck_assert_str_eq(error.message, "script is open for writing in another program");
    ck_assert_str_eq(tree(), old_tree);
}
END_TEST

START_TEST(applies_take_turns)
{
    prepare_all();
    const pid_t first = stepper_hold_at(apply, 5);
    const struct task hurried = task_within(NULL, 1);
    ck_assert_int_eq(file_lock("home/journal/lock", &hurried, NULL, &error), -1);
    ck_assert_int_eq(error.code, ERROR_DEADLINE);
    ck_assert(stepper_release(first));
}
END_TEST

static const struct {
    const char *folder, *option;
    int unit;
} limits[] = {
    {"repo", "size", 4096},
    {"repo", "nr_inodes", 1},
    {"home", "size", 4096},
    {"home", "nr_inodes", 1},
};

START_TEST(a_disk_that_fills_at_any_point_changes_nothing)
{
    int refused = 0;
    for (int room = 1;; room++) {
        prepare_all();
        AUTO_FREE char *option = text_format("%s=%d", limits[_i].option, room * limits[_i].unit);
        /* A tmpfs takes no limit below what it holds. */
        if (mount("none", limits[_i].folder, "tmpfs", MS_REMOUNT, option) < 0)
            continue;
        if (apply() == 0)
            break;
        refused++;
        assert_has(error.message, "No space left on device");
        ck_assert_msg(text_equal(tree(), old_tree), "with %s: %s", option, tree());
    }
    ck_assert_str_eq(tree(), new_tree);
    ck_assert_int_gt(refused, 3);
}
END_TEST

static const struct {
    struct change change;
    const char *message;
} refusals[] = {
    {{"../out", NULL, "x"}, "../out is not a plain path inside the repo"},
    {{"/out", NULL, "x"}, "/out is not a plain path inside the repo"},
    {{"a/./b", NULL, "x"}, "a/./b is not a plain path inside the repo"},
    {{".git/config", NULL, "x"}, ".git/config belongs to git, and yard never writes there"},
    {{"sub/.GIT.", NULL, "x"}, "sub/.GIT. belongs to git, and yard never writes there"},
    {{".yard-apply-1/0", NULL, "x"}, ".yard-apply-1/0 has a name that yard uses itself"},
    {{"to-folder/x", NULL, "x"}, "to-folder is a symbolic link, and yard never writes through one"},
    {{"script/x", NULL, "x"}, "script is not a folder"},
    {{"script", "other", "x"}, "script has just changed"},
    {{"script", NULL, "x"}, "script has just changed"},
    {{"\033[2J", "other", "x"}, "\\x1b[2J has just changed"},
    {{"edited", "old", "x"}, "edited has more than one change"},
    {{"to-file", NULL, "x"}, "to-file is taken by a new file, or by a folder with content"},
};

START_TEST(one_bad_edit_stops_all)
{
    const struct change list[] = {changes[0], refusals[_i].change};
    prepare(list, COUNT_OF(list));
    ck_assert_int_eq(apply(), -1);
    ck_assert_str_eq(error.message, refusals[_i].message);
    ck_assert_str_eq(tree(), old_tree);
}
END_TEST

START_TEST(content_that_is_not_what_was_reviewed_is_refused)
{
    prepare_all();
    put("sources/0", "other");
    ck_assert_int_eq(apply(), -1);
    ck_assert_str_eq(error.message, "cannot write edited: the stored copy of it is damaged");
    ck_assert_str_eq(tree(), old_tree);
}
END_TEST

START_TEST(undo_refuses_after_an_edit_and_spares_new_files)
{
    prepare_all();
    assert_works(apply());
    put("repo/edited", MINE);
    put("repo/new/mine", MINE);
    AUTO_FREE char *edited = text_copy(tree());
    ck_assert_int_eq(undo(), -1);
    ck_assert_str_eq(error.message, "edited has changed since the apply");
    ck_assert_str_eq(tree(), edited);

    put("repo/edited", "old");
    assert_works(undo());
    assert_has(tree(), "link 644 was a file; new/ 755; new/mine 644 " MINE "; script 644 plain");
}
END_TEST

START_TEST(a_failed_apply_leaves_the_last_one_to_undo)
{
    static const struct change blocked = {"to-folder", NULL, "x"};
    prepare_all();
    assert_works(apply());
    prepare(&blocked, 1);
    ck_assert_int_eq(apply(), -1);
    assert_works(undo());
    ck_assert_str_eq(tree(), old_tree);
}
END_TEST

START_TEST(a_newer_or_damaged_record_is_left_alone)
{
    static const char newer[] = "yard-journal\0002";
    static const char cut[] = "yard-journal\0001\0apply\0home/baseline\0token\0001\0edited";
    assert_works(recover());
    assert_works(file_replace("home/journal/moving", newer, sizeof(newer), &error));
    ck_assert_int_eq(recover(), -1);
    assert_has(error.message, "was written by a newer yard (format 2)");
    assert_works(file_replace("home/journal/moving", cut, sizeof(cut), &error));
    ck_assert_int_eq(recover(), -1);
    assert_has(error.message, "home/journal/moving is damaged");
    ck_assert(file_exists("home/journal/moving"));
}
END_TEST

TEST_GROUP(journal)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, every_kind_of_edit_is_applied_and_undone);
    tcase_add_test(tests, an_apply_that_is_killed_at_any_step_is_whole_or_nothing);
    tcase_add_test(tests, an_undo_that_is_killed_at_any_step_is_whole_or_nothing);
    tcase_add_test(tests, a_recovery_that_is_killed_at_any_step_can_be_repeated);
    tcase_add_test(tests, recovery_does_without_the_staging_folder);
    tcase_add_test(tests, an_edit_after_a_crash_stays_and_the_old_version_is_kept);
    ADD_TABLE(tests, an_edit_at_any_step_of_an_apply_stays, races);
    tcase_add_test(tests, a_file_that_the_user_removes_at_any_step_stays_removed);
    tcase_add_test(tests, a_name_that_the_file_system_refuses_is_rolled_back);
    tcase_add_test(tests, a_folder_that_becomes_a_link_at_any_step_is_not_followed);
    tcase_add_test(tests, a_file_that_is_open_for_writing_stops_the_apply);
    tcase_add_test(tests, applies_take_turns);
    ADD_TABLE(tests, a_disk_that_fills_at_any_point_changes_nothing, limits);
    ADD_TABLE(tests, one_bad_edit_stops_all, refusals);
    tcase_add_test(tests, content_that_is_not_what_was_reviewed_is_refused);
    tcase_add_test(tests, undo_refuses_after_an_edit_and_spares_new_files);
    tcase_add_test(tests, a_failed_apply_leaves_the_last_one_to_undo);
    tcase_add_test(tests, a_newer_or_damaged_record_is_left_alone);
}
