/* The table of repairs, and those of its rows that concern names, logs, links and ports. */
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "guest/engine/repair.h"
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

#define CREATE "POST /v1.44/containers/create"

static int read_tests(void *sources, const char *folder, const char *name)
{
    struct error error;
    AUTO_FREE char *path = path_join(folder, name);
    return text_starts(name, "repairs") ? file_read(path, 16 * MIB, sources, &error) : 0;
}

START_TEST(each_repair_has_a_reason_and_a_test)
{
    AUTO_BUFFER struct buffer sources = {0};
    ck_assert_int_eq(file_each("tests/unit", read_tests, &sources), 0);
    for (const struct repair *repair = repairs; repair->route; repair++) {
        AUTO_FREE char *added = text_format("(tests, %s", repair->test);
        ck_assert_msg(strstr(buffer_text(&sources), added), "no test is called %s", repair->test);
        ck_assert_msg(text_ends(repair->reason, "."), "%s has no reason", repair->route);
    }
}

START_TEST(busybox_is_the_public_image)
{
    bench_podman_answers("POST *", 201, "{}");
    assert_json(
        bench_request("POST /v5/libpod/containers/create", "{'image':'busybox:latest'}").body,
        "image", "'library/busybox:latest'");
    ck_assert_str_eq(bench_request("POST /libpod/images/pull?reference=busybox%3Alatest", NULL).url,
                     "/libpod/images/pull?reference=library%2Fbusybox%3Alatest");
    ck_assert_str_eq(bench_request("DELETE /libpod/images/busybox?force=1", NULL).url,
                     "/libpod/images/library/busybox?force=1");
    ck_assert_str_eq(bench_request("GET /libpod/images/busybox/tools/json", NULL).url,
                     "/libpod/images/busybox/tools/json");
}

#define HUB "docker.io/"
#define HUB_IN_QUERY "docker.io%2F"

START_TEST(a_new_name_is_made_whole)
{
    ck_assert_str_eq(bench_request("POST /images/a.test/web/tag?tag=1&repo=web", NULL).url,
                     "/images/a.test/web/tag?tag=1&repo=" HUB_IN_QUERY "library%2Fweb");
    AUTO_FREE char *pull = repair_target("POST", "/images/create?fromImage=team%2Fweb&repo=");
    ck_assert_str_eq(pull, "/images/create?fromImage=" HUB_IN_QUERY "team%2Fweb&repo=");
    AUTO_FREE char *build = repair_target("POST", "/build?t=db%3A1&t=localhost%2Fdb");
    assert_has(build, "?t=" HUB_IN_QUERY "library%2Fdb%3A1&t=localhost%2Fdb&");
}

static const struct {
    const char *given, *sent;
} short_names[] = {
    {"web", HUB "library/web"},
    {"team/web:1", HUB "team/web:1"},
    {"busybox", HUB "library/busybox"},
    {"twice", HUB "library/twice"},
    {"built", "built"},
    {"localhost/busybox", "localhost/busybox"},
    {"979ee66c418c", "979ee66c418c"},
    {"sha256:979e", "sha256:979e"},
};

START_TEST(a_short_name_means_dockers_image_or_else_one_that_podman_built)
{
    const char *given = short_names[_i].given, *sent = short_names[_i].sent;
    bench_podman_answers("POST *", 201, "{}");
    bench_podman_answers("GET */localhost/b*/exists", 204, "");
    bench_podman_answers("GET */twice/exists", 204, "");
    AUTO_FREE char *body = text_format("{'Image':'%s'}", given);
    ck_assert_str_eq(json_text(bench_request(CREATE, body).body, "Image"), sent);

    AUTO_FREE char *removal = text_format("DELETE /images/%s", given);
    ck_assert_str_eq(bench_request(removal, NULL).url + strlen("/images/"), sent);

    AUTO_FREE char *save = text_format("GET /images/get?names=%s", given);
    AUTO_FREE char *encoded = engine_url_encode(sent);
    ck_assert_str_eq(bench_request(save, NULL).url + strlen("/images/get?names="), encoded);
}

START_TEST(log_drivers_are_mapped_or_refused)
{
    bench_podman_answers("POST *", 201, "{}");
    assert_json(bench_request(CREATE, "{'HostConfig':{'LogConfig':{'Type':'local'}}}").body,
                "HostConfig.LogConfig.Type", "'json-file'");
    assert_json(bench_request(CREATE, "{'HostConfig':{'LogConfig':{'Type':'none'}}}").body,
                "HostConfig.LogConfig.Type", "'none'");
    const struct bench_outcome refused =
        bench_request(CREATE, "{'HostConfig':{'LogConfig':{'Type':'gelf'}}}");
    ck_assert_uint_eq(refused.status, 400);
    assert_has(json_text(refused.result, "message"), "cannot send logs to \"gelf\"");
}

#define STORE "GET */libpod/containers/store/json"
#define LINKED(link)                                                                               \
    "{'HostConfig':{'NetworkMode':'net','Links':['" link "']},"                                    \
    "'NetworkingConfig':{'EndpointsConfig':{'net':{'Links':['" link "']}}}}"

