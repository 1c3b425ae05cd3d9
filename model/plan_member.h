/* A member of struct plan, by its place and its type, so that a table can name it. Pure. */
#pragma once

#include "model/plan.h"

enum member_type {
    MEMBER_NONE,
    MEMBER_FLAG,
    MEMBER_UNSIGNED, /* or an enum */
    MEMBER_AMOUNT,
    MEMBER_PROJECT,
    /* Those from here on own memory. */
    MEMBER_TEXT,
    MEMBER_TEXTS,
    MEMBER_PORTS,
    MEMBER_REMAPS,
    MEMBER_IMAGES,
    MEMBER_SCRIPTS,
    MEMBER_MOUNTS,
    MEMBER_RULE_SETS,
    MEMBER_HTTP_RULES,
    MEMBER_SHARES,
};

struct plan_member {
    enum member_type type;
    size_t offset;
};

/* The compiler picks the type, so a table cannot disagree with the struct. */
/* clang-format off */
#define PLAN_MEMBER(name)                                      \
    {                                                          \
        .type = _Generic(((struct plan *)NULL)->name,          \
                         bool: MEMBER_FLAG,                    \
                         unsigned: MEMBER_UNSIGNED,            \
                         uint64_t: MEMBER_AMOUNT,              \
                         struct project: MEMBER_PROJECT,       \
                         char *: MEMBER_TEXT,                  \
                         struct text_list: MEMBER_TEXTS,       \
                         struct port_list: MEMBER_PORTS,       \
                         struct port_remaps: MEMBER_REMAPS,    \
                         struct image_sources: MEMBER_IMAGES,  \
                         struct provision_scripts: MEMBER_SCRIPTS, \
                         struct plan_mounts: MEMBER_MOUNTS,    \
                         struct rule_sets: MEMBER_RULE_SETS,   \
                         struct http_rules: MEMBER_HTTP_RULES, \
                         struct share_list: MEMBER_SHARES),    \
        .offset = offsetof(struct plan, name),                 \
    }
/* clang-format on */
