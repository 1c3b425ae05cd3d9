/*
 * The hash chain over the audit log's lines, and the seal that ends each signed line:
 *
 *     ,"line":N,"previous":"DIGEST","signature":"SIGNATURE"}
 *
 * Every line is a link, signed or not, so a seal covers all that comes before it.
 */
#pragma once

#include "common/signing/signature.h"
#include "store/audit/reader.h"

/* A chain after so many lines. */
struct audit_chain {
    uint64_t lines;
    struct digest_text digest;
};

struct audit_seal {
    struct audit_chain before; /* where the line says that it belongs */
    struct signature signature;
    size_t signed_length;
};

struct audit_chain audit_chain_empty(void);
bool audit_chain_equal(const struct audit_chain *a, const struct audit_chain *b);
/* Reads a line and adds it. Gives 1, or 0 at the end. Blocks. */
int audit_chain_read(struct audit_chain *chain, struct audit_reader *reader, struct error *error);
/* `line` is a JSON object with at least one member, and no newline. Seals it, and adds it. */
void audit_chain_seal(struct audit_chain *chain, struct buffer *line,
                      const struct signature_key *key);

/* False if the line does not end with a seal. */
bool audit_seal_parse(const struct buffer *line, struct audit_seal *seal);
bool audit_seal_holds(const struct audit_seal *seal, const struct buffer *line, const char *public);

/* As "LINES:DIGEST", for the user to keep. Caller frees. */
char *audit_chain_format(const struct audit_chain *chain);
int audit_chain_parse(const char *text, struct audit_chain *chain, struct error *error);