static void with_running_store(void)
{
    bench_podman_answers("POST */create", 201, "{'Id':'new'}");
    bench_podman_answers("POST */networks/net/*", 200, "");
    bench_podman_answers(
        STORE, 200,
        "{'Id':'s1','Name':'store','NetworkSettings':{'Networks':{'net':"
        "{'Aliases':['db'],'IPAddress':'10.89.0.2','MacAddress':'02:00:00:00:00:01'}}}}");
}

START_TEST(a_link_gives_its_target_an_alias)
{
    with_running_store();
    const struct bench_outcome outcome = bench_request(CREATE, LINKED("store:nickname"));
    ck_assert_ptr_null(json_at(outcome.body, "HostConfig.Links"));
    assert_has(bench_podman_log(), "/networks/net/disconnect\nPOST /v1.44/networks/net/connect\n");
    assert_json(bench_podman_received("POST */connect"), "",
                "{'Container':'s1','EndpointConfig':{'Aliases':['db','nickname'],"
                "'IPAMConfig':{'IPv4Address':'10.89.0.2','IPv6Address':''},"
                "'MacAddress':'02:00:00:00:00:01'}}");
}

START_TEST(a_link_to_a_name_that_works_leaves_its_target_alone)
{
    with_running_store();
    bench_request(CREATE, LINKED("store:db"));
    bench_request(CREATE, LINKED("store"));
    bench_request(CREATE, LINKED("/store:/web/db"));
    bench_request(CREATE, LINKED("missing:other"));
    assert_has(bench_podman_log(), "/containers/store/json");
    ck_assert_ptr_null(strstr(bench_podman_log(), "connect"));
}

START_TEST(a_stopped_target_keeps_its_fixed_address)
{
    with_running_store();
    const struct bench_outcome created =
        bench_request(CREATE, "{'NetworkingConfig':{'EndpointsConfig':{'net':{'IPAMConfig':{'"
                              "IPv4Address':'10.5.0.9'}}}}}");
    AUTO_FREE char *notes = json_dumps(json_at(created.body, "HostConfig.Annotations"), 0);
    AUTO_FREE char *store = text_format(
        "{'Id':'s1','Config':{'Annotations':%s},'NetworkSettings':{'Networks':{'net':{}}}}", notes);
    bench_podman_answers(STORE, 200, store);
    bench_request(CREATE, LINKED("store:nickname"));
    assert_json(bench_podman_received("POST */connect"), "EndpointConfig",
                "{'Aliases':['nickname'],'IPAMConfig':{'IPv4Address':'10.5.0.9'}}");
}

START_TEST(a_link_may_not_take_the_name_of_another_container)
{
    with_running_store();
    bench_podman_answers("GET /v1.44/containers/json", 200,
                         "[{'Id':'r1','Names':['/rival'],'NetworkSettings':{'Networks':{'net':"
                         "{'Aliases':['nickname']}}}}]");
    const struct bench_outcome outcome = bench_request(CREATE, LINKED("store:nickname"));
    ck_assert_uint_eq(outcome.status, 409);
    assert_has(json_text(outcome.result, "message"), "where rival has it");
    ck_assert_ptr_null(strstr(bench_podman_log(), "connect"));
}

START_TEST(a_link_on_the_default_network_goes_into_the_hosts_file)
{
    static const char body[] = "{'HostConfig':{'NetworkMode':'default','Links':['store:db']}}";
    with_running_store();
    assert_has(json_text(bench_request(CREATE, body).result, "message"), "is not running");
    bench_podman_answers(STORE, 200,
                         "{'NetworkSettings':{'Networks':{'podman':{'IPAddress':'10.88.0.4'}}}}");
    const struct bench_outcome outcome = bench_request(CREATE, body);
    assert_json(outcome.body, "HostConfig.ExtraHosts", "['db:10.88.0.4','store:10.88.0.4']");
    assert_has(json_text_item(json_at(outcome.result, "Warnings"), 0), "sets no variables");
}

START_TEST(a_start_gives_a_new_target_its_alias)
{
    with_running_store();
    bench_podman_answers(
        "GET */libpod/containers/web/json", 200,
        "{'Config':{'Annotations':{'yard.links':'{\\'net\\':[\\'store:nickname\\']}'}}}");
    bench_request("POST /containers/web/restart", NULL);
    assert_json(bench_podman_received("POST */connect"), "EndpointConfig.Aliases",
                "['db','nickname']");
}

static bool gets_resolver(const char *mode)
{
    AUTO_FREE char *body = text_format("{'HostConfig':{'NetworkMode':'%s'}}", mode);
    const json_t *notes = json_at(bench_request(CREATE, body).body, "HostConfig.Annotations");
    return json_object_get(notes, "yard.resolver") != NULL;
}

START_TEST(a_container_on_a_users_network_gets_dockers_resolver)
{
    ck_assert(gets_resolver("app_default"));
    ck_assert(!gets_resolver("bridge"));
    ck_assert(!gets_resolver("host"));
    ck_assert(!gets_resolver("container:web"));
}

