/* The repairs of how containers are made, shown, changed and removed. */
#include <string.h>

#include "common/text.h"
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

#define CREATE "POST /v1.44/containers/create"
#define INSPECT "GET /v1.44/containers/web/json"
#define LIST "GET /v1.44/containers/json"
#define UPDATE "POST /v1.44/containers/web/update"

/* Creates a container, and inspects it. podman shows `shown`, with the create's annotations. */
static const json_t *inspect_after(const char *given, const char *shown)
{
    const json_t *created = bench_request(CREATE, given).body;
    bench_podman_answers(INSPECT, 200, shown);
    json_t *container = bench_request(INSPECT, NULL).result;
    json_object_set(json_obtain_object(container, "HostConfig"), "Annotations",
                    json_at(created, "HostConfig.Annotations"));
    AUTO_FREE char *text = json_dumps(container, 0);
    bench_podman_answers(INSPECT, 200, text);
    return bench_request(INSPECT, NULL).result;
}

START_TEST(an_inspect_shows_settings_as_they_were_given)
{
    const json_t *shown = inspect_after(
        "{'Image':'busybox','HostConfig':{'NetworkMode':'net','Tmpfs':{'/a':'size=3M'},"
        "'Isolation':'default','DeviceCgroupRules':['a'],'LogConfig':{'Config':{'max-file':'2'}},"
        "'Mounts':[{'Type':'tmpfs','Target':'/b'}]},'NetworkingConfig':{'EndpointsConfig':{"
        "'net':{'IPAMConfig':{'IPv4Address':'10.5.0.9'}},"
        "'left':{'IPAMConfig':{'IPv4Address':'10.6.0.9'}}}}}",
        "{'Config':{'Image':'docker.io/library/busybox:latest'},'Mounts':[],"
        "'HostConfig':{'NetworkMode':'bridge','Tmpfs':{'/a':'size=3M,rw','/b':'rw'},"
        "'LogConfig':{'Type':'json-file'}},"
        "'NetworkSettings':{'Networks':{'net':{'IPAddress':'10.5.0.9'},"
        "'left':{'IPAddress':'10.6.0.2'}}}}");
    assert_json(shown, "Config.Image", "'busybox'");
    assert_json(shown, "HostConfig.NetworkMode", "'net'");
    assert_json(shown, "HostConfig.Tmpfs", "{'/a':'size=3M'}");
    assert_json(shown, "HostConfig.Isolation", "'default'");
    assert_json(shown, "HostConfig.DeviceCgroupRules", "['a']");
    assert_json(shown, "HostConfig.LogConfig", "{'Type':'json-file','Config':{'max-file':'2'}}");
    assert_json(json_array_get(json_at(shown, "Mounts"), 0), "Destination", "'/b'");
    assert_json(shown, "NetworkSettings.Networks.net.IPAMConfig", "{'IPv4Address':'10.5.0.9'}");
    assert_json(shown, "NetworkSettings.Networks.left", "{'IPAddress':'10.6.0.2'}");
    ck_assert_ptr_null(json_object_get(json_at(shown, "HostConfig.Annotations"), "yard.given"));
}

START_TEST(an_inspect_has_dockers_empty_values)
{
    bench_podman_answers(INSPECT, 200,
                         "{'Args':['top'],'Config':{'Cmd':['top'],'Entrypoint':[]},"
                         "'HostConfig':{'LogConfig':{'Config':null}}}");
    const json_t *shown = bench_request(INSPECT, NULL).result;
    assert_json(shown, "Args", "[]");
    assert_json(shown, "Config.Entrypoint", "null");
    assert_json(shown, "HostConfig.LogConfig.Config", "{}");

    bench_podman_answers(INSPECT, 200, "{'Args':['a'],'Config':{'Cmd':['a'],'Entrypoint':['sh']}}");
    shown = bench_request(INSPECT, NULL).result;
    assert_json(shown, "Args", "['a']");
    assert_json(shown, "Config.Entrypoint", "['sh']");
}

START_TEST(a_variable_without_a_value_is_unset)
{
    const json_t *body = bench_request(CREATE, "{'Env':['A=1','HOME','B=','XDG*']}").body;
    assert_json(body, "Env", "['A=1','B=']");
    assert_json(body, "UnsetEnv", "['HOME','XDG*']");
}

START_TEST(a_mac_address_gets_an_endpoint)
{
    assert_json(bench_request(CREATE, "{'MacAddress':'02:00:00:00:00:01'}").body,
                "NetworkingConfig.EndpointsConfig", "{'default':{}}");
    assert_json(bench_request(CREATE, "{'MacAddress':'02:00:00:00:00:01',"
                                      "'HostConfig':{'NetworkMode':'net'}}")
                    .body,
                "NetworkingConfig.EndpointsConfig", "{'net':{}}");
}

START_TEST(a_missing_runtime_or_volume_driver_is_refused)
{
    bench_podman_answers("POST *", 201, "{}");
    const char *usual = "{'HostConfig':{'Runtime':'runc','VolumeDriver':'local'}}";
    ck_assert_uint_lt(bench_request(CREATE, usual).status, 400);
    struct bench_outcome refused = bench_request(CREATE, "{'HostConfig':{'Runtime':'runsc'}}");
    ck_assert_uint_eq(refused.status, 400);
    assert_has(json_text(refused.result, "message"), "no runtime \"runsc\"");
    refused = bench_request(CREATE, "{'HostConfig':{'VolumeDriver':'nfs'}}");
    ck_assert_uint_eq(refused.status, 400);
    assert_has(json_text(refused.result, "message"), "no volume driver \"nfs\"");
}

