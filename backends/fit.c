#include "config/fit.h"

#include "backends/backend.h"
#include "common/os/path.h"
#include "common/text.h"

/* Each setting that needs a capability, and the value, as JSON, with which it needs none. */
static const struct {
    const char *key, *inert;
    enum backend_capability capability;
} demands[] = {
    {"network.mode", "\"open\"", BACKEND_FIREWALL},
    {"network.allow", "[]", BACKEND_FIREWALL},
    {"network.hostPorts", "[]", BACKEND_FIREWALL},
    {"enforce.network.mode", "\"open\"", BACKEND_FIREWALL},
    {"share.readonly", "[]", BACKEND_GUARDED_FOLDERS},
    {"share.hooks", "\"writable\"", BACKEND_GUARDED_FOLDERS},
    {"share.guestOnly", "[]", BACKEND_AGENT},
    {"images", "[]", BACKEND_AGENT},
    {"packages", "[]", BACKEND_AGENT},
    {"provision", "[]", BACKEND_AGENT},
    {"ports", "{}", BACKEND_AGENT},
    {"box", "{}", BACKEND_AGENT},
    {"idle", "0", BACKEND_AGENT},
    {"ssh.forwardAgent", "false", BACKEND_AGENT},
    {"isolation.minimum", "\"emulated\"", BACKEND_AGENT},
    {"enforce.isolation.minimum", "\"emulated\"", BACKEND_AGENT},
};

static int check_demands(const json_t *plan, const struct backend *backend, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(demands); i++) {
        const json_t *value = json_at(json_at(plan, "asked"), demands[i].key);
        json_auto_t *inert = json_loads(demands[i].inert, JSON_DECODE_ANY, NULL);
        if (value && !json_equal(value, inert) &&
            backend_require(backend, demands[i].capability, demands[i].key, error) < 0)
            return -1;
    }
    return text_equal(json_text(plan, "accel"), "auto")
               ? 0
               : backend_require(backend, BACKEND_AGENT, "YARD_ACCEL", error);
}

/* Without yardd in the way, every address behind a rule must be known in advance. */
static int check_wildcards(const json_t *plan, const struct backend *backend, struct error *error)
{
    static const char *const lists[] = {"network.rules", "network.publicRules"};
    if (!text_equal(json_text(plan, "network.mode"), "allowlist"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *rules = json_at(plan, lists[i]);
        for (size_t j = 0; j < json_array_size(rules); j++) {
            AUTO_FREE char *what =
                text_format("network.allow: the wildcard %s", json_text_item(rules, j));
            if (json_text_item(rules, j)[0] == '*' &&
                backend_require(backend, BACKEND_HOST_EGRESS, what, error) < 0)
                return -1;
        }
    }
    return 0;
}

static void add_limit(json_t *plan, const struct backend *backend, const char *text)
{
    json_array_append_new(json_at(plan, "limits"),
                          json_sprintf("the %s backend %s", backend->name, text));
}

static int fit_shares(json_t *plan, const struct backend *backend, struct error *error)
{
    bool unguarded = false;
    size_t index, other;
    json_t *share, *parent;
    json_array_foreach (json_at(plan, "shares"), index, share) {
        AUTO_FREE char *what = text_format("mounts: the read-only %s", json_text(share, "path"));
        if (!json_flag(share, "writable")) {
            if (backend_require(backend, BACKEND_READONLY_SHARES, what, error) < 0)
                return -1;
            json_array_foreach (json_at(plan, "shares"), other, parent)
                if (json_flag(parent, "writable") &&
                    path_below(json_text(parent, "path"), json_text(share, "path")) &&
                    backend_require(backend, BACKEND_GUARDED_FOLDERS, what, error) < 0)
                    return -1;
        }
        if (!backend_can(backend, BACKEND_GUARDED_FOLDERS)) {
            unguarded |= json_array_size(json_at(share, "readonly")) > 0;
            json_array_clear(json_at(share, "readonly"));
            json_array_clear(json_at(share, "pinned"));
        }
    }
    if (unguarded)
        add_limit(plan, backend,
                  "cannot keep the VM from writing git hooks, which git runs on the host");
    return 0;
}

int fit_plan(json_t *plan, struct error *error)
{
    const struct backend *backend = backend_of(plan);
    json_object_set_new(plan, "limits", json_array());
    if (check_demands(plan, backend, error) < 0 || check_wildcards(plan, backend, error) < 0 ||
        fit_shares(plan, backend, error) < 0 ||
        (backend->instances && backend->instances->check_plan(plan, error) < 0))
        return -1;
    if (!backend_can(backend, BACKEND_AGENT))
        json_object_set_new(plan, "idle", json_integer(0));
    const bool walled = backend_can(backend, BACKEND_FIREWALL);
    json_object_set_new(json_at(plan, "network"), "reach",
                        json_string(walled ? json_text(plan, "network.mode") : "open"));
    if (!walled)
        add_limit(plan, backend,
                  "has no firewall: the VM reaches all that the host does, and a published port "
                  "may open on every address");
    else if (!backend_can(backend, BACKEND_HOST_EGRESS))
        add_limit(plan, backend,
                  "has its firewall only inside the VM, where code that gets root can lift it");
    return 0;
}
