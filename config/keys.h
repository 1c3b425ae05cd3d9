/*
 * The table of config keys. Parsing, merging, the YARD_* variables, the rules of trust, what needs
 * a restart, what protects the host, what a backend must be able to do, the stored plan and the
 * JSON Schema all follow it.
 *
 * To add a key, give struct plan a member and the table a row, describe it in man/yard.yaml.5, and
 * write templates/yard.schema.json anew by running the unit tests with UPDATE_GOLDEN=1. A key that
 * protects the host also needs a `protection`, and a row in tests/unit/gaps.c. A text or a list
 * also goes among the members that model/plan_memory.c frees. Tests check each of these.
 */
#pragma once

#include "config/excess.h"
#include "config/values.h"
#include "model/capability.h"
#include "model/plan_member.h"

enum key_source {
    SOURCE_ANY_FILE,
    SOURCE_USER_FILE, /* config.yaml, but not a project's yard.yaml */
    SOURCE_VARIABLE,  /* only its `variable` */
    SOURCE_DERIVED,   /* yard works it out from the others */
};

/* Whether a project's first config may have the key without `yard trust`. */
enum key_trust {
    TRUST_UNSTATED, /* a mistake in the table, which counts as TRUST_NEEDS_APPROVAL */
    TRUST_HARMLESS, /* no value lets the VM reach more. Of a section: its keys decide */
    TRUST_NEEDS_APPROVAL,
    TRUST_DEPENDS, /* `is_harmless` decides */
};

/* Whether a running VM must restart when the key changes. */
enum key_restart {
    RESTART_UNSTATED, /* its section says; with none, a mistake that counts as RESTART_NEEDED */
    RESTART_NOT_NEEDED,
    RESTART_NEEDED,
    RESTART_WITHOUT_HOST_EGRESS,
};

/* How `yard trust` says that a change lets the VM do more. A row fills one of these, or none. */
struct key_widening {
    const char *safe_value, *sentence;    /* the sentence is for a change to any other value */
    const char *before_item, *after_item; /* the words around each new item of a list */
    void (*describe)(const struct plan *before, const struct plan *after,
                     struct text_list *sentences);
    const char *shown_by; /* the derived key whose sentences cover this one */
};

/* Which plan a running VM obeys in a key; see struct config_standing. */
enum key_obeyed {
    OBEYED_AS_RESTART_SAYS,
    OBEYED_FROM_START,
    OBEYED_LIVE,
    OBEYED_BY_EACH_REQUEST,
};

/* Of a key that limits what the VM can do to the host. A row fills `excess` or `shown_by`. */
struct key_protection {
    excess_function *excess;
    enum key_obeyed obeyed;
    const char *shown_by; /* the key whose excess covers this one */
};

/* Values are spelled as in a file. */
struct key {
    const char *name;        /* with dots; a section comes before its keys */
    const char *description; /* one sentence, which editors show */
    const struct value_type *type;
    struct plan_member member; /* a section has none */
    const char *variable;      /* it wins over both files; may be NULL */

    /* With neither, a list is empty and a text is NULL. */
    const char *fallback;
    json_t *(*fallback_for_host)(void);

    /* `usual` is the plan that the project has without the config. */
    bool (*is_harmless)(const json_t *value, const struct plan *usual);
    struct key_widening widening;
    struct key_protection protection;

    /* A backend without `needs` refuses the key, unless it is empty or has `needless_value`. */
    const char *needless_value;
    enum capability needs;

    enum key_source source;
    enum key_trust trust;
    enum key_restart restart;
    bool project_first; /* a list in which the project's items go before the user's */
    /*
     * A stored plan without it is damaged. Leave this off a new key, since a VM that an older yard
     * started has no such key. The key is then stored only where it differs from its default.
     */
    bool always_stored;
};

/* The last has no name. */
extern const struct key keys[];

/* The section that a key is in, or NULL at the top. */
const struct key *key_section(const struct key *key);
bool key_is_section(const struct key *key);
bool key_is_in_files(const struct key *key);
/* NULL for a key that has none. */
json_t *key_default(const struct key *key);
/* What a file may put in the map at `path`; "" is the top. The last has no name. Caller frees. */
struct value_field *keys_in_map(const struct value_type *type, const char *path);
