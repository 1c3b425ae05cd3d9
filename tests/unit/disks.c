/* Data disks and snapshots, on real qcow2 files whose headers are then forged as a VM could. */
#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "store/data_disk.h"
#include "store/home.h"
#include "store/snapshots.h"
#include "tests/unit/suites.h"

#define must(call) ck_assert_msg((call) == 0, "%s", error.message)

static const struct project project = {.id = "aaaaaaaaaaaa"};
static const struct project run = {.id = "bbbbbbbbbbbb", .disposable = true};
static char home[] = "/tmp/yard-disks.XXXXXX";
static struct error error;
static char notice[sizeof(error.message)];
static char progress[256];

static void keep_news(void *context, enum task_news news, const char *text)
{
    if (news == TASK_NOTICE)
        text_store(notice, sizeof(notice), text);
    if (news == TASK_PROGRESS)
        text_store(progress, sizeof(progress), text);
}

static const struct task task = {.cancel_fd = -1, .report = keep_news};

/* In the script, $TOP is the top file, $DISK its folder, and $OUTSIDE a disk of the host's own. */
static void shell(const char *script)
{
    AUTO_FREE char *top = data_disk_path(&project);
    AUTO_FREE char *folder = data_disk_folder(&project);
    setenv("TOP", top, 1);
    setenv("DISK", folder, 1);
    const struct program program = {.arguments = PROGRAM_ARGUMENTS("sh", "-ec", script)};
    must(program_run(&program, NULL, &error));
}

static void save(const char *name)
{
    AUTO_FREE char *top = data_disk_path(&project);
    must(data_disk_stack(&project, top, NULL, &error));
    must(snapshots_add(&project, name, top, &error));
}

/* A chain of three files: the snapshots "one" and "two", and the top. Each holds a block. */
static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(strcpy(home, "/tmp/yard-disks.XXXXXX")));
    AUTO_FREE char *outside = path_join(home, "outside.qcow2");
    AUTO_FREE char *seed = path_join(home, "seed.qcow2");
    setenv("YARD_HOME", home, 1);
    setenv("OUTSIDE", outside, 1);
    must(home_open(&error));
    shell("qemu-img create -q -f qcow2 $OUTSIDE 1M; cp $OUTSIDE $YARD_HOME/seed.qcow2\n"
          "qemu-io -c 'write -P 9 0 1M' $OUTSIDE");
    must(data_disk_ensure(&project, seed, &error));
    shell("qemu-io -c 'write -P 1 0 64k' $TOP");
    save("one");
    shell("qemu-io -c 'write -P 2 64k 64k' $TOP");
    save("two");
    shell("qemu-io -c 'write -P 3 128k 64k' $TOP");
}

static void tear_down(void)
{
    must(file_remove_tree(home, &error));
}

#define REBASE "qemu-img rebase -u -f qcow2 "
/* Overwrites bytes of the top file's header. */
#define POKE(offset, bytes) "printf '" bytes "' | dd of=$TOP bs=1 seek=" #offset " conv=notrunc"

static const struct {
    const char *forgery, *complaint;
} forgeries[] = {
    {REBASE "-F qcow2 -b $OUTSIDE $TOP", "no part of the data disk"},
    {REBASE "-F qcow2 -b ../../../outside.qcow2 $TOP", "no part of the data disk"},
    {REBASE "-F qcow2 -b file:data.qcow2 $TOP", "no part of the data disk"},
    {REBASE "-F qcow2 -b $OUTSIDE $DISK/data.qcow2", "no part of the data disk"},
    {REBASE "-F vmdk -b data.qcow2 $TOP", "does not declare"},
    {REBASE "-F qcow2 -b ${TOP##*/} $DISK/data.qcow2", "form a loop"},
    {"ln -sf $OUTSIDE $DISK/data.qcow2", "symbolic link"},
    {"ln -sf $OUTSIDE $TOP", "symbolic link"},
    {"rm $DISK/data.qcow2; mkfifo $DISK/data.qcow2", "not a regular file"},
    {"rm $DISK/data.qcow2", "No such file"},
    {"qemu-img create -q -f qcow2 -o data_file=$YARD_HOME/raw $TOP 1M", "another file holds"},
    {"qemu-img create -q -f qcow2 -o data_file=$YARD_HOME/raw $TOP 1M;" POKE(79, "\\0"),
     "another file holds"},
    {POKE(79, "\\4"), "another file holds"},
    {POKE(72, "\\1"), "features"},
    {POKE(7, "\\2"), "version 3"},
    {POKE(35, "\\2"), "encrypted"},
    {POKE(23, "\\77"), "cluster size"},
    {POKE(24, "\\200"), "impossible size"},
    {POKE(8, "\\377\\377\\377\\377\\377\\377\\377\\377"), "name of its backing file"},
    {POKE(16, "\\377\\377\\377\\377"), "name of its backing file"},
    {POKE(19, "\\100"), "name of its backing file"},
    {POKE(100, "\\377\\377\\377\\370"), "extensions"},
    {POKE(112, "\\1"), "does not declare"},
    {POKE(116, "\\377\\377\\377\\377"), "extensions"},
    {"truncate -s 50 $TOP", "not a qcow2 file"},
};

