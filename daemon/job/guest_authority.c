#include "daemon/job/guest_authority.h"

#include "common/log.h"
#include "common/protocol/channel.h"
#include "daemon/job/guest_steps.h"

json_t *guest_authority_describe(const struct broker_terms *terms)
{
    if (!terms->authority_certificate)
        return json_object();
    AUTO_TEXT_LIST struct text_list names = {0};
    struct port_list ports = {0};
    broker_terms_list_hosts(terms, &names, &ports);
    json_t *request = json_pack("{ss so so}", "certificate", terms->authority_certificate, "names",
                                text_list_to_json(&names), "ports", port_list_to_json(&ports));
    port_list_free(&ports);
    return request;
}

int guest_authority_send(const struct guest *guest, const json_t *request, struct error *error)
{
    bool takes_one;
    if (guest_steps_ask_feature(guest, CHANNEL_AUTHORITY, &takes_one, error) < 0)
        return -1;
    if (!takes_one) {
        log_line("a VM of an earlier yard needs `yard restart` to trust its project's authority");
        return 0;
    }
    if (guest_call(guest, CHANNEL_AUTHORITY, json_deep_copy(request), NULL, error) < 0)
        return error_wrap(error, "cannot give the VM the project's certificate authority");
    return 0;
}
