/* The repairs that concern the keys of a Compose service. tests/sweep tries them on real podman. */
#include <string.h>
#include <time.h>

#include "common/os/file.h"
#include "common/text.h"
#include "guest/engine/repair.h"
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

#define CREATE "POST /v1.44/containers/create"

static struct bench_outcome create_with(const char *host_config)
{
    bench_podman_answers("POST */containers/create*", 201, "{}");
    AUTO_FREE char *body = text_format("{'Image':'app','HostConfig':{%s}}", host_config);
    return bench_request(CREATE, body);
}

/* The options that the first mount has been given, with ' for ". */
static void assert_options(const struct bench_outcome *outcome, const char *expected)
{
    const json_t *mount = json_array_get(json_at(outcome->body, "HostConfig.Mounts"), 0);
    AUTO_FREE char *options = text_copy(json_text(mount, "Consistency"));
    for (char *quote = strchr(options, '"'); quote; quote = strchr(quote, '"'))
        *quote = '\'';
    ck_assert_str_eq(options, expected);
}

START_TEST(needless_settings_are_dropped)
{
    const json_t *body = create_with("'DeviceCgroupRules':['a'],'IpcMode':'host','ShmSize':9,"
                                     "'LogConfig':{'Config':{'tag':'t','max-size':'1m'}}")
                             .body;
    ck_assert_ptr_null(json_at(body, "HostConfig.DeviceCgroupRules"));
    ck_assert_ptr_null(json_at(body, "HostConfig.ShmSize"));
    assert_json(body, "HostConfig.LogConfig.Config", "{'max-size':'1m'}");
    body = create_with("'ShmSize':9,'LogConfig':{'Type':'journald','Config':{'tag':'t'}}").body;
    assert_json(body, "HostConfig.ShmSize", "9");
    assert_json(body, "HostConfig.LogConfig.Config", "{'tag':'t'}");
}

static const struct {
    const char *body, *setting;
} IGNORED[] = {
    {"{'Domainname':'a.test'}", "domainname"},
    {"{'HostConfig':{'MemorySwappiness':10}}", "mem_swappiness"},
    {"{'HostConfig':{'OomKillDisable':true}}", "oom_kill_disable"},
    {"{'HostConfig':{'OomScoreAdj':-5}}", "oom_score_adj"},
    {"{'HostConfig':{'CpuRealtimeRuntime':5}}", "real-time"},
    {"{'NetworkingConfig':{'EndpointsConfig':{'n':{'DriverOpts':{'a':'b'}}}}}", "driver_opts"},
    {"{'NetworkingConfig':{'EndpointsConfig':{'n':{'GwPriority':1}}}}", "gw_priority"},
    {"{'NetworkingConfig':{'EndpointsConfig':{'n':{'IPAMConfig':{'LinkLocalIPs':['a']}}}}}",
     "link_local_ips"},
};

START_TEST(settings_with_no_effect_get_a_warning)
{
    const json_t *quiet = create_with("'MemorySwappiness':-1,'OomScoreAdj':5").result;
    ck_assert_uint_eq(json_array_size(json_at(quiet, "Warnings")), 0);
    const json_t *result = bench_request(CREATE, IGNORED[_i].body).result;
    assert_has(json_text_item(json_at(result, "Warnings"), 0), IGNORED[_i].setting);
}

START_TEST(an_old_podman_gets_a_warning)
{
    bench_podman_server = "Libpod/5.10.0 (linux)";
    ck_assert_uint_eq(json_array_size(json_at(create_with("").result, "Warnings")), 0);
    bench_podman_server = "Libpod/5.4.2 (linux)";
    assert_has(json_text_item(json_at(create_with("").result, "Warnings"), 0), "podman 5.4.2,");
}

START_TEST(a_gpu_is_refused)
{
    const struct bench_outcome refused = create_with("'DeviceRequests':[{'Count':-1}]");
    ck_assert_uint_eq(refused.status, 400);
    assert_has(json_text(refused.result, "message"), "GPU");
    ck_assert_uint_eq(create_with("'DeviceRequests':[{'Driver':'cdi'}]").status, 201);
}

START_TEST(a_shared_network_brings_its_host_name)
{
    bench_podman_answers("GET */containers/web/json", 200, "{'Config':{'Hostname':'named'}}");
    assert_json(create_with("'NetworkMode':'container:web'").body, "Hostname", "'named'");
    ck_assert_ptr_null(json_at(create_with("'NetworkMode':'web'").body, "Hostname"));
}

