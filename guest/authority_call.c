#include "guest/authority_call.h"

#include "common/text.h"
#include "guest/authority/authority.h"
#include "guest/authority/pem.h"
#include "guest/authority/registries.h"
#include "guest/net/standin.h"
#include "guest/system/engine_nap.h"

int authority_call_set(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const bool withdraws = !json_at(request, "certificate");
    AUTO_FREE char *authority =
        withdraws ? text_copy("") : pem_marked(json_text(request, "certificate"));
    if (!authority)
        return error_fail(error, "the authority must be one certificate in PEM");
    AUTO_TEXT_LIST struct text_list registries = {0};
    if (!withdraws && registries_list(request, &registries, error) < 0)
        return -1;
    const struct authority_request change = {
        .authority = authority, .registries = &registries, .is_final = json_flag(request, "final")};
    const int changed = authority_change(&change, error);
    /* podman reads the roots once, for its first TLS connection. A look-up comes before that. */
    if (changed > 0 && standin_any_given())
        engine_nap_renew();
    return changed < 0 ? -1 : 0;
}
