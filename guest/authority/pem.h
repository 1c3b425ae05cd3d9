/* Certificates as text. Pure. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

/* The line before the authority in every bundle, by which it is found again. */
#define PEM_MARK "# The authority of this yard project\n"

/* The mark and the certificate, or NULL unless the text holds exactly one. Caller frees. */
char *pem_marked(const char *text);
/* The text without any marked certificate. Caller frees. */
char *pem_without_marked(const char *text);
/* Adds the text's certificates and revocation lists. It leaves out all else, such as keys. */
void pem_add_public(struct buffer *into, const char *text);
/* Decodes the next certificate into the empty `der`, and moves `*rest` past it. */
bool pem_next_certificate(const char **rest, struct buffer *der);