START_TEST(reserved_addresses_need_a_range)
{
    bench_podman_answers("POST *", 201, "{}");
    const struct bench_outcome refused = bench_request(
        "POST /networks/create", "{'IPAM':{'Config':[{'AuxiliaryAddresses':{'a':'b'}}]}}");
    assert_has(json_text(refused.result, "message"), "ip_range");
    const char *ranged = "{'IPAM':{'Config':[{'IPRange':'r','AuxiliaryAddresses':{'a':'b'}}]}}";
    ck_assert_uint_ne(bench_request("POST /networks/create", ranged).status, 400);
}

START_TEST(one_free_port_of_a_range_is_chosen)
{
    bench_podman_answers("GET */containers/json*", 200,
                         "[{'Ports':[{'PublicPort':8000},{'PublicPort':8002}]}]");
    for (int turn = 0; turn < 3; turn++)
        assert_json(create_with("'PortBindings':{'80/tcp':[{'HostPort':'8000-8002'}]}").body,
                    "HostConfig.PortBindings", "{'80/tcp':[{'HostPort':'8001'}]}");
}

START_TEST(a_healthcheck_is_merged_and_its_early_failure_forgiven)
{
    bench_podman_answers("POST *", 201, "{}");
    bench_podman_answers("GET */images/*app/json", 200,
                         "{'Healthcheck':{'Test':['CMD','a'],'Interval':5,'Retries':2}}");
    assert_json(
        bench_request(CREATE, "{'Image':'app','Healthcheck':{'Interval':9,'Retries':0}}").body,
        "Healthcheck", "{'Test':['CMD','a'],'Interval':9,'Retries':2,'StartPeriod':9}");
    assert_json(bench_request(CREATE, "{'Image':'app','Healthcheck':{'StartPeriod':1}}").body,
                "Healthcheck.StartPeriod", "1");
    const json_t *no_test = bench_request(CREATE, "{'Image':'b','Healthcheck':{'Retries':1}}").body;
    ck_assert_ptr_null(json_at(no_test, "Healthcheck"));
}

/* The start period is an hour, and the start interval a minute. */
static const struct {
    const char *status;
    time_t age;
    bool checked;
} STARTING[] = {
    {"starting", 600, true},
    {"starting", 1, false},
    {"starting", 4000, false},
    {"healthy", 600, false},
};

START_TEST(a_starting_container_is_checked_at_the_start_interval)
{
    const time_t two_hours = 7200, in_that_zone = time(NULL) - STARTING[_i].age + two_hours;
    struct tm fields;
    char started[64];
    strftime(started, sizeof(started), "%FT%T.5+02:00", gmtime_r(&in_that_zone, &fields));
    AUTO_FREE char *facts = text_format(
        "{'Id':'c','State':{'Running':true,'StartedAt':'%s','Health':{'Status':'%s'}},"
        "'Config':{'Healthcheck':{'StartPeriod':3600000000000,'StartInterval':60000000000}}}",
        started, STARTING[_i].status);
    bench_podman_answers("GET */containers/c/json", 200, facts);
    bench_request("GET /containers/c/json", NULL);
    ck_assert_int_eq(strstr(bench_podman_log(), "/c/healthcheck") != NULL, STARTING[_i].checked);
}

START_TEST(a_volumes_options_apply)
{
    bench_podman_answers("POST */volumes/create", 201, "{}");
    const struct bench_outcome part =
        create_with("'Mounts':[{'Type':'volume','Source':'v','Target':'/t',"
                    "'VolumeOptions':{'Subpath':'a,b','Labels':{'k':'l'}}}]");
    assert_options(&part, "default,'subpath=a,b'");
    assert_json(bench_podman_received("POST */volumes/create"), "Labels", "{'k':'l'}");
    const json_t *uncopied = create_with("'Mounts':[{'Type':'volume','Source':'v','Target':'/t',"
                                         "'ReadOnly':true,'VolumeOptions':{'NoCopy':true}}]")
                                 .body;
    assert_json(uncopied, "HostConfig.Binds", "['v:/t:nocopy,ro']");
    assert_json(uncopied, "HostConfig.Mounts", "[]");
}

START_TEST(a_bind_is_recursive_and_needs_its_source)
{
    const struct bench_outcome plain = create_with(
        "'Mounts':[{'Type':'bind','Source':'/a\\\"b','BindOptions':{'Propagation':'rslave'}}]");
    assert_options(&plain, "default,'source=/a''b','bind-propagation=rslave'");
    const json_t *mount = json_array_get(json_at(plain.body, "HostConfig.Mounts"), 0);
    ck_assert_ptr_null(json_at(mount, "Source"));
    ck_assert_ptr_null(json_at(mount, "BindOptions"));
    assert_json(create_with("'Mounts':[{'Type':'bind','Source':'/a',"
                            "'BindOptions':{'CreateMountpoint':true}}]")
                    .body,
                "HostConfig.Mounts", "[{'Type':'bind','Source':'/a'}]");
}

