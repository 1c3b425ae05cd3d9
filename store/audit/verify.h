/* Checks the audit log against its key and head, in bounded memory. */
#pragma once

#include "common/os/task.h"
#include "store/audit/chain.h"

enum audit_fault {
    AUDIT_INTACT,
    AUDIT_EDITED,
    AUDIT_REMOVED,
    AUDIT_INSERTED,
    AUDIT_REORDERED,
    AUDIT_CUT_OFF,
    AUDIT_BAD_KEY,
    AUDIT_BAD_HEAD,
    AUDIT_OTHER_KEY,
    AUDIT_OTHER_HEAD,
};

/* What the user noted earlier. Either may be NULL. */
struct audit_pins {
    const char *key;
    const struct audit_chain *head;
};

struct audit_verdict {
    enum audit_fault fault;
    uint64_t line;                      /* the first bad one; 0 if the fault is in no line */
    char detail[1024];                  /* the fault, as a sentence */
    char key[SIGNATURE_KEY_LENGTH + 1]; /* public; empty if there is none */

    /* These are only for a log that is intact. */
    struct audit_chain head; /* at the last signed line */
    uint64_t lines, signed_lines;
    uint64_t older_lines;    /* before the first signed one */
    uint64_t first_unsigned; /* after the first signed one; 0 for none */
    bool restarted;
};

/* NULL for AUDIT_INTACT. */
const char *audit_fault_name(enum audit_fault fault);
/* Fails only if it cannot tell. Blocks, but entries can be added meanwhile. `task` may be NULL. */
int audit_verify(const struct audit_pins *pins, const struct task *task,
                 struct audit_verdict *verdict, struct error *error);
