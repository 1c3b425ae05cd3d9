/* From YAML text to a checked document. */
#include "config/config.h"
#include "common/buffer.h"
#include "config/diff.h"
#include "config/parse.h"
#include "tests/unit/suites.h"

static const char *const accepted[][2] = {
    {"", "{}"},
    {"# only a comment\n", "{}"},
    {"---\ncpus: \"2\"\n...\n", "{\"cpus\":2}"},
    {"cpus: 2\n---\n", "{\"cpus\":2}"},
    {"idle: Never\nnetwork:\n", "{\"idle\":0,\"network\":{}}"},
    {"packages: &p [make]\npassEnv: *p", "{\"packages\":[\"make\"],\"passEnv\":[\"make\"]}"},
    {"mounts: [&m {location: a, writable: yes}, {<<: *m, location: b}]",
     "{\"mounts\":[{\"location\":\"a\",\"writable\":true},{\"location\":\"b\",\"writable\":true}]"
     "}"},
    {"ports: {remap: {80: 8080}}", "{\"ports\":{\"remap\":{\"80\":8080}}}"},
    {"share: {readonly: [./docs/]}", "{\"share\":{\"readonly\":[\"docs\"]}}"},
};

START_TEST(configs_are_read_into_one_form)
{
    struct error error;
    json_auto_t *config = config_parse(accepted[_i][0], "f", CONFIG_OF_PROJECT, &error);
    ck_assert_msg(config, "%s", error.message);
    AUTO_FREE char *text = json_dumps(config, JSON_COMPACT);
    ck_assert_str_eq(text, accepted[_i][1]);
}

static const char *const refused[][2] = {
    {"cpus: 1\nmemroy: 1G", "f:2: unknown key \"memroy\"; did you mean \"memory\"?"},
    {"network:\n  mode: alowlist", "f:2: network.mode: \"alowlist\" is not one of none, allowlist, "
                                   "public, open; did you mean \"allowlist\"?"},
    {"memory: 4", "f:1: memory: 4 has no unit"},
    {"memory: 1MiB", "f:1: memory: 1MiB is not between"},
    {"cpus: 0", "f:1: cpus: \"0\" is not a whole number"},
    {"cpus: [1]", "f:1: cpus: expected a single value"},
    {"cpus: 1\ncpus: 2", "f:2: cpus: this key appears twice"},
    {"network:\n\tmode: none", "f:2: a tab in the indent"},
    {"network:\n  allow: [@github]", "put quotes around"},
    {"network:\n  allow:\n  - *.example.com", "put quotes around"},
    {"network: {allow: [\"https://example.com\"]}", "is a URL"},
    {"```yaml\ncpus: 1\n```", "f:1: a Markdown fence"},
    {"network:\n  mode:\xc2\xa0none\n  allow: []", "no-break space"},
    {"secrets: [{KEY: value}]", "f:1: secrets: expected a single value"},
    {"secrets: [KEY=value]", "given with `yard secret set`"},
    {"network: {http: [{methods: [GET]}]}", "\"host\" is missing"},
    {"network: {http: [{host: \"@github\"}]}", "is a set"},
    {"network: {http: [{host: 203.0.113.1}]}", "is an address"},
    {"network: {http: [{host: a.test, methods: [GET POST]}]}", "is not a method"},
    {"network: {http: [{host: a.test, paths: [api]}]}", "does not start with a slash"},
    {"network: {http: [{host: a.test, paths: [/a/../b]}]}", "a part that is empty"},
    {"network: {http: [{host: a.test, paths: [\"/a?b\"]}]}", "what follows a \"?\""},
    {"network: {askTimeout: 3m}", "more than 2m"},
    {"packages: make", "f:1: packages: expected a list"},
    {"packages: [\"-o=x\"]", "not the name of a Debian package"},
    {"provision: [{mode: user}]", "\"script\" is missing"},
    {"share: {readonly: [../x]}", "not a path inside the project"},
    {"box: {image: a, containerfile: b}", "give either"},
    {"lima: {vmType: a|b}", "is not the name of a type of VM"},
    {"lima: {template: \"file:///a.yaml\"}", "neither a path nor"},
    {"backend: docker", "no backend \"docker\"; it has libvirt, lima, podman"},
    {"images: [{location: a, arch: x86_64}]", "\"digest\" is missing"},
    {"images: [{location: a, arch: mips, digest: b}]", "neither x86_64 nor aarch64"},
    {"images: [{location: a, arch: arm64, digest: \"sha256:00\"}]", "64 lower-case hex digits"},
    {"network: {fakeAddresses: [10.0.0.0/8]}",
     "f:1: network.fakeAddresses: this key belongs in the user's own config.yaml"},
    {"enforce: {}", "f:1: enforce: this key belongs in the user's own config.yaml"},
    {"accel: kvm", "unknown key \"accel\""},
    {"network: {reach: open}", "unknown key \"reach\""},
    {"network.mode: none", "unknown key \"network.mode\""},
    {"ports: {remap: {80: 1, 080: 2}}", "ports.remap.80: this key appears twice"},
    {"cpus: 1\n---\ncpus: 2", "f:3: a second document"},
    {"cpus: [[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]", "nested more than 16 deep"},
    {"network: &n {<<: *n}", "expand too far"},
};

START_TEST(mistakes_name_the_line_and_the_cause)
{
    static const char *const backends[] = {"libvirt", "lima", "podman", NULL};
    config_know_backends(backends, NULL);
    struct error error;
    ck_assert_ptr_null(config_parse(refused[_i][0], "f", CONFIG_OF_PROJECT, &error));
    ck_assert_int_eq(error.code, ERROR_CONFIG);
    assert_has(error.message, refused[_i][1]);
}

START_TEST(aliases_cannot_blow_a_file_up)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error error;
    buffer_printf(&text, "provision: [&s {script: %02000d}", 0);
    for (int i = 0; i < 1000; i++)
        buffer_add_text(&text, ", *s");
    buffer_add_text(&text, "]");
    ck_assert_ptr_null(config_parse(text.data, "f", CONFIG_OF_PROJECT, &error));
    assert_has(error.message, "aliases expanded");
}

START_TEST(a_diff_keeps_common_lines)
{
    json_auto_t *lines = diff_lines("a\nb\nc\n", "a\nc\nd");
    AUTO_FREE char *text = json_dumps(lines, JSON_COMPACT);
    ck_assert_str_eq(text, "[\"  a\",\"- b\",\"  c\",\"+ d\"]");
}

TEST_GROUP(config)
{
    ADD_TABLE(tests, configs_are_read_into_one_form, accepted);
    ADD_TABLE(tests, mistakes_name_the_line_and_the_cause, refused);
    tcase_add_test(tests, aliases_cannot_blow_a_file_up);
    tcase_add_test(tests, a_diff_keeps_common_lines);
}