START_TEST(a_tmpfs_is_as_dockers)
{
    assert_json(create_with("'Tmpfs':{'/a':'','/b':'exec,size=1m'}").body, "HostConfig.Tmpfs",
                "{'/a':'noexec,notmpcopyup','/b':'exec,size=1m,notmpcopyup'}");
    const struct bench_outcome owned = create_with("'Tmpfs':{'/a':'uid=7,mode=700,rw'}");
    assert_options(&owned, "default,'rw','noexec','notmpcopyup','tmpfs-mode=700,uid=7'");
    const json_t *sized =
        create_with("'Mounts':[{'Type':'tmpfs','TmpfsOptions':{'SizeBytes':9}}]").body;
    const json_t *mount = json_array_get(json_at(sized, "HostConfig.Mounts"), 0);
    ck_assert_uint_eq(json_count(mount, "TmpfsOptions.Mode"), 01777);
}

START_TEST(a_read_only_container_has_no_writable_folders)
{
    bench_podman_answers("GET */images/*app/json", 200, "{'Config':{'Volumes':{'/run':{}}}}");
    assert_json(create_with("'ReadonlyRootfs':true,'Binds':['v:/var/tmp/:rw']").body,
                "HostConfig.Tmpfs", "{'/tmp':'ro,exec,tmpcopyup'}");
    ck_assert_ptr_null(json_at(create_with("").body, "HostConfig.Tmpfs"));
}

START_TEST(a_seccomp_profile_is_a_file_during_the_create)
{
    const json_t *body = create_with("'SecurityOpt':['seccomp={}','label=disable']").body;
    const char *option = json_text_item(json_at(body, "HostConfig.SecurityOpt"), 0);
    ck_assert(text_starts(option, "seccomp=/tmp/"));
    ck_assert(!file_exists(strchr(option, '/')));
    assert_json(create_with("'SecurityOpt':['seccomp=unconfined']").body, "HostConfig.SecurityOpt",
                "['seccomp=unconfined']");
}

START_TEST(a_failure_to_prepare_is_left_to_the_start)
{
    AUTO_ENGINE_URL struct engine_url url = {0};
    engine_url_parse(&url, "/v1.44/containers/c/attach?stream=1");
    upgrade_function *mend = repair_for_upgrade("POST", &url);
    const char *unprepared = "HTTP/1.1 500 Oh\r\n\r\npreparing container c for attach";
    const char *other = "HTTP/1.1 500 Oh\r\n\r\nit has ended";
    const char *output = "HTTP/1.1 101 UPGRADED\r\n\r\npreparing container";
    ck_assert(text_starts(mend(unprepared, strlen(unprepared)), "HTTP/1.1 101 "));
    ck_assert_ptr_null(mend(other, strlen(other)));
    ck_assert_ptr_null(mend(output, strlen(output)));
}

START_TEST(copied_files_keep_their_owner_if_the_container_names_no_user)
{
    bench_podman_answers("GET */containers/a/json", 200, "{'Config':{'User':''}}");
    bench_podman_answers("GET */containers/b/json", 200, "{'Config':{'User':'7'}}");
    ck_assert_str_eq(bench_request("PUT /containers/a/archive?path=x&copyUIDGID=true", NULL).url,
                     "/containers/a/archive?path=x");
    assert_has(bench_request("PUT /containers/b/archive?copyUIDGID=true", NULL).url, "copyUIDGID");
}

START_TEST(a_forced_removal_of_an_image_spares_its_containers)
{
    bench_podman_answers("GET */images/*/json", 200, "{'Id':'sha256:f00d','RepoTags':['app:1']}");
    bench_podman_answers("POST */images/f00d/untag", 201, "{}");
    bench_podman_answers("GET */containers/json*", 200,
                         "[{'ImageID':'sha256:f00d','State':'running'}]");
    assert_json(bench_request("DELETE /images/app:1?force=1", NULL).result, "",
                "[{'Untagged':'app:1'}]");
    ck_assert_uint_eq(bench_request("DELETE /images/f00d?force=1", NULL).status, 409);
    ck_assert_uint_eq(bench_request("DELETE /images/f00d?force=t", NULL).status, 409);
    ck_assert_ptr_null(strstr(bench_podman_log(), "DELETE"));
    bench_podman_answers("GET */containers/json*", 200, "[]");
    assert_has(bench_request("DELETE /images/app:1?force=1", NULL).url, "force=1");
}