START_TEST(a_list_has_the_paused_containers)
{
    bench_podman_answers("GET *", 200, "[]");
    assert_has(bench_request(LIST, NULL).url, "%22status%22%3A%5B%22running%22%2C%22paused%22%5D");
    const char *url = bench_request(LIST "?all=0&filters={\"name\":{\"a\":true}}", NULL).url;
    assert_has(url, "%22name%22%3A%5B%22a%22%5D");
    assert_has(url, "paused");
    static const char *const untouched[] = {LIST "?all=1", LIST "?limit=2", LIST "?filters=[",
                                            LIST "?filters={\"status\":[\"exited\"]}"};
    for (size_t i = 0; i < COUNT_OF(untouched); i++)
        ck_assert_str_eq(bench_request(untouched[i], NULL).url, untouched[i] + strlen("GET "));
}

START_TEST(a_list_shows_health)
{
    bench_podman_answers(LIST "*", 200,
                         "[{'Id':'a','State':'running','Status':'Up'},"
                         "{'Id':'b','State':'running','Status':'Up'},"
                         "{'Id':'c','State':'running','Status':'Up'}]");
    bench_podman_answers("GET */libpod/containers/json*", 200,
                         "[{'Id':'b','Status':'starting'},{'Id':'a','Status':'healthy'}]");
    const json_t *list = bench_request(LIST, NULL).result;
    assert_json(json_array_get(list, 0), "Status", "'Up (healthy)'");
    assert_json(json_array_get(list, 1), "Status", "'Up (health: starting)'");
    assert_json(json_array_get(list, 2), "Status", "'Up'");
}

START_TEST(a_list_has_no_fields_of_a_create)
{
    bench_podman_answers(LIST "*", 200, "[{'Names':['/web'],'Name':'','Config':null}]");
    assert_json(bench_request(LIST, NULL).result, "", "[{'Names':['/web']}]");
}

START_TEST(a_forced_removal_kills_at_once)
{
    bench_podman_answers("DELETE *", 200, "[{'Id':'a'}]");
    const struct bench_outcome removed = bench_request("DELETE /containers/web?force=True", NULL);
    ck_assert_str_eq(removed.url,
                     "/v5.0.0/libpod/containers/web?force=true&timeout=0&volumes=false");
    ck_assert_uint_eq(removed.status, 204);
    ck_assert_ptr_null(removed.result);
    assert_has(bench_request("DELETE /containers/web?force=1&v=1", NULL).url, "volumes=true");
    ck_assert_str_eq(bench_request("DELETE /containers/web?force=False", NULL).url,
                     "/containers/web?force=False");
    ck_assert_str_eq(bench_request("DELETE /containers/web?force=1&link=1", NULL).url,
                     "/containers/web?force=1&link=1");
}

START_TEST(a_wrong_state_is_a_conflict)
{
    bench_podman_answers("*", 500,
                         "{'cause':'container state improper','message':'not without force'}");
    const struct bench_outcome refused = bench_request("DELETE /containers/web", NULL);
    ck_assert_uint_eq(refused.status, 409);
    assert_has(json_text(refused.result, "message"), "web, which is running");
    ck_assert_uint_eq(bench_request("POST /containers/web/exec", "{}").status, 409);
    bench_podman_answers("*", 500, "{'cause':'disk full'}");
    ck_assert_uint_eq(bench_request("DELETE /containers/web", NULL).status, 500);
    ck_assert_uint_eq(bench_request("POST /containers/web/exec", "{}").status, 500);
}

START_TEST(an_update_keeps_the_restart_policy)
{
    bench_podman_answers(
        "GET */libpod/containers/web/json", 200,
        "{'HostConfig':{'RestartPolicy':{'Name':'on-failure','MaximumRetryCount':3}}}");
    assert_json(bench_request(UPDATE, "{'Memory':9,'RestartPolicy':{'Name':''}}").body,
                "RestartPolicy", "{'Name':'on-failure','MaximumRetryCount':3}");
    assert_json(bench_request(UPDATE, "{'RestartPolicy':{'Name':'no'}}").body, "RestartPolicy",
                "{'Name':'no'}");
}

START_TEST(an_update_sets_the_cpus)
{
    const json_t *body = bench_request(UPDATE, "{'NanoCpus':1500000000}").body;
    assert_json(body, "CpuPeriod", "100000");
    assert_json(body, "CpuQuota", "150000");
    ck_assert_uint_eq(bench_request(UPDATE, "{'NanoCpus':1,'CpuQuota':5000}").status, 409);
}

TEST_GROUP(repairs_containers)
{
    tcase_add_test(tests, an_inspect_shows_settings_as_they_were_given);
    tcase_add_test(tests, an_inspect_has_dockers_empty_values);
    tcase_add_test(tests, a_variable_without_a_value_is_unset);
    tcase_add_test(tests, a_mac_address_gets_an_endpoint);
    tcase_add_test(tests, a_missing_runtime_or_volume_driver_is_refused);
    tcase_add_test(tests, a_list_has_the_paused_containers);
    tcase_add_test(tests, a_list_shows_health);
    tcase_add_test(tests, a_list_has_no_fields_of_a_create);
    tcase_add_test(tests, a_forced_removal_kills_at_once);
    tcase_add_test(tests, a_wrong_state_is_a_conflict);
    tcase_add_test(tests, an_update_keeps_the_restart_policy);
    tcase_add_test(tests, an_update_sets_the_cpus);
}
