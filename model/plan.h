/*
 * A plan is everything that decides a VM: the defaults, the user's config, the trusted config and
 * the caller's YARD_* variables, merged. Whoever makes one may change it until it is handed on.
 * After that it is const, and any thread may hold it. Pure.
 */
#pragma once

#include <stdatomic.h>

#include "common/net/port_list.h"
#include "model/http_rule.h"
#include "model/image.h"
#include "model/policy.h"
#include "model/project.h"
#include "model/share.h"

#define AUTO_PLAN __attribute__((cleanup(plan_release_at)))

enum accelerator {
    ACCELERATOR_AUTO,
    ACCELERATOR_KVM,
    ACCELERATOR_TCG,
};

enum isolation_tier {
    ISOLATION_EMULATED,
    ISOLATION_VM,
};

enum provision_mode {
    PROVISION_SYSTEM,
    PROVISION_USER,
    PROVISION_IMAGE,
};

enum registry_logins {
    LOGINS_OF_PROJECT,
    LOGINS_OF_HOST,
};

enum hooks_access {
    HOOKS_READONLY,
    HOOKS_WRITABLE,
};

enum git_access {
    GIT_READONLY,
    GIT_GUARDED,
    GIT_WRITABLE,
};

enum unlisted_action {
    UNLISTED_REFUSE,
    UNLISTED_ASK,
};

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const accelerator_names[];
extern const char *const isolation_tier_names[];
extern const char *const provision_mode_names[];
extern const char *const registry_logins_names[];
extern const char *const hooks_access_names[];
extern const char *const git_access_names[];
extern const char *const unlisted_action_names[];

struct provision_script {
    enum provision_mode mode;
    char *script;
};

struct provision_scripts {
    struct provision_script *items;
    size_t count;
};

struct port_remap {
    uint16_t guest, host;
};

struct port_remaps {
    struct port_remap *items;
    size_t count;
};

/* A folder that a config asks to share, as it was written. */
struct plan_mount {
    char *location;
    bool writable;
};

struct plan_mounts {
    struct plan_mount *items;
    size_t count;
};

/* The rules that an allow list can name as @NAME. */
struct rule_set {
    char *name;
    struct text_list rules;
};

struct rule_sets {
    struct rule_set *items;
    size_t count;
};

struct plan_ports {
    bool forwarded; /* false for a throwaway VM, whose ports stay inside it */
    char *bind;
    struct port_remaps remap;
    struct port_list ignore;
};

struct plan_network {
    enum policy_mode mode;
    enum policy_mode reach;        /* `mode`, or open where there is no firewall */
    struct text_list allow;        /* as written, with the names of sets */
    struct text_list rules;        /* `allow` with its sets spelled out */
    struct text_list public_rules; /* the same for a config that nobody has approved */
    struct port_list host_ports;
    struct rule_sets sets;
    struct text_list fake_addresses; /* ranges; see policy_is_fake_address */
    struct http_rules http;
    enum unlisted_action unlisted;
    uint64_t ask_seconds;
};

/* Texts are NULL where a comment says that they are optional, and never elsewhere. */
struct plan {
    atomic_uint holders;
    struct project project;
    char *backend;          /* the one that holds the project's VM, if there is one */
    char *selected_backend; /* the one that was asked for */
    enum accelerator accelerator;
    enum isolation_tier minimum_isolation;
    unsigned cpus;
    uint64_t memory, disk; /* in bytes */
    uint64_t idle_seconds; /* 0 for never */
    uint64_t image_cache;  /* the limit of the cache of container images, in bytes; 0 for none */

    struct image_sources images;
    struct text_list packages;
    struct provision_scripts provision;

    struct share_list shares;
    struct text_list hide, readonly, guest_only; /* within each checkout */
    enum git_access git;
    char *worktrees; /* absolute; optional */
    bool overlay;    /* for `yard run`: the VM changes nothing on the host */

    struct plan_ports ports;
    struct plan_network network;
    bool forward_ssh_agent;
    struct text_list pass_env;
    struct text_list secrets; /* their names */
    enum registry_logins registry_logins;

    struct plan_box {
        char *image, *containerfile; /* optional, and never both */
    } box;
    struct plan_lima {
        char *template, *vm_type; /* optional */
        char *template_text;      /* the trusted text of `template`, if that is a file */
    } lima;

    /* What the files say, from which config/ has worked out `shares` and the members above. */
    struct plan_mounts mounts;
    enum hooks_access hooks;
    struct plan_enforced {
        enum policy_mode widest_mode;
        enum isolation_tier minimum_isolation;
    } enforced;
    char *asked; /* both files without the defaults, as JSON that only config/ reads; optional */

    struct text_list notices; /* where the plan differs from what a file asked for */
    struct text_list limits;  /* what yard usually sees to, and this backend cannot */
};

/* One with no folders, no network and no ports, of which the caller is the only holder. */
struct plan *plan_new(void);
struct plan *plan_copy(const struct plan *plan);
/* A copy that reaches nothing, for a VM whose config can no longer be read. */
struct plan *plan_without_network(const struct plan *plan);
/* These accept NULL. */
const struct plan *plan_hold(const struct plan *plan);
void plan_release(const struct plan *plan);
/* Takes the address of a pointer to a plan, const or not. */
void plan_release_at(void *pointer);
/* Holds `plan` in place of what the slot held. */
void plan_replace(const struct plan **slot, const struct plan *plan);

/* Each copies the texts. */
void plan_add_script(struct provision_scripts *scripts, enum provision_mode mode,
                     const char *script);
void plan_add_mount(struct plan_mounts *mounts, const char *location, bool writable);
void plan_add_rule_set(struct rule_sets *sets, const char *name, const struct text_list *rules);
void plan_add_remap(struct port_remaps *remaps, uint16_t guest_port, uint16_t host_port);

/* The host's folder that the VM sees at the project's path: that path, or a workspace's copy. */
const char *plan_host_folder(const struct plan *plan);
/* The host port that `ports.remap` gives a guest's port, or 0. */
uint16_t plan_remapped_port(const struct plan_ports *ports, uint16_t guest_port);
bool plan_ports_equal(const struct plan_ports *a, const struct plan_ports *b);
/* {hide, readonly, guestOnly, git}, as a config spells them. */
json_t *plan_share_to_json(const struct plan *plan);
/* {secrets, http, unlisted}, as a config spells them. */
json_t *plan_broker_to_json(const struct plan *plan);
/* Fills an empty policy from the plan's network. */
void plan_fill_policy(const struct plan *plan, struct policy *policy);
