#include <stdlib.h>

#include "common/advice.h"
#include "daemon/instance/guard.h"
#include "tests/unit/suites.h"

static json_t *list_one_running(const struct task *task, struct error *error)
{
    return json_pack("{sb sb}", "stopped", false, "other", true);
}

START_TEST(one_capability_turns_the_guard_off)
{
    const struct instance_driver driver = {.stop_command = "tool stop", .list = list_one_running};
    struct backend backend = {.name = "unit-test", .instances = &driver};
    const struct instance instance = {.name = "mine"};
    struct error error;
    int lock;
    ck_assert_int_eq(guard_enter(&backend, &instance, &lock, NULL, &error), -1);
    assert_has(error.hint, "tool stop other");
    backend.capabilities = BACKEND_CONCURRENT;
    ck_assert_int_eq(guard_enter(&backend, &instance, &lock, NULL, &error), 0);
}

static const char *const fixes[][3] = {
    {"ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble", "virtiofsd",
     "sudo apt-get install virtiofsd"},
    {"ID=debian\nVERSION_CODENAME=bookworm", "virtiofsd",
     "sudo apt-get install qemu-system-common"},
    {"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", "qemu-img", "sudo dnf install qemu-img"},
    {"ID=arch", "mmdebstrap", "yard image import"},
    {"ID=fedora", "debian-archive-keyring", "sudo dnf install debian-keyring"},
    {"ID=unheard-of", "qemu-img", "install qemu-img"},
};

START_TEST(fixes_suit_the_distribution)
{
    AUTO_FREE char *fix = advice_install_on(fixes[_i][0], fixes[_i][1]);
    assert_has(fix, fixes[_i][2]);
}

TEST_GROUP(backend)
{
    tcase_add_test(tests, one_capability_turns_the_guard_off);
    ADD_TABLE(tests, fixes_suit_the_distribution, fixes);
}
