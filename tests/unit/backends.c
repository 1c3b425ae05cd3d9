#include <stdlib.h>

#include "backends/registry.h"
#include "common/advice.h"
#include "common/buffer.h"
#include "tests/unit/suites.h"

/* The names are part of `status --json`. */
static const char *const abilities[][2] = {
    {"libvirt", "concurrent firewall host-egress readonly-shares guarded-folders guest-root "
                "warm-start snapshots agent own-image share-filter "},
    {"lima", "concurrent firewall readonly-shares "},
    {"podman", "guest-root "},
};

START_TEST(capabilities_follow_from_what_a_backend_declares_and_its_tables)
{
    registry_use(registry_built_in());
    AUTO_TEXT_LIST struct text_list names = {0};
    backend_list_capabilities(registry_find(abilities[_i][0]), &names);
    AUTO_BUFFER struct buffer joined = {0};
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(&joined, "%s ", names.items[i]);
    ck_assert_str_eq(buffer_text(&joined), abilities[_i][1]);
}

START_TEST(every_backend_has_the_required_calls_and_a_way_to_the_engine)
{
    for (const struct backend *const *next = registry_built_in(); *next; next++) {
        const struct backend *backend = *next;
        ck_assert_msg(backend->list && backend->create && backend->start && backend->stop &&
                          backend->remove,
                      "%s lacks a required call", backend->name);
        ck_assert_msg(backend->open_engine || backend->channel, "%s has no way to the engine",
                      backend->name);
        ck_assert_msg(backend->stop_command || backend_can(backend, CAPABILITY_CONCURRENT),
                      "%s does not say how to stop a VM that is in the way", backend->name);
    }
}

static const char *const fixes[][3] = {
    {"ID=ubuntu\nID_LIKE=debian", "qemu-img", "sudo apt-get install qemu-utils"},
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
    ADD_TABLE(tests, capabilities_follow_from_what_a_backend_declares_and_its_tables, abilities);
    tcase_add_test(tests, every_backend_has_the_required_calls_and_a_way_to_the_engine);
    ADD_TABLE(tests, fixes_suit_the_distribution, fixes);
}