START_TEST(a_forged_chain_is_not_started_stacked_on_or_tidied)
{
    must(snapshots_remove(&project, "one", &error));
    shell(forgeries[_i].forgery);
    shell("ls -li --full-time $DISK $OUTSIDE >$YARD_HOME/before");
    AUTO_FREE char *top = data_disk_path(&project);
    ck_assert_int_eq(data_disk_ensure(&project, "unused", &error), -1);
    assert_has(error.message, forgeries[_i].complaint);
    assert_has(error.message, "/disk1/");
    ck_assert_int_eq(data_disk_stack(&project, top, NULL, &error), -1);
    ck_assert_int_eq(data_disk_fold(&project, top, NULL, &error), -1);
    snapshots_tidy(&project, true, &task);
    assert_has(notice, forgeries[_i].complaint);
    shell("ls -li --full-time $DISK $OUTSIDE | diff $YARD_HOME/before -");
}
END_TEST

START_TEST(a_snapshot_can_be_restored_over_a_forged_top)
{
    shell(REBASE "-F qcow2 -b $OUTSIDE $TOP");
    AUTO_FREE char *disk = snapshots_find(&project, "one", &error);
    must(data_disk_stack(&project, disk, NULL, &error));
    must(data_disk_ensure(&project, "unused", &error));
    shell("qemu-io -c 'read -P 1 0 64k' -c 'read -P 0 64k 128k' $TOP");
}
END_TEST

START_TEST(a_seed_that_rests_on_a_file_is_refused)
{
    AUTO_FREE char *seed = path_join(home, "seed.qcow2");
    shell(REBASE "-F qcow2 -b $OUTSIDE $YARD_HOME/seed.qcow2");
    ck_assert_int_eq(data_disk_ensure(&run, seed, &error), -1);
    assert_has(error.message, "but has a backing file");
    ck_assert_uint_eq(data_disk_size(&run), 0);
}
END_TEST

START_TEST(a_run_is_shown_its_snapshot_and_nothing_else)
{
    AUTO_FREE char *one = snapshots_find(&project, "one", &error);
    AUTO_FREE char *two = snapshots_find(&project, "two", &error);
    must(data_disk_stack(&run, two, NULL, &error));
    AUTO_TEXT_LIST struct text_list shown = {0};
    must(data_disk_chain(&run, &shown, &error));
    ck_assert_uint_eq(shown.count, 3);
    ck_assert_str_eq(shown.items[1], two);
    ck_assert_str_eq(shown.items[2], one);

    shell(REBASE "-F qcow2 -b $TOP $YARD_HOME/runs/*/vm/disk1/*.qcow2");
    AUTO_TEXT_LIST struct text_list forged = {0};
    ck_assert_int_eq(data_disk_chain(&run, &forged, &error), -1);
    ck_assert_int_eq(data_disk_ensure(&run, "unused", &error), -1);
}
END_TEST

START_TEST(qemu_img_never_writes_a_new_file_where_the_vm_could_plant_a_link)
{
    shell("mkdir $YARD_HOME/bin; cd $YARD_HOME/bin\n"
          "printf '#!/bin/sh\\necho \"$*\" >>%s\\nexec %s \"$@\"\\n' $YARD_HOME/calls "
          "$(command -v qemu-img) >qemu-img; chmod +x qemu-img");
    AUTO_FREE char *search = text_format("%s/bin:%s", home, getenv("PATH"));
    setenv("PATH", search, 1);
    save("three");
    must(snapshots_remove(&project, "one", &error));
    snapshots_tidy(&project, true, &task);
    shell("grep '^create .*/disk1.drafts/[^ ]* [0-9]*$' $YARD_HOME/calls\n"
          "grep '^convert .*/disk1.drafts/[^ ]*$' $YARD_HOME/calls; test ! -e $DISK.drafts");
}
END_TEST

