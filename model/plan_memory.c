/* Making, copying and freeing a plan. */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "model/plan.h"
#include "model/plan_member.h"

/* The members that own memory. A unit test fails if that of a config key is missing here. */
static const struct plan_member owners[] = {
    PLAN_MEMBER(backend),
    PLAN_MEMBER(selected_backend),
    PLAN_MEMBER(images),
    PLAN_MEMBER(packages),
    PLAN_MEMBER(provision),
    PLAN_MEMBER(shares),
    PLAN_MEMBER(hide),
    PLAN_MEMBER(guest_only),
    PLAN_MEMBER(worktrees),
    PLAN_MEMBER(ports.bind),
    PLAN_MEMBER(ports.remap),
    PLAN_MEMBER(ports.ignore),
    PLAN_MEMBER(network.allow),
    PLAN_MEMBER(network.rules),
    PLAN_MEMBER(network.public_rules),
    PLAN_MEMBER(network.host_ports),
    PLAN_MEMBER(network.sets),
    PLAN_MEMBER(network.fake_addresses),
    PLAN_MEMBER(network.http),
    PLAN_MEMBER(pass_env),
    PLAN_MEMBER(secrets),
    PLAN_MEMBER(box.image),
    PLAN_MEMBER(box.containerfile),
    PLAN_MEMBER(lima.template),
    PLAN_MEMBER(lima.vm_type),
    PLAN_MEMBER(lima.template_text),
    PLAN_MEMBER(mounts),
    PLAN_MEMBER(readonly),
    PLAN_MEMBER(asked),
    PLAN_MEMBER(notices),
    PLAN_MEMBER(limits),
};

static void copy_text(char **to, char *const *from)
{
    *to = text_copy_optional(*from);
}

static void free_text(char **text)
{
    free(*text);
    *text = NULL;
}

static void copy_texts(struct text_list *to, const struct text_list *from)
{
    *to = (struct text_list){0};
    text_list_add_all(to, from);
}

static void copy_ports(struct port_list *to, const struct port_list *from)
{
    *to = (struct port_list){0};
    port_list_add_all(to, from);
}

static void copy_remaps(struct port_remaps *to, const struct port_remaps *from)
{
    *to = (struct port_remaps){0};
    for (size_t i = 0; i < from->count; i++)
        plan_add_remap(to, from->items[i].guest, from->items[i].host);
}

static void free_remaps(struct port_remaps *remaps)
{
    free(remaps->items);
    *remaps = (struct port_remaps){0};
}

static void copy_images(struct image_sources *to, const struct image_sources *from)
{
    *to = (struct image_sources){0};
    for (size_t i = 0; i < from->count; i++)
        image_sources_add(to, from->items[i].location, from->items[i].arch, from->items[i].digest);
}

static void copy_scripts(struct provision_scripts *to, const struct provision_scripts *from)
{
    *to = (struct provision_scripts){0};
    for (size_t i = 0; i < from->count; i++)
        plan_add_script(to, from->items[i].mode, from->items[i].script);
}

static void free_scripts(struct provision_scripts *scripts)
{
    for (size_t i = 0; i < scripts->count; i++)
        free(scripts->items[i].script);
    free(scripts->items);
    *scripts = (struct provision_scripts){0};
}

static void copy_mounts(struct plan_mounts *to, const struct plan_mounts *from)
{
    *to = (struct plan_mounts){0};
    for (size_t i = 0; i < from->count; i++)
        plan_add_mount(to, from->items[i].location, from->items[i].writable);
}

static void free_mounts(struct plan_mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++)
        free(mounts->items[i].location);
    free(mounts->items);
    *mounts = (struct plan_mounts){0};
}

static void copy_rule_sets(struct rule_sets *to, const struct rule_sets *from)
{
    *to = (struct rule_sets){0};
    for (size_t i = 0; i < from->count; i++)
        plan_add_rule_set(to, from->items[i].name, &from->items[i].rules);
}