START_TEST(an_image_shows_its_healthcheck)
{
    bench_podman_answers("GET */images/*app/json", 200, "{'Config':{}}");
    bench_podman_answers("GET */libpod/images/*app/json", 200, "{'Healthcheck':{'Retries':2}}");
    assert_json(bench_request("GET /images/app/json", NULL).result, "Config.Healthcheck",
                "{'Retries':2}");
}

START_TEST(a_prune_of_the_build_cache_is_answered)
{
    const struct bench_outcome outcome = bench_request("POST /v1.44/build/prune", NULL);
    ck_assert_uint_eq(outcome.status, 200);
    assert_json(outcome.result, "CachesDeleted", "[]");
}

START_TEST(a_container_that_another_shares_is_hidden_and_removed_later)
{
    bench_podman_answers("DELETE *", 204, "");
    bench_podman_answers("DELETE */web*", 500, "{'message':'f00d has dependent containers'}");
    bench_podman_answers("GET */containers/web/json", 200, "{'Id':'f00d'}");
    bench_podman_answers("POST */f00d/rename?name=yard-removed-f00d-volumes", 204, "");
    ck_assert_uint_eq(bench_request("DELETE /containers/web?v=1", NULL).status, 204);

    bench_podman_answers("GET */containers/json*", 200,
                         "[{'Id':'f00d','Names':['/yard-removed-f00d-volumes']},"
                         "{'Id':'beef','Names':['/my-yard-removed-']}]");
    ck_assert_uint_eq(json_array_size(bench_request("GET /containers/json?all=1", NULL).result), 1);
    bench_request("DELETE /containers/sidecar", NULL);
    assert_has(bench_podman_log(), "DELETE /v1.44/containers/f00d?v=1");
    ck_assert_ptr_null(strstr(bench_podman_log(), "containers/beef?v="));
}

START_TEST(a_failed_start_is_as_dockers)
{
    bench_podman_answers("POST */start", 500, "{'message':'a command that was not found'}");
    bench_podman_answers("GET */kept/json", 200, "{'Id':'f00d'}");
    bench_podman_answers("GET */brief/json", 200, "{'Id':'beef','HostConfig':{'AutoRemove':true}}");
    const json_t *result = bench_request("POST /containers/kept/start", NULL).result;
    assert_has(json_text(result, "message"), "executable file not found");
    ck_assert_ptr_null(strstr(bench_podman_log(), "DELETE"));
    bench_request("POST /containers/brief/start", NULL);
    assert_has(bench_podman_log(), "DELETE /v1.44/containers/beef");
}

TEST_GROUP(repairs_compose)
{
    tcase_add_test(tests, needless_settings_are_dropped);
    ADD_TABLE(tests, settings_with_no_effect_get_a_warning, IGNORED);
    tcase_add_test(tests, an_image_shows_its_healthcheck);
    tcase_add_test(tests, a_prune_of_the_build_cache_is_answered);
    tcase_add_test(tests, a_container_that_another_shares_is_hidden_and_removed_later);
    tcase_add_test(tests, a_failed_start_is_as_dockers);
    tcase_add_test(tests, an_old_podman_gets_a_warning);
    tcase_add_test(tests, a_gpu_is_refused);
    tcase_add_test(tests, a_shared_network_brings_its_host_name);
    tcase_add_test(tests, reserved_addresses_need_a_range);
    tcase_add_test(tests, one_free_port_of_a_range_is_chosen);
    tcase_add_test(tests, a_healthcheck_is_merged_and_its_early_failure_forgiven);
    ADD_TABLE(tests, a_starting_container_is_checked_at_the_start_interval, STARTING);
    tcase_add_test(tests, a_volumes_options_apply);
    tcase_add_test(tests, a_bind_is_recursive_and_needs_its_source);
    tcase_add_test(tests, a_tmpfs_is_as_dockers);
    tcase_add_test(tests, a_read_only_container_has_no_writable_folders);
    tcase_add_test(tests, a_seccomp_profile_is_a_file_during_the_create);
    tcase_add_test(tests, a_failure_to_prepare_is_left_to_the_start);
    tcase_add_test(tests, copied_files_keep_their_owner_if_the_container_names_no_user);
    tcase_add_test(tests, a_forced_removal_of_an_image_spares_its_containers);
}