START_TEST(names_also_resolve_with_their_networks)
{
    assert_json(bench_request(CREATE "?name=one", "{'HostConfig':{'NetworkMode':'net'}}").body,
                "NetworkingConfig.EndpointsConfig.net.Aliases", "['one.net']");
    assert_json(bench_request(CREATE, "{'HostConfig':{'NetworkMode':'net'},'NetworkingConfig':"
                                      "{'EndpointsConfig':{'net':{'Aliases':['web']}}}}")
                    .body,
                "NetworkingConfig.EndpointsConfig.net.Aliases", "['web','web.net']");
    bench_podman_answers("GET */one/json", 200,
                         "{'NetworkSettings':{'Networks':{'net':{'Aliases':['web','web.net']}}}}");
    assert_json(bench_request("GET /containers/one/json", NULL).result,
                "NetworkSettings.Networks.net.Aliases", "['web']");
}

#define NO_LABEL "identitylabel=false"

static const struct {
    const char *sent, *repaired;
} builds[] = {
    {"/v1.44/build?q=1&networkmode=default", "/v1.44/build?q=1&networkmode=default&" NO_LABEL},
    {"/build?extrahosts=a%3A1&extrahosts=b",
     "/build?extrahosts=%5B%22a%3A1%22%2C%22b%22%5D&" NO_LABEL},
    {"/build?extrahosts=%5B%5D", "/build?extrahosts=%5B%5D&" NO_LABEL},
    {"/build?networkmode=none", "/build?nsoptions=%5B%7B%22Name%22%3A%22network%22%2C%22Path%22%3A%"
                                "22%22%7D%5D&networkmode=NetworkDisabled&" NO_LABEL},
    {"/v5.0.0/libpod/build?networkmode=1", NULL},
};

START_TEST(a_classic_build_gets_its_hosts_and_network_and_no_label)
{
    AUTO_FREE char *repaired = repair_target("POST", builds[_i].sent);
    ck_assert_pstr_eq(repaired, builds[_i].repaired);
}

#define MOVED "\r\nYard-Moved-Ports: 80/tcp=18080 53/udp=18053"

START_TEST(moved_ports_are_shown_as_the_host_has_them)
{
    bench_podman_answers("GET */web/json", 200,
                         "{'NetworkSettings':{'Ports':{'1/tcp':[{'HostPort':'80'}],'2/tcp':null,"
                         "'3/udp':[{'HostPort':'80'},{'HostPort':'53'}]}}}");
    assert_json(bench_request("GET /containers/web/json" MOVED, NULL).result,
                "NetworkSettings.Ports",
                "{'1/tcp':[{'HostPort':'18080'}],'2/tcp':null,"
                "'3/udp':[{'HostPort':'80'},{'HostPort':'18053'}]}");
    assert_json(bench_request("GET /containers/web/json", NULL).result,
                "NetworkSettings.Ports.1/tcp", "[{'HostPort':'80'}]");

    bench_podman_answers(
        "GET /containers/json*", 200,
        "[{'Ports':[{'PublicPort':80,'Type':'tcp'},{'PublicPort':0,'Type':'tcp'}]}]");
    assert_json(json_array_get(bench_request("GET /containers/json" MOVED, NULL).result, 0),
                "Ports", "[{'PublicPort':18080,'Type':'tcp'},{'PublicPort':0,'Type':'tcp'}]");
    bench_podman_answers(
        "GET /libpod/*", 200,
        "[{'Ports':[{'host_port':53,'container_port':1,'range':3,'protocol':'udp'}]}]");
    assert_json(bench_request("GET /libpod/containers/json" MOVED, NULL).result, "",
                "[{'Ports':[{'host_port':18053,'container_port':1,'range':1,'protocol':'udp'},"
                "{'host_port':54,'container_port':2,'range':2,'protocol':'udp'}]}]");
}

TEST_GROUP(repairs)
{
    tcase_add_test(tests, each_repair_has_a_reason_and_a_test);
    tcase_add_test(tests, busybox_is_the_public_image);
    tcase_add_test(tests, a_new_name_is_made_whole);
    ADD_TABLE(tests, a_short_name_means_dockers_image_or_else_one_that_podman_built, short_names);
    tcase_add_test(tests, log_drivers_are_mapped_or_refused);
    tcase_add_test(tests, a_link_gives_its_target_an_alias);
    tcase_add_test(tests, a_link_to_a_name_that_works_leaves_its_target_alone);
    tcase_add_test(tests, a_stopped_target_keeps_its_fixed_address);
    tcase_add_test(tests, a_link_may_not_take_the_name_of_another_container);
    tcase_add_test(tests, a_link_on_the_default_network_goes_into_the_hosts_file);
    tcase_add_test(tests, a_start_gives_a_new_target_its_alias);
    tcase_add_test(tests, a_container_on_a_users_network_gets_dockers_resolver);
    tcase_add_test(tests, names_also_resolve_with_their_networks);
    ADD_TABLE(tests, a_classic_build_gets_its_hosts_and_network_and_no_label, builds);
    tcase_add_test(tests, moved_ports_are_shown_as_the_host_has_them);
}