static void free_rule_sets(struct rule_sets *sets)
{
    for (size_t i = 0; i < sets->count; i++) {
        free(sets->items[i].name);
        text_list_free(&sets->items[i].rules);
    }
    free(sets->items);
    *sets = (struct rule_sets){0};
}

static void copy_member(void *to, const void *from, enum member_type type)
{
    switch (type) {
    case MEMBER_NONE:
    case MEMBER_FLAG:
    case MEMBER_UNSIGNED:
    case MEMBER_AMOUNT:
    case MEMBER_PROJECT:
        break;
    case MEMBER_TEXT:
        copy_text(to, from);
        break;
    case MEMBER_TEXTS:
        copy_texts(to, from);
        break;
    case MEMBER_PORTS:
        copy_ports(to, from);
        break;
    case MEMBER_REMAPS:
        copy_remaps(to, from);
        break;
    case MEMBER_IMAGES:
        copy_images(to, from);
        break;
    case MEMBER_SCRIPTS:
        copy_scripts(to, from);
        break;
    case MEMBER_MOUNTS:
        copy_mounts(to, from);
        break;
    case MEMBER_RULE_SETS:
        copy_rule_sets(to, from);
        break;
    case MEMBER_HTTP_RULES:
        http_rules_copy(to, from);
        break;
    case MEMBER_SHARES:
        share_list_copy(to, from);
        break;
    }
}

static void free_member(void *member, enum member_type type)
{
    switch (type) {
    case MEMBER_NONE:
    case MEMBER_FLAG:
    case MEMBER_UNSIGNED:
    case MEMBER_AMOUNT:
    case MEMBER_PROJECT:
        break;
    case MEMBER_TEXT:
        free_text(member);
        break;
    case MEMBER_TEXTS:
        text_list_free(member);
        break;
    case MEMBER_PORTS:
        port_list_free(member);
        break;
    case MEMBER_REMAPS:
        free_remaps(member);
        break;
    case MEMBER_IMAGES:
        image_sources_free(member);
        break;
    case MEMBER_SCRIPTS:
        free_scripts(member);
        break;
    case MEMBER_MOUNTS:
        free_mounts(member);
        break;
    case MEMBER_RULE_SETS:
        free_rule_sets(member);
        break;
    case MEMBER_HTTP_RULES:
        http_rules_free(member);
        break;
    case MEMBER_SHARES:
        share_list_free(member);
        break;
    }
}

struct plan *plan_new(void)
{
    struct plan *plan = memory_new(sizeof(*plan));
    atomic_init(&plan->holders, 1);
    plan->backend = text_copy("");
    plan->selected_backend = text_copy("");
    plan->ports.bind = text_copy("127.0.0.1");
    plan->enforced.widest_mode = POLICY_OPEN;
    return plan;
}

struct plan *plan_copy(const struct plan *plan)
{
    struct plan *copy = memory_new(sizeof(*copy));
    atomic_init(&copy->holders, 1);
    /* Another thread may be changing `holders`, so this starts behind it. */
    _Static_assert(offsetof(struct plan, holders) == 0, "holders comes first");
    const size_t start = sizeof(plan->holders);
    memcpy((char *)copy + start, (const char *)plan + start, sizeof(*plan) - start);
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        const size_t offset = owners[i].offset;
        copy_member((char *)copy + offset, (const char *)plan + offset, owners[i].type);
    }
    return copy;
}

const struct plan *plan_hold(const struct plan *plan)
{
    if (plan)
        atomic_fetch_add(&((struct plan *)plan)->holders, 1);
    return plan;
}

void plan_release(const struct plan *plan)
{
    struct plan *own = (struct plan *)plan;
    if (!own || atomic_fetch_sub(&own->holders, 1) > 1)
        return;
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        free_member((char *)own + owners[i].offset, owners[i].type);
    free(own);
}

void plan_release_at(void *pointer)
{
    plan_release(*(const struct plan **)pointer);
}

void plan_replace(const struct plan **slot, const struct plan *plan)
{
    const struct plan *old = *slot;
    *slot = plan_hold(plan);
    plan_release(old);
}
