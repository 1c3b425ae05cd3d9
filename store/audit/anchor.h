/*
 * What the audit log is held against: the key, and the signed head, which says where the log
 * ended. Every call blocks. The caller holds AUDIT_LOCKED, except for audit_path.
 */
#pragma once

#include <pthread.h>

#include "store/audit/chain.h"

#define AUDIT_LOG "audit.log"
#define AUDIT_HEAD "audit.head"
#define AUDIT_KEY "audit.key"

/* To the end of the scope, the three files agree. One yardd has the state folder to itself. */
#define AUDIT_LOCKED                                                                               \
    __attribute__((cleanup(audit_unlock), unused)) pthread_mutex_t *audit_held = audit_lock()
pthread_mutex_t *audit_lock(void);
void audit_unlock(pthread_mutex_t **held);

enum audit_anchor_state {
    AUDIT_ANCHOR_READY,
    AUDIT_ANCHOR_UNUSED, /* nothing has been signed yet */
    AUDIT_ANCHOR_NO_KEY,
    AUDIT_ANCHOR_NO_HEAD,
};

struct audit_head {
    struct audit_chain chain;
    off_t bytes;
};

struct audit_anchor {
    enum audit_anchor_state state;
    struct signature_key key; /* if READY or NO_HEAD */
    struct audit_head head;   /* if READY */
    struct error problem;     /* if NO_KEY or NO_HEAD */
};

/* A file in the state folder. Caller frees. */
char *audit_path(const char *name);

/* It may move the reader. */
void audit_anchor_read(struct audit_anchor *anchor, struct audit_reader *log);
/* The same, but an UNUSED one gets its key and head. Neither is ever made again unasked. */
void audit_anchor_obtain(struct audit_anchor *anchor, struct audit_reader *log);

struct signature_key audit_key_new(void);
int audit_key_write(const struct signature_key *key, struct error *error);
/* The log must be on the disk as far as the head says. */
int audit_head_write(const struct audit_head *head, const struct signature_key *key,
                     struct error *error);
