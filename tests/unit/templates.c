/* What templates stand on, how they are named, and which failures yardd remembers. No VM runs. */
#include <string.h>

#include "common/os/file.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/boot/template.h"
#include "daemon/boot/template_maker.h"
#include "daemon/vm/vm.h"
#include "provision/cache.h"
#include "tests/unit/fake/daemon.h"

static struct error error;

START_TEST(a_primed_template_stands_on_its_template_and_that_on_the_image)
{
    struct boot_assets assets = {0};
    boot_assets_stack(&assets, "/image/system.qcow2");
    AUTO_TEXT_LIST struct text_list backing = {0};
    const struct backend_boot boot = boot_assets_describe(&assets, "/plain", "/primed", &backing);
    ck_assert(boot.primed);
    ck_assert_str_eq(boot.template, "/primed");
    ck_assert_uint_eq(boot.system_backing->count, 3);
    ck_assert_str_eq(boot.system_backing->items[0], "/primed/system.qcow2");
    ck_assert_str_eq(boot.system_backing->items[1], "/plain/system.qcow2");
    ck_assert_str_eq(boot.system_backing->items[2], "/image/system.qcow2");
    boot_assets_free(&assets);
}

static char *key_for(const char *disk_name, unsigned cpus)
{
    AUTO_FREE char *disk = test_daemon_path(disk_name);
    if (!file_exists(disk))
        ck_assert_int_eq(file_write(disk, "", 0600, &error), 0);
    struct boot_assets assets = {.initrd = text_copy("initrd")};
    boot_assets_stack(&assets, disk);
    char *key = template_key(&(struct plan){.cpus = cpus, .memory = GIB}, &assets, &error);
    boot_assets_free(&assets);
    return key;
}

START_TEST(only_the_same_system_counts_as_used_at_another_size)
{
    AUTO_FREE char *cache = test_daemon_path("cache");
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add_format(&environment, "YARD_CACHE=%s", cache);
    const struct task task = {.cancel_fd = -1, .environment = environment.items};
    AUTO_FREE char *used = key_for("one.qcow2", 1);
    AUTO_FREE char *folder = cache_folder(&task, "templates", used);
    ck_assert_int_eq(file_make_folders(folder, 0700, &error), 0);

    AUTO_FREE char *other_size = key_for("one.qcow2", 2);
    AUTO_FREE char *other_system = key_for("two.qcow2", 2);
    ck_assert(template_lacks_only_size(other_size, &task));
    ck_assert(!template_lacks_only_size(other_system, &task));
    ck_assert(!template_lacks_only_size(used, &task));
}

/* A template that twice did not load is not made again, so this needs no builder VM. */
static void fail_in_background(const struct job *job, const char *key)
{
    AUTO_FREE char *folder = test_daemon_path(key);
    template_note_load(folder, false);
    template_note_load(folder, false);
    struct boot_assets assets = {
        .image = text_copy(""), .kernel = text_copy(""), .initrd = text_copy("")};
    template_maker_begin(job, &assets, key);
    boot_assets_free(&assets);
    WAIT_UNTIL(template_maker_count() == 0);
}

START_TEST(a_failure_is_remembered_past_that_of_another_template)
{
    test_daemon_start();
    test_daemon_trust("cpus: 1\n");
    const struct project project = test_daemon_project();
    AUTO_VM struct vm *vm = vm_acquire(&project);
    AUTO_PLAN struct plan *plan = plan_new();
    const struct job job = {.project = project, .plan = plan, .policy = vm_policy(vm)};
    fail_in_background(&job, "first");
    fail_in_background(&job, "second");

    AUTO_FREE char *first = template_maker_failure("first");
    AUTO_FREE char *second = template_maker_failure("second");
    ck_assert_msg(first && second, "a failure was forgotten");
    assert_has(first, "failed to resume twice");
    ck_assert_ptr_null(template_maker_failure("third"));
}

TEST_GROUP(templates)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, test_daemon_set_up, test_daemon_tear_down);
    tcase_add_test(tests, a_primed_template_stands_on_its_template_and_that_on_the_image);
    tcase_add_test(tests, only_the_same_system_counts_as_used_at_another_size);
    tcase_add_test(tests, a_failure_is_remembered_past_that_of_another_template);
}
