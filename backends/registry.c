#include "backends/registry.h"

#include <assert.h>

#include "backends/lima/lima.h"
#include "backends/podman/podman.h"
#include "common/text.h"
#include "config.h"

#ifdef WITH_LIBVIRT
#include "backends/libvirt/libvirt.h"
#endif

enum {
    BACKEND_LIMIT = 16
};

static const struct backend *const built_in[] = {
#ifdef WITH_LIBVIRT
    &libvirt_backend,
#endif
    &lima_backend,
    &podman_backend,
    NULL,
};

static const struct backend *in_use[BACKEND_LIMIT + 1];
static const char *names_in_use[BACKEND_LIMIT + 1];

void registry_use(const struct backend *const *backends)
{
    size_t count = 0;
    for (; backends[count]; count++) {
        assert(count < BACKEND_LIMIT);
        in_use[count] = backends[count];
        names_in_use[count] = backends[count]->name;
    }
    in_use[count] = NULL;
    names_in_use[count] = NULL;
}

const struct backend *const *registry_built_in(void)
{
    return built_in;
}

const struct backend *const *registry_all(void)
{
    return in_use;
}

const char *const *registry_names(void)
{
    return names_in_use;
}

const struct backend *registry_find(const char *name)
{
    for (size_t i = 0; in_use[i]; i++)
        if (text_equal(name, in_use[i]->name))
            return in_use[i];
    return NULL;
}

const struct backend *registry_find_able(enum capability capability)
{
    for (size_t i = 0; in_use[i]; i++)
        if (backend_can(in_use[i], capability))
            return in_use[i];
    return NULL;
}

const struct backend *registry_for_plan(const struct plan *plan)
{
    const struct backend *named = plan ? registry_find(plan->backend) : NULL;
    return named ? named : in_use[0];
}

/* Ends the sentence "... the lima backend, which". */
static const char *describe_lack(enum capability capability)
{
    switch (capability) {
    case CAPABILITY_CONCURRENT:
        return "runs one VM at a time";
    case CAPABILITY_FIREWALL:
        return "has no firewall";
    case CAPABILITY_HOST_EGRESS:
        return "does not filter the VM's traffic on the host";
    case CAPABILITY_READONLY_SHARES:
        return "has no read-only shares";
    case CAPABILITY_GUARDED_FOLDERS:
        return "has no read-only folders inside a share";
    case CAPABILITY_GUEST_ROOT:
        return "has no guest root";
    case CAPABILITY_WARM_START:
        return "has no warm start";
    case CAPABILITY_SNAPSHOTS:
        return "has no snapshots or throwaway VMs";
    case CAPABILITY_AGENT:
        return "has no yard agent in its guest";
    case CAPABILITY_OWN_IMAGE:
        return "does not boot yard's own image";
    case CAPABILITY_SHARE_FILTER:
        return "does not serve its shares through yard's filter";
    case CAPABILITY_NONE:
        break;
    }
    return "cannot do that";
}

int registry_require(const struct backend *backend, enum capability capability, const char *what,
                     struct error *error)
{
    if (backend_can(backend, capability))
        return 0;
    error_set(error, ERROR_CONFIG, "%s cannot work with the %s backend, which %s", what,
              backend->name, describe_lack(capability));
    const struct backend *able = registry_find_able(capability);
    if (!able)
        return error_hint(error,
                          "the libvirt backend can do it, but this yard was built without that");
    return error_hint(error,
                      "the %s backend can do it: set `backend: %s` in yard.yaml, or YARD_BACKEND",
                      able->name, able->name);
}
