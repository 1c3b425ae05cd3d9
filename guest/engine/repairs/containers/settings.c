/* Settings of a new container or network that podman drops in silence, or refuses without need. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

void settings_drop_needless(struct transaction *transaction)
{
    json_t *host = json_at(transaction->body, "HostConfig");
    /* Such rules only allow more, and a rootless container has no filter of devices. */
    json_object_del(host, "DeviceCgroupRules");
    const char *ipc = json_text(host, "IpcMode");
    if (text_equal(ipc, "host") || text_starts(ipc, "container:"))
        json_object_del(host, "ShmSize");
    /* Only the journal shows a tag. */
    if (!text_equal(json_text(host, "LogConfig.Type"), "journald"))
        json_object_del(json_at(host, "LogConfig.Config"), "tag");
}

static void warn_of(struct transaction *transaction, const char *setting, const char *reason)
{
    AUTO_FREE char *text = text_format("yard: %s has no effect, because %s", setting, reason);
    text_list_add_once(&transaction->warnings, text);
}

static void warn_of_limits(struct transaction *transaction, json_t *host)
{
    static const char *const no_such_control = "the VM's kernel has cgroups 2";
    json_t *swappiness = json_at(host, "MemorySwappiness");
    if (json_integer_value(swappiness) > 0)
        warn_of(transaction, "mem_swappiness", no_such_control);
    json_object_del(host, "MemorySwappiness");
    if (json_flag(host, "OomKillDisable"))
        warn_of(transaction, "oom_kill_disable", no_such_control);
    json_object_del(host, "OomKillDisable");
    if (json_count(host, "CpuRealtimePeriod") || json_count(host, "CpuRealtimeRuntime"))
        warn_of(transaction, "a real-time CPU limit", no_such_control);
    json_object_del(host, "CpuRealtimePeriod");
    json_object_del(host, "CpuRealtimeRuntime");
    if (json_integer_value(json_at(host, "OomScoreAdj")) < 0) {
        warn_of(transaction, "a negative oom_score_adj", "the engine is rootless");
        json_object_del(host, "OomScoreAdj");
    }
}

void settings_warn_of_ignored(struct transaction *transaction)
{
    warn_of_limits(transaction, json_at(transaction->body, "HostConfig"));
    if (*json_text(transaction->body, "Domainname"))
        warn_of(transaction, "domainname", "podman cannot set one; put the whole name in hostname");
    const char *network;
    json_t *endpoint;
    json_object_foreach (json_at(transaction->body, "NetworkingConfig.EndpointsConfig"), network,
                         endpoint) {
        if (json_array_size(json_at(endpoint, "IPAMConfig.LinkLocalIPs")))
            warn_of(transaction, "link_local_ips", "podman cannot add such addresses");
        if (json_object_size(json_at(endpoint, "DriverOpts")))
            warn_of(transaction, "interface_name or driver_opts under a service's network",
                    "podman takes no options there");
        if (json_integer_value(json_at(endpoint, "GwPriority")))
            warn_of(transaction, "gw_priority", "podman gives each network a default route");
    }
}

void settings_refuse_gpus(struct transaction *transaction)
{
    json_t *request;
    size_t index;
    json_array_foreach (json_at(transaction->body, "HostConfig.DeviceRequests"), index, request)
        if (!text_equal(json_text(request, "Driver"), "cdi"))
            transaction_refuse(transaction, STATUS_BAD_REQUEST,
                               "yard: the container asks for a GPU, and the VM has none");
}

void settings_share_hostname(struct transaction *transaction)
{
    const char *mode = json_text(transaction->body, "HostConfig.NetworkMode");
    if (!text_starts(mode, "container:") || *json_text(transaction->body, "Hostname") ||
        *json_text(transaction->body, "HostConfig.UTSMode"))
        return;
    json_auto_t *owner = transaction_inspect(transaction, mode + strlen("container:"));
    if (owner)
        json_object_set(transaction->body, "Hostname", json_at(owner, "Config.Hostname"));
}

void settings_refuse_reserved_addresses(struct transaction *transaction)
{
    json_t *subnet;
    size_t index;
    json_array_foreach (json_at(transaction->body, "IPAM.Config"), index, subnet)
        if (json_object_size(json_at(subnet, "AuxiliaryAddresses")) &&
            !*json_text(subnet, "IPRange"))
            transaction_refuse(transaction, STATUS_BAD_REQUEST,
                               "yard: podman cannot reserve aux_addresses; give %s an ip_range "
                               "that leaves them out",
                               json_text(subnet, "Subnet"));
}
