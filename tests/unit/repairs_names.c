/* The repairs of how images and networks are named and shown. */
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

START_TEST(images_have_their_short_names)
{
    bench_podman_answers("GET /images/*alpine/json", 200,
                         "{'Id':'sha256:a','Parent':'b','RepoDigests':['docker.io/library/x@d'],"
                         "'RepoTags':['docker.io/library/alpine:3','docker.io/team/app:1',"
                         "'docker.io/library/a/b:1','registry.test/library/x:1']}");
    assert_json(bench_request("GET /images/alpine/json", NULL).result, "",
                "{'Id':'sha256:a','Parent':'sha256:b','RepoDigests':['x@d'],'RepoTags':['alpine:3',"
                "'team/app:1','library/a/b:1','registry.test/library/x:1']}");
    bench_podman_answers("GET /images/json", 200,
                         "[{'ParentId':'','RepoTags':['docker.io/library/x:1']}]");
    assert_json(bench_request("GET /images/json", NULL).result, "",
                "[{'ParentId':'','RepoTags':['x:1']}]");
    bench_podman_answers("POST /commit", 201, "{'Id':'c'}");
    assert_json(bench_request("POST /commit", NULL).result, "Id", "'sha256:c'");

    bench_podman_answers("GET /containers/json*", 200,
                         "[{'Image':'docker.io/library/x:latest'},{'Image':'docker.io/t/y:1'}]");
    const json_t *list = bench_request("GET /containers/json", NULL).result;
    assert_json(json_array_get(list, 0), "Image", "'x'");
    assert_json(json_array_get(list, 1), "Image", "'t/y:1'");
}

START_TEST(a_removal_of_an_image_reads_as_dockers)
{
    bench_podman_answers("DELETE *", 200, "[{'Deleted':'a'},{'Untagged':'docker.io/library/x:1'}]");
    assert_json(bench_request("DELETE /images/x:1", NULL).result, "",
                "[{'Untagged':'x:1'},{'Deleted':'sha256:a'}]");
}

START_TEST(the_default_network_is_called_bridge)
{
    assert_json(bench_request("POST /containers/create",
                              "{'NetworkingConfig':{'EndpointsConfig':{'bridge':{}}}}")
                    .body,
                "NetworkingConfig.EndpointsConfig", "{'podman':{}}");
    bench_podman_answers("GET /containers/web/json", 200,
                         "{'NetworkSettings':{'Networks':{'podman':{},'net':{}}}}");
    assert_json(bench_request("GET /containers/web/json", NULL).result, "NetworkSettings.Networks",
                "{'bridge':{},'net':{}}");
    bench_podman_answers("GET /containers/json*", 200,
                         "[{'NetworkSettings':{'Networks':{'podman':{}}}}]");
    assert_json(json_array_get(bench_request("GET /containers/json", NULL).result, 0),
                "NetworkSettings.Networks", "{'bridge':{}}");
    bench_podman_answers("GET /networks/2f25", 200, "{'Name':'podman'}");
    assert_json(bench_request("GET /networks/2f25", NULL).result, "Name", "'bridge'");
}

START_TEST(host_and_none_are_networks)
{
    assert_json(bench_request("GET /networks/host", NULL).result, "Driver", "'host'");
    assert_json(bench_request("GET /networks/none", NULL).result, "Driver", "'null'");
    bench_podman_answers("GET /networks*", 200, "[{'Name':'bridge'}]");
    const json_t *list = bench_request("GET /networks", NULL).result;
    assert_json(json_array_get(list, 1), "Name", "'host'");
    assert_json(json_array_get(list, 2), "Name", "'none'");
    assert_json(bench_request("GET /networks?filters={\"label\":[\"a\"]}", NULL).result, "",
                "[{'Name':'bridge'}]");
}

START_TEST(a_network_shows_its_range_and_mtu)
{
    bench_podman_answers("GET /networks/net", 200,
                         "{'Id':'n1','Options':{'mtu':'1400'},"
                         "'IPAM':{'Options':{'driver':'host-local'},'Config':[{},{},{}]}}");
    bench_podman_answers(
        "GET */libpod/networks/n1/json", 200,
        "{'subnets':[{'lease_range':{'start_ip':'10.5.4.1','end_ip':'10.5.5.255'}},"
        "{},{'lease_range':{'start_ip':'fd00::1','end_ip':'fd00::ffff'}}]}");
    const json_t *network = bench_request("GET /networks/net", NULL).result;
    assert_json(network, "Options", "{'com.docker.network.driver.mtu':'1400'}");
    assert_json(
        network, "IPAM",
        "{'Options':null,'Config':[{'IPRange':'10.5.4.0/23'},{},{'IPRange':'fd00::/112'}]}");
}

TEST_GROUP(repairs_names)
{
    tcase_add_test(tests, images_have_their_short_names);
    tcase_add_test(tests, a_removal_of_an_image_reads_as_dockers);
    tcase_add_test(tests, the_default_network_is_called_bridge);
    tcase_add_test(tests, host_and_none_are_networks);
    tcase_add_test(tests, a_network_shows_its_range_and_mtu);
}