static const char *const removals[][2] = {{"one", "two"}, {"two", "one"}};

START_TEST(removed_snapshots_are_folded_away_and_the_content_stays)
{
    AUTO_FREE char *top = data_disk_path(&project);
    for (size_t i = 0; i < 2; i++) {
        must(snapshots_remove(&project, removals[_i][i], &error));
        snapshots_tidy(&project, false, &task);
        ck_assert_uint_eq(data_disk_depth(top), 3 - i);
        snapshots_tidy(&project, true, &task);
        ck_assert_uint_eq(data_disk_depth(top), 2 - i);
        ck_assert_str_eq(progress, DATA_DISK_FOLDING ": 100%");
        progress[0] = '\0';
        shell("qemu-io -c 'read -P 1 0 64k' -c 'read -P 2 64k 64k' -c 'read -P 3 128k 64k' $TOP");
    }
    shell("test \"$(echo $DISK/*)\" = $TOP");
    ck_assert_str_eq(notice, "");
}
END_TEST

START_TEST(a_file_that_two_others_rest_on_is_kept)
{
    AUTO_FREE char *one = snapshots_find(&project, "one", &error);
    AUTO_FREE char *two = snapshots_find(&project, "two", &error);
    must(data_disk_stack(&project, one, NULL, &error));
    must(snapshots_remove(&project, "one", &error));
    snapshots_tidy(&project, true, &task);
    AUTO_FREE char *top = data_disk_path(&project);
    ck_assert_uint_eq(data_disk_depth(top), 2);
    ck_assert_uint_eq(data_disk_depth(two), 2);
    ck_assert(file_exists(one));
}
END_TEST

static const struct {
    const char *text, *complaint;
    bool removable;
} records[] = {
    {"{\"version\": 2, \"disk\": \"data.qcow2\"}", "newer yard", false},
    {"{\"version\": 1, \"disk\": ", "damaged", true},
    {"{\"version\": 1}", "damaged", true},
    {"{\"version\": 1, \"disk\": \"../../../outside.qcow2\"}", "damaged", true},
};

START_TEST(an_unreadable_record_is_named_and_kept_with_its_file)
{
    AUTO_FREE char *path = project_file(&project, "snapshots/one.json");
    must(file_write(path, records[_i].text, 0600, &error));
    ck_assert_ptr_null(snapshots_find(&project, "one", &error));
    assert_has(error.message, path);
    assert_has(error.message, records[_i].complaint);

    json_auto_t *list = snapshots_list(&project);
    ck_assert(json_flag(json_array_get(list, 0), "damaged"));
    assert_has(json_text(json_array_get(list, 0), "problem"), path);
    ck_assert(!json_flag(json_array_get(list, 1), "damaged"));

    AUTO_FREE char *top = data_disk_path(&project);
    ck_assert_int_eq(snapshots_add(&project, "one", top, &error), -1);
    snapshots_tidy(&project, true, &task);
    assert_has(notice, path);
    ck_assert_uint_eq(data_disk_depth(top), 3);
    AUTO_FREE char *kept = file_text(path);
    ck_assert(text_starts(records[_i].text, kept) && *kept);

    ck_assert_int_eq(snapshots_remove(&project, "one", &error), records[_i].removable ? 0 : -1);
    ck_assert(file_exists(path) != records[_i].removable);
}
END_TEST

TEST_GROUP(disks)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    ADD_TABLE(tests, a_forged_chain_is_not_started_stacked_on_or_tidied, forgeries);
    tcase_add_test(tests, a_snapshot_can_be_restored_over_a_forged_top);
    tcase_add_test(tests, a_seed_that_rests_on_a_file_is_refused);
    tcase_add_test(tests, a_run_is_shown_its_snapshot_and_nothing_else);
    tcase_add_test(tests, qemu_img_never_writes_a_new_file_where_the_vm_could_plant_a_link);
    ADD_TABLE(tests, removed_snapshots_are_folded_away_and_the_content_stays, removals);
    tcase_add_test(tests, a_file_that_two_others_rest_on_is_kept);
    ADD_TABLE(tests, an_unreadable_record_is_named_and_kept_with_its_file, records);
}
