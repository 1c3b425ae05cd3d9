/* All that the file server is told: what it serves, and what it keeps from the guest. Pure. */
#pragma once

#include "common/git/references.h"
#include "model/share.h"

#define AUTO_SHARE_RULES __attribute__((cleanup(share_rules_free)))

/* Begins each line of the server's log that is meant for the user. */
#define SHARE_NOTICE "notice: "

/* Begins the name of the folder through which an apply moves files. No guest may change it. */
#define SHARE_STAGING_PREFIX ".yard-apply-"

enum {
    /*
     * The guest forgets files when it remembers more than this. It is refused at four times that.
     */
    SHARE_FILE_LIMIT = 250000
};

/* The descriptors with which the server is started. */
enum share_descriptor {
    SHARE_FD_DEVICE = 3, /* listens for the hypervisor */
    SHARE_FD_AGENT,      /* see common/protocol/replay.h */
    SHARE_FD_RULES,      /* holds this struct, as JSON */
};

struct share_rules {
    struct share_list shares;
    char *project;
    char *worktrees; /* "" for none */
    /* These three apply in the project, and in each of its worktrees. */
    struct text_list hide, readonly, guest_only;

    bool guards_git;
    char *home;
    /* From the config files that the server cannot read, such as the user's own. */
    struct git_references git;

    size_t watch_limit; /* how many folders it may watch */
};

json_t *share_rules_to_json(const struct share_rules *rules);
/* Every member must be there. */
int share_rules_from_json(json_t *object, struct share_rules *rules, struct error *error);
void share_rules_free(struct share_rules *rules);
