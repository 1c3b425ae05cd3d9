#include "daemon/init/search.h"

#include <string.h>

#include "daemon/init/network/download_hosts.h"
#include "daemon/init/network/host_lookup.h"
#include "daemon/init/repo/repo_search.h"
#include "daemon/init/user/go_settings.h"
#include "daemon/init/user/tool_defaults.h"
#include "daemon/init/user/user_settings.h"

static void look_up_findings(struct survey *survey)
{
    AUTO_FREE struct host_lookup *lookups =
        memory_new((survey->finding_count + 1) * sizeof(*lookups));
    size_t count = 0;
    for (size_t i = 0; i < survey->finding_count; i++)
        if (!survey->findings[i].left_out)
            lookups[count++].host = survey->findings[i].url.host;
    task_report(survey->task, TASK_PROGRESS, "Looking up the names of %zu hosts", count);
    host_lookup_all(lookups, count, survey->task);
    count = 0;
    for (size_t i = 0; i < survey->finding_count; i++)
        if (!survey->findings[i].left_out)
            survey->findings[i].address_class = lookups[count++].address_class;
}

/* Only the user can mean a service on their own computer, or a link-local one. */
static void judge_address(struct finding *finding)
{
    struct address address;
    if (url_is_loopback(&finding->url)) {
        finding->address_class = ADDRESS_LOOPBACK;
    } else if (!finding->address_class && address_parse(finding->url.host, &address)) {
        const struct address real = address_unwrap(&address);
        finding->address_class = address_classify(&real, NULL);
    }
    if (finding->left_out || finding->address_class <= ADDRESS_PRIVATE)
        return;
    if (finding->address_class == ADDRESS_LOOPBACK && !url_is_loopback(&finding->url))
        finding->left_out = "it leads to your own computer, which only hostPorts opens";
    else if (finding->address_class == ADDRESS_MULTICAST)
        finding->left_out = "it is a multicast address";
    else if (finding->named_by != NAMED_BY_USER)
        finding->left_out = finding->address_class == ADDRESS_LOOPBACK
                                ? "it is your own computer, which only hostPorts opens"
                                : "it is a link-local address";
}

void search_registries(struct survey *survey, enum search_reach reach)
{
    task_report(survey->task, TASK_PROGRESS,
                "Reading the repo and your package managers' settings");
    if (survey->agent)
        survey_add_package(survey, TOOL_NPM, survey->agent->package,
                           strlen(survey->agent->package));
    repo_search(survey);
    user_settings_search(survey);
    go_settings_search(survey);
    tool_defaults_search(survey);
    if (reach == SEARCH_ONLINE) {
        task_report(survey->task, TASK_PROGRESS, "Asking the registries where their downloads are");
        download_hosts_search(survey);
        look_up_findings(survey);
    }
    for (size_t i = 0; i < survey->finding_count; i++)
        judge_address(&survey->findings[i]);
}
