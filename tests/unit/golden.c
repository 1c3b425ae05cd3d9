/* Renderers against tests/golden. With UPDATE_GOLDEN set, the files are written instead. */
#include <stdlib.h>

#include "backends/libvirt/domain_xml.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "provision/ruleset.h"
#include "tests/unit/suites.h"

static void compare(const char *path, char *rendered)
{
    struct error error;
    if (getenv("UPDATE_GOLDEN"))
        file_write(path, rendered, 0644, &error);
    AUTO_FREE char *expected = file_text(path);
    ck_assert_msg(text_equal(text_trim(rendered), expected), "the output differs from %s", path);
}

static const struct {
    const char *architecture;
    enum accelerator accelerator;
} hosts[] = {{"x86_64", ACCELERATOR_KVM},
             {"x86_64", ACCELERATOR_TCG},
             {"aarch64", ACCELERATOR_KVM},
             {"aarch64", ACCELERATOR_TCG}};

START_TEST(domains_are_as_recorded_and_valid)
{
    AUTO_TEXT_LIST struct text_list backing = {0};
    text_list_add(&backing, "/cache/template/system.qcow2");
    text_list_add(&backing, "/cache/image/system.qcow2");
    const struct plan plan = {.cpus = 2, .memory = 4 * GIB};
    const struct backend_boot boot = {
        .architecture = host_architecture_named(hosts[_i].architecture),
        .accelerator = hosts[_i].accelerator,
        .kernel = "/cache/kernel",
        .initrd = "/cache/initrd",
        .system_disk = "/run/m/system.qcow2",
        .system_backing = &backing,
        .data_disk = "/a \"b\" <c> & 'd'/data.qcow2",
        .template = "/cache/template",
    };
    const struct backend_spec spec = {.vm.run_folder = "/run/m", .plan = &plan, .boot = &boot};
    AUTO_FREE char *xml = domain_xml(&spec, "yard-test", "/run/emulator");
    AUTO_FREE char *path = text_format("tests/golden/domain-%s-%s.xml", hosts[_i].architecture,
                                       accelerator_names[boot.accelerator]);
    struct error error;
    compare(path, xml);
    AUTO_FREE char *whole = realpath(path, NULL);
    ck_assert_msg(program_run(&(struct program){.arguments = PROGRAM_ARGUMENTS("virt-xml-validate",
                                                                               whole, "domain")},
                              NULL, &error) == 0,
                  "%s", error.message);
}

START_TEST(rulesets_are_as_recorded)
{
    struct policy policy = {.mode = (enum policy_mode)_i};
    struct digest_text mark;
    struct error error;
    policy_add(&policy, "example.com", POLICY_ALLOW, &error);
    policy_add(&policy, "10.1.0.0/16:22,8000-8100", POLICY_ALLOW, &error);
    policy_add(&policy, "203.0.113.7", POLICY_DENY, &error);
    AUTO_FREE char *ruleset = ruleset_render(&policy, &mark);
    AUTO_FREE char *path = text_format("tests/golden/%s.nft", policy_mode_names[_i]);
    compare(path, ruleset);
    policy_free(&policy);
}

START_TEST(routed_rulesets_are_as_recorded)
{
    struct policy policy = {.mode = (enum policy_mode)_i};
    struct digest_text mark;
    struct error error;
    const struct port_list ports = {(uint16_t[]){11434}, 1};
    AUTO_TEXT_LIST struct text_list own = {0};
    text_list_add(&own, "198.51.100.1");
    text_list_add(&own, "10.1.0.1");
    policy_add(&policy, "0.0.0.0/0:22", POLICY_ALLOW, &error);
    policy_add(&policy, "100.64.0.0/10", POLICY_ALLOW, &error);
    policy_add(&policy, "10.1.0.0/16:8000-8100", POLICY_ALLOW, &error);
    policy_add(&policy, "172.16.0.1", POLICY_ALLOW_PUBLIC, &error);
    policy_add(&policy, "203.0.113.7", POLICY_DENY, &error);
    const struct ruleset_route route = {"192.168.5.0/24", "192.168.5.2", "192.168.5.3", &ports,
                                        &own};
    AUTO_FREE char *ruleset = ruleset_render_routed(&policy, &route, &mark);
    AUTO_FREE char *path = text_format("tests/golden/routed-%s.nft", policy_mode_names[_i]);
    compare(path, ruleset);
    policy_free(&policy);
}

TEST_GROUP(golden)
{
    ADD_TABLE(tests, domains_are_as_recorded_and_valid, hosts);
    tcase_add_loop_test(tests, routed_rulesets_are_as_recorded, POLICY_NONE, POLICY_OPEN + 1);
    tcase_add_loop_test(tests, rulesets_are_as_recorded, POLICY_NONE, POLICY_OPEN + 1);
}
