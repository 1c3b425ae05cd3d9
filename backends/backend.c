#include "backends/backend.h"

#include <stdlib.h>

/* As `status --json` spells them. */
static const struct {
    enum capability capability;
    const char *name;
} capability_names[] = {
    {CAPABILITY_CONCURRENT, "concurrent"},
    {CAPABILITY_FIREWALL, "firewall"},
    {CAPABILITY_HOST_EGRESS, "host-egress"},
    {CAPABILITY_READONLY_SHARES, "readonly-shares"},
    {CAPABILITY_GUARDED_FOLDERS, "guarded-folders"},
    {CAPABILITY_GUEST_ROOT, "guest-root"},
    {CAPABILITY_WARM_START, "warm-start"},
    {CAPABILITY_SNAPSHOTS, "snapshots"},
    {CAPABILITY_AGENT, "agent"},
    {CAPABILITY_OWN_IMAGE, "own-image"},
    {CAPABILITY_SHARE_FILTER, "share-filter"},
};

void backend_started_free(struct backend_started *started)
{
    json_decref(started->ticket);
    free(started->data_folder);
}

void backend_listing_free(struct backend_listing *listing)
{
    text_list_free(&listing->names);
    text_list_free(&listing->running);
}

void backend_view_free(struct backend_view *view)
{
    for (enum vm_part part = 0; part < PART_COUNT; part++)
        text_list_free(&view->confinement[part]);
    text_list_free(&view->notices);
}

const char *backend_part_name(enum vm_part part)
{
    return part == PART_HYPERVISOR ? "hypervisor" : "file_server";
}

unsigned backend_capabilities(const struct backend *backend)
{
    unsigned capabilities = backend->capabilities;
    if (backend->image)
        capabilities |= CAPABILITY_OWN_IMAGE;
    if (backend->channel)
        capabilities |= CAPABILITY_AGENT | CAPABILITY_HOST_EGRESS | CAPABILITY_FIREWALL;
    if (backend->memory)
        capabilities |= CAPABILITY_WARM_START;
    if (backend->disks)
        capabilities |= CAPABILITY_SNAPSHOTS;
    if (backend->network)
        capabilities |= CAPABILITY_FIREWALL;
    return capabilities;
}

bool backend_can(const struct backend *backend, enum capability capability)
{
    return (backend_capabilities(backend) & capability) == capability;
}

void backend_list_capabilities(const struct backend *backend, struct text_list *names)
{
    for (size_t i = 0; i < COUNT_OF(capability_names); i++)
        if (backend_can(backend, capability_names[i].capability))
            text_list_add(names, capability_names[i].name);
}
