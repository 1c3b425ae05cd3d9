/* The repairs of which volumes are listed and deleted. */
#include <string.h>

#include "common/text.h"
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

static void with_unused_volumes(void)
{
    bench_podman_answers("GET */libpod/volumes/json*dangling*", 200,
                         "[{'Name':'data'},{'Name':'a1','Anonymous':true},"
                         "{'Name':'a2','Labels':{'com.docker.volume.anonymous':''}}]");
    bench_podman_answers("GET */libpod/volumes/json*label*", 200,
                         "[{'Name':'a2'},{'Name':'used'}]");
    bench_podman_answers("GET */system/df", 200,
                         "{'Volumes':[{'VolumeName':'data','Size':500},"
                         "{'VolumeName':'a1','Size':20}]}");
    bench_podman_answers("DELETE *", 204, "");
}

static const json_t *prune(const char *version, const char *filters)
{
    AUTO_FREE char *line = text_format("POST %s/volumes/prune?filters=%s", version, filters);
    return bench_request(line, NULL).result;
}

START_TEST(a_prune_spares_named_volumes)
{
    with_unused_volumes();
    assert_json(prune("/v1.44", ""), "", "{'VolumesDeleted':['a1','a2'],'SpaceReclaimed':20}");
    assert_json(prune("", "{\"all\":[\"false\"]}"), "VolumesDeleted", "['a1','a2']");
    assert_json(prune("/v1.42", "{\"label\":[\"x\"]}"), "VolumesDeleted", "['a2']");
    ck_assert_ptr_null(strstr(bench_podman_log(), "/volumes/data"));

    assert_json(prune("/v1.44", "{\"all\":{\"true\":true}}"), "VolumesDeleted",
                "['data','a1','a2']");
    assert_json(prune("/v1.41", ""), "VolumesDeleted", "['data','a1','a2']");
    bench_podman_answers("DELETE */a1", 409, "{}");
    assert_json(prune("/v1.44", ""), "", "{'VolumesDeleted':['a2'],'SpaceReclaimed':0}");
}

START_TEST(a_prune_with_a_bad_filter_deletes_nothing)
{
    with_unused_volumes();
    assert_has(json_text(prune("/v1.44", "{\"label\":3}"), "message"), "malformed");
    assert_has(json_text(prune("/v1.44", "{\"lable\":[\"x\"]}"), "message"), "by \"lable\"");
    ck_assert_ptr_null(strstr(bench_podman_log(), "DELETE"));
}

START_TEST(a_listed_volume_matches_all_filters)
{
    with_unused_volumes();
    bench_podman_answers("GET /volumes*", 200,
                         "{'Volumes':[{'Name':'data'},{'Name':'a2'},{'Name':'used'}]}");
    const char *line = "GET /volumes?filters={\"dangling\":[\"true\"],\"label\":[\"x\"]}";
    assert_json(bench_request(line, NULL).result, "Volumes", "[{'Name':'a2'}]");
}

START_TEST(a_volume_without_a_name_is_anonymous)
{
    assert_json(bench_request("POST /volumes/create", "{'Labels':null}").body, "Labels",
                "{'com.docker.volume.anonymous':''}");
    assert_json(bench_request("POST /volumes/create", "{'Name':'a'}").body, "", "{'Name':'a'}");
}

START_TEST(a_volume_is_removed_only_by_its_whole_name)
{
    bench_podman_answers("GET */volumes/db_data", 200, "{}");
    ck_assert_uint_eq(bench_request("DELETE /volumes/db", NULL).status, 404);
    ck_assert_uint_eq(bench_request("DELETE /volumes/db?force=1", NULL).status, 204);
    ck_assert_uint_eq(bench_request("DELETE /volumes/db_data", NULL).status, 0);
    ck_assert_ptr_null(strstr(bench_podman_log(), "DELETE"));
}

START_TEST(a_volume_without_options_has_null)
{
    bench_podman_answers("GET /volumes/a", 200, "{'Options':{}}");
    assert_json(bench_request("GET /volumes/a", NULL).result, "Options", "null");
    bench_podman_answers("GET /volumes", 200,
                         "{'Volumes':[{'Options':{}},{'Options':{'o':'ro'}}]}");
    assert_json(bench_request("GET /volumes", NULL).result, "Volumes",
                "[{'Options':null},{'Options':{'o':'ro'}}]");
}

TEST_GROUP(repairs_volumes)
{
    tcase_add_test(tests, a_prune_spares_named_volumes);
    tcase_add_test(tests, a_prune_with_a_bad_filter_deletes_nothing);
    tcase_add_test(tests, a_listed_volume_matches_all_filters);
    tcase_add_test(tests, a_volume_without_a_name_is_anonymous);
    tcase_add_test(tests, a_volume_is_removed_only_by_its_whole_name);
    tcase_add_test(tests, a_volume_without_options_has_null);
}
