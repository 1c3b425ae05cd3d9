/* The options of POST /build, which libraries use, and docker if it has no buildx. */

#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

void classic_build_list_hosts(struct engine_url *url)
{
    AUTO_TEXT_LIST struct text_list hosts = {0};
    engine_url_get_all(url, "extrahosts", &hosts);
    if (hosts.count == 0 || text_starts(hosts.items[0], "["))
        return;
    json_auto_t *list = text_list_to_json(&hosts);
    query_set_json(url, "extrahosts", list);
}

void classic_build_set_network(struct engine_url *url)
{
    static const char *const vms_own[] = {"", "default", "bridge", "host"};
    AUTO_FREE char *mode = engine_url_get(url, "networkmode");
    for (size_t i = 0; i < COUNT_OF(vms_own); i++)
        if (text_equal(mode, vms_own[i]))
            return;
    const bool is_none = text_equal(mode, "none");
    json_auto_t *namespaces =
        json_pack("[{ss so}]", "Name", "network", "Path", json_printable(is_none ? "" : mode));
    query_set_json(url, "nsoptions", namespaces);
    engine_url_set(url, "networkmode", is_none ? "NetworkDisabled" : "NetworkEnabled");
}

void classic_build_omit_label(struct engine_url *url)
{
    engine_url_set(url, "identitylabel", "false");
}
